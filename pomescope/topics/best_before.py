"""Best-before: what the study's own fruit say of the chance of a disorder by each day of shelf life."""

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np

from core.ct.anatomy.signs import Signs
from core.errors import NothingToShow
from core.figures.best_before import calibration_figure, lot_figure
from core.outcomes import Outcome
from core.statistics.best_before.check import FOLDS, ChanceCheck, cross_validated
from core.statistics.best_before.lots import shares_by_lot
from core.statistics.best_before.model import CutFruit, OnsetModel, fit_onset, is_entangled, obstacle
from core.wording import listed
from jobs.planning.plan import Plan
from jobs.stages import measure
from jobs.stages.signs import scan_at_removal
from pomescope.arguments import checked
from pomescope.tables.groups import in_order
from pomescope.topics.topic import Exhibit, Topic, one_of

MOST_LOTS = 8
"""In one figure, which has that many colours."""
BEST_BEFORE_METHOD = (
    "Each fruit was cut once, so only whether it was disordered by that day is known. The chance of that is "
    "a Bayesian proportional hazards regression on the day of shelf life, with which it cannot fall, on the "
    "weeks stored, and on six signs in the scan at removal alone: the darkest spot, dark and bright patches, "
    "inner against outer flesh, cavities and size."
)
ENTANGLED = (
    "Shelf period and storage time largely go together in this trial, so each one's effect is poorly known."
)


@dataclass(frozen=True)
class ShelfLife:
    """The model of one outcome, with all that must be said of it."""

    outcome: Outcome
    fruit: CutFruit
    model: OnsetModel
    check: ChanceCheck
    omissions: tuple[str, ...]

    @property
    def verdict(self) -> str:
        check, gain = self.check, self.check.gain
        how = "are better" if check.scan_helps else "are not clearly better"
        return (
            f"In {FOLDS}-fold cross-validation on {len(self.fruit)} fruit, chances from the scan {how} than "
            f"those from storage time and shelf period alone: a Brier score of {check.brier:.3f} against "
            f"{check.storage_brier:.3f}, where 0 is perfect (gain {gain.value:.3f}, 95% interval "
            f"{gain.low:.3f} to {gain.high:.3f})."
        )

    @property
    def described(self) -> dict[str, str]:
        """The columns that say what a table of its shares holds."""
        return {
            "measure": f"share {self.outcome.disordered_word}",
            "unit": "fraction",
            "outcome": self.outcome.name,
        }

    @property
    def limits(self) -> str:
        days, stored = self.model.days, " to ".join(dict.fromkeys(map(str, self.fruit.weeks)))
        return (
            f"The trial covers days {days[0]} to {days[-1]} of shelf life, after {stored} weeks of storage. "
            "No chance is given for other days. Another season or orchard may differ by more than any "
            "interval shows."
        )


class BestBefore(Topic):
    @checked
    def shelf_life(self, outcome: str | None = None) -> ShelfLife:
        """Returns the model of an `outcome`, or raises `NothingToShow` with the reason."""
        outcomes = self._snapshot.outcomes
        scale = outcomes[one_of(outcome, outcomes, "outcome")] if outcome else self._snapshot.outcome
        rows, lacking = self._plan.once(_cut_fruit, scale.name)
        omissions = []
        if lacking:
            omissions.append(
                f"Left out, for lack of a sound, measured scan at removal: apples {listed(lacking)}."
            )
        fruit = _as_arrays(rows)
        if reason := obstacle(fruit):
            unmeasured = any(step.pending for step in self._plan.steps(measure.STAGE).values())
            advice = ["Some scans are not measured yet. Use `pomescope run measure`."] if unmeasured else []
            raise NothingToShow(f"Best-before cannot be estimated: {reason}", *advice)
        if is_entangled(fruit):
            omissions.append(ENTANGLED)
        return ShelfLife(scale, fruit, *_fitted(rows), tuple(omissions))

    @checked
    def by_removal(self, *, outcome: str | None = None) -> Exhibit:
        """Returns the share of each removal that is expected to have an `outcome` by each day."""
        found = self.shelf_life(outcome)
        fruit, word = found.fruit, found.outcome.disordered_word
        lots = np.array([f"{weeks:g} weeks" for weeks in fruit.storage_weeks])
        shares = shares_by_lot(found.model, fruit.signs, fruit.storage_weeks, lots)
        largest = shares.drop_duplicates("lot").nlargest(MOST_LOTS, "n_apples").lot
        caption = (
            f"The share of each removal that is expected to be {word}, with 95% intervals. {found.limits}"
        )
        figure = lot_figure(shares, in_order(largest), word=word)
        return self._exhibit(figure, shares.assign(**found.described), caption, found.omissions)

    @checked
    def calibration(self, *, outcome: str | None = None) -> Exhibit:
        """Returns how often the chances of an `outcome` came true, for fruit that the model had not seen."""
        found = self.shelf_life(outcome)
        caption = (
            "Each fruit's chance on the day that it was cut, from a model that had not seen it, against what "
            "was found. Bars are exact 95% intervals, which should mostly reach the dashed line."
        )
        figure = calibration_figure(found.check.bands, word=found.outcome.disordered_word)
        return self._exhibit(figure, found.check.bands.assign(**found.described), caption)


_Rows = tuple[tuple[float, ...], ...]


def _cut_fruit(plan: Plan, name: str) -> tuple[_Rows, list[str]]:
    """Each fruit's weeks, shelf days, state and signs; and the fruit that lack only the signs."""
    rows, lacking, outcome = [], [], plan.snapshot.outcomes[name]
    for apple in plan.snapshot.apples.values():
        score, weeks = apple.score(outcome.name), apple.storage_weeks
        if apple.excluded or score is None or weeks is None or not (apple.cut_date and apple.storage_end):
            continue
        scan = scan_at_removal(plan.snapshot, apple.apple_id)
        if signs := scan and measure.signs_of(plan, scan):
            days = (apple.cut_date - apple.storage_end).days
            rows.append((weeks, days, bool(outcome.is_disordered(score)), *vars(signs).values()))
        else:
            lacking.append(apple.apple_id)
    return tuple(rows), lacking


def _as_arrays(rows: _Rows) -> CutFruit:
    table = np.array(rows, float).reshape(len(rows), 3 + len(fields(Signs)))
    return CutFruit(table[:, 3:], table[:, 0], table[:, 1].astype(int), table[:, 2] > 0)


@lru_cache(maxsize=4)
def _fitted(rows: _Rows) -> tuple[OnsetModel, ChanceCheck]:
    """Kept, because a page asks again at every click."""
    fruit = _as_arrays(rows)
    return fit_onset(fruit), cross_validated(fruit)
