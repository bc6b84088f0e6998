"""The trial as a whole: how measurements and observations move through storage, by group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from core.errors import InputError, NothingToShow
from core.figures.style import UNIT_NAMES
from core.figures.trajectories import trajectory_figure
from core.figures.trends import difference_figure, incidence_figure, profile_figure
from core.headings import MEASURES
from core.statistics.trajectories import trajectories
from core.statistics.trends import (
    Shown,
    differences_by_occasion,
    incidence,
    means_over_fruit,
    values_by_occasion,
)
from core.trial import STORAGE_STAGES, StorageStage
from core.wording import listed
from db.comparisons import TrialPhase
from pomescope.arguments import checked
from pomescope.comparing.outcome_values import PHASE_NAMES
from pomescope.tables import ct
from pomescope.tables.dictionary import entry_for
from pomescope.tables.flags import flag_notes
from pomescope.tables.groups import (
    ALL_FRUIT,
    NOT_GIVEN,
    NOT_SCORED,
    grouped_apples,
    grouping_columns,
    in_order,
    legend_of,
    with_groups,
)
from pomescope.tables.observations import observations, observed_name, observed_units, with_unit
from pomescope.topics.earliest import EarliestDifference, earliest_in_words, worded_differences
from pomescope.topics.topic import Exhibit, Topic, one_of

MOST_GROUPS = 24
MOST_REMOVALS = 6
"""Panels of shelf life that fit beside storage."""
INTERVALS = (
    "Bars are 95% intervals over fruit, and an open marker includes a flagged scan. Excluded apples and "
    "badly registered scans are left out."
)
TIME_UNITS = {"storage": "weeks", "shelf life": "days"}
NO_SCANS = "There are no measured scans of apples with storage dates yet."

__all__ = ["Shown", "Trends"]

Groupings = str | Sequence[str] | None


@dataclass(frozen=True)
class _Followed:
    """A measurement or an observation: `rows` have its `value`, each with its timing and its flag."""

    rows: pd.DataFrame
    name: str
    unit: str
    label: str
    bounds: tuple[float, float]
    omissions: tuple[str, ...]

    def described(self, table: pd.DataFrame, shown: Shown, grouped_by: str | None) -> pd.DataFrame:
        unit = "%" if shown == "percent" else self.unit
        return table.assign(measure=self.name, unit=unit, shown=shown, grouped_by=grouped_by)


class Trends(Topic):
    """Scans whose flags say that their numbers may be wrong are left out, unless `unreliable` ones are
    wanted.
    """

    def groupings(self, *, scores: bool = True) -> list[str]:
        """Returns what apples can be grouped by: columns of the sheet and, with `scores`, what follows from
        it.
        """
        return grouping_columns(self._plan, scores=scores)

    def columns(self, *, scores: bool = True) -> list[str]:
        """Returns the `groupings`, with or without `scores`, that can part the apples."""
        return [name for name in self.groupings(scores=scores) if name != ALL_FRUIT]

    @checked
    def groups(self, by: str) -> list[str]:
        """Returns the groups that apples form `by` a column, without that of the apples that lack a value."""
        return in_order(set(self._grouped(by).group) - {NOT_GIVEN, NOT_SCORED})

    def outcomes(self) -> dict[str, str]:
        """Returns the outcomes that have scores, each with its title."""
        return {outcome.name: outcome.title for outcome in self._snapshot.scored_outcomes}

    def measures(self) -> dict[str, str]:
        """Returns the measurements and the observations that have values, each with its name and units."""
        scans = self._dated_scans
        known = {column: scans.dropna(subset=column) for column in MEASURES}
        observed = {name: with_unit(name, unit) for name, unit in observed_units(self._snapshot).items()}
        return {column: _label(column, rows) for column, rows in known.items() if len(rows)} | observed

    @property
    def has_unreliable_scans(self) -> bool:
        """Whether a flag says of any scan that its numbers may be wrong."""
        return not self._dated_scans.reliable.all()

    def profile_stages(self) -> list[StorageStage]:
        """Returns the stages of storage that have radial profiles, the latest first."""
        stages = set(self._shells.stage)
        return [stage for stage in reversed(STORAGE_STAGES) if stage in stages]

    @checked
    def trajectories(
        self,
        *,
        measure: str | None = None,
        by: Groupings = None,
        show: Shown = "level",
        within: str | None = None,
        phase: TrialPhase | None = None,
        unreliable: bool = False,
    ) -> Exhibit:
        """Returns each fruit's and each group's course of a `measure`, grouped `by` one column or two.

        `show` is "level", "change" or "percent". `within` names the unit that was treated, such as a
        container, for the intervals to allow for it. `phase` draws only "storage" or the "shelf". With
        `unreliable`, those scans count too.
        """
        apples = self._grouped(by)
        followed = self._followed(measure, apples, unreliable)
        rows = followed.rows.assign(container=self._units(within, followed.rows)) if within else followed.rows
        found = trajectories(rows, "value", shown=show, bounds=followed.bounds)
        if phase:
            means, fruit = (each[each.phase == PHASE_NAMES[phase]] for each in (found.means, found.fruit))
            found = replace(found, means=means, fruit=fruit)
            if found.means.empty:
                raise NothingToShow(f"{followed.label} has no values from {PHASE_NAMES[phase]}.")
        shelved = found.fruit.groupby("removal_weeks").apple_id.nunique()
        removals = sorted(shelved.nlargest(MOST_REMOVALS).index)
        notes = []
        if len(shelved) > len(removals):
            notes.append(f"Of {len(shelved)} removals, the data has all and the figure the largest.")
        if found.without_intervals:
            notes.append(
                f"No intervals are given for {listed(found.without_intervals)}, as the model could not be "
                f"fitted, mostly for lack of fruit{', of replicated units' if within else ''} or of scatter. "
                "The line there joins the mean steps that fruit took."
            )
        label = _as_shown(followed.label, show)
        figure = trajectory_figure(
            found.means, found.fruit, quantity=label, groups=legend_of(rows), removals=removals
        )
        start = "" if show == "level" else ", from its own first value"
        caption = (
            f"{label[0].upper()}{label[1:]}. A thin line is one fruit{start}. A thick one estimates its "
            "group's mean as if no fruit had left the trial, from the numbers of fruit below it. "
            f"{INTERVALS}"
        )
        caption += f" The intervals allow for what fruit of one {within} share." if within else ""
        means = found.means.assign(time_unit=found.means.phase.map(TIME_UNITS))
        means = followed.described(means, show, self._grouped_by(by))
        return self._exhibit(figure, means, caption, (*notes, *followed.omissions))

    @checked
    def incidence(self, *, by: Groupings = ALL_FRUIT, outcome: str | None = None) -> Exhibit:
        """Returns the share of fruit that were disordered at each removal, grouped `by` one column or two.

        `outcome` names the score, where the study has several.
        """
        outcomes = self._snapshot.outcomes
        scale = outcomes[one_of(outcome, outcomes, "outcome")] if outcome else self._snapshot.outcome
        scores = grouped_apples(self._plan, ALL_FRUIT, scale).dropna(subset=["score", "storage_weeks"])
        apples = scores.drop(columns="group").merge(self._grouped(by)[["apple_id", "group"]])
        if apples.empty:
            raise NothingToShow(
                "Incidence needs scored apples with both storage dates. Add them in the sheet."
            )
        shares = incidence(apples)
        quantity = f"Fruit scored {scale.disordered_word} ({scale.label(scale.disordered_from)} or more)"
        caption = f"Incidence by removal, from the {scale.title}, with exact 95% intervals over n fruit."
        figure = incidence_figure(shares, quantity=quantity, groups=legend_of(apples))
        measure = f"share {scale.disordered_word}"
        shares = shares.assign(
            measure=measure, unit="fraction", outcome=scale.name, grouped_by=self._grouped_by(by)
        )
        return self._exhibit(figure, shares, f"{caption} Excluded apples are left out.")

    @checked
    def radial_profiles(
        self, *, stage: StorageStage | None = None, by: Groupings = None, unreliable: bool = False
    ) -> Exhibit:
        """Returns the level from core to skin at one `stage`, or the latest, grouped `by` one column or two.

        With `unreliable`, those scans count too.
        """
        stage = stage or next(iter(self.profile_stages()), None)
        shells = with_groups(self._shells[self._shells.stage == stage], self._grouped(by))
        if shells.empty:
            raise NothingToShow(f"There are no measured scans {stage}." if stage else NO_SCANS)
        shells, omissions = _usable(shells, unreliable=unreliable, one_scale=True)
        means = means_over_fruit(shells.rename(columns={"mean": "level"}), "level", ["group", "radius"])
        unit = UNIT_NAMES[shells.units.iloc[0]].capitalize()
        figure = profile_figure(means, quantity=unit, groups=legend_of(shells))
        units = shells.units.iloc[0]
        means = means.assign(
            measure=units, unit=UNIT_NAMES[units], stage=stage, grouped_by=self._grouped_by(by)
        )
        return self._exhibit(figure, means, f"Radial profiles, {stage}. {INTERVALS}", omissions)

    @checked
    def earliest_difference(
        self,
        *,
        measure: str | None = None,
        by: str | None = None,
        groups: tuple[str, str] | None = None,
        split_by: str | None = None,
        show: Shown = "level",
        unreliable: bool = False,
    ) -> EarliestDifference:
        """Returns when a `measure` first differs between two `groups` of the column `by`.

        Those are the fruit that end disordered and the sound ones, unless you say otherwise. `split_by`
        answers for each group of another column, and `show` can test the "change" or the "percent" instead
        of the "level". With `unreliable`, those scans count too.
        """
        by = self._grouping(by)
        pair, apples = self._pair(by, groups), self._grouped(by)
        followed = self._followed(measure, apples[apples.group.isin(pair)], unreliable)
        parts = self._grouped(split_by or ALL_FRUIT).set_index("apple_id").group
        values = values_by_occasion(
            followed.rows.assign(part=followed.rows.apple_id.map(parts)), "value", show
        )
        occasions, label = differences_by_occasion(values, *pair), _as_shown(followed.label, show)
        caption = (
            f"Mann-Whitney tests, with Holm's correction for looking {len(occasions)} times. It does not "
            "cover trying one measure after another, so choose the measure beforehand. The tests count "
            "fruit, and not the containers or trees that a treatment was given to."
        )
        drawn, data = None, followed.described(occasions.assign(group=pair[0], other=pair[1]), show, by)
        if len(occasions):
            figure = difference_figure(
                values, occasions, legend_of(followed.rows), in_order(set(occasions.part)), quantity=label
            )
            drawing = f"{label}: each fruit, with medians and quartiles. A star marks a clear difference."
            drawn = self._exhibit(figure, data, drawing, followed.omissions)
        return EarliestDifference(
            earliest_in_words(occasions, pair, in_order(set(values.part))),
            bool(occasions.differs.any()),
            self._listing(data, worded_differences(occasions, pair), caption),
            drawn,
            followed.omissions,
        )

    def differences(
        self,
        *,
        measure: str | None = None,
        by: str | None = None,
        groups: tuple[str, str] | None = None,
        split_by: str | None = None,
        show: Shown = "level",
        unreliable: bool = False,
    ) -> Exhibit:
        """Returns the figure of `earliest_difference`, which explains `measure`, `by`, `groups`, `split_by`,
        `show` and `unreliable`.
        """
        found = self.earliest_difference(
            measure=measure, by=by, groups=groups, split_by=split_by, show=show, unreliable=unreliable
        )
        if found.exhibit is None:
            raise NothingToShow(found.sentence)
        return found.exhibit

    @cached_property
    def _dated_scans(self) -> pd.DataFrame:
        return ct.measurements(self._plan).dropna(subset="storage_days")

    @cached_property
    def _shells(self) -> pd.DataFrame:
        return ct.radial_profiles(self._plan)

    def _followed(self, measure: str | None, apples: pd.DataFrame, unreliable: bool) -> _Followed:
        """The values of those apples. Without a measure, the first that has any."""
        measure = measure or next(iter(self.measures()), next(iter(MEASURES)))
        units = observed_units(self._snapshot)
        if measure not in MEASURES and (name := observed_name(units, measure)):
            return self._observed(name, units[name], apples)
        one_of(measure, [*MEASURES, *units], "measure")
        scans = with_groups(self._dated_scans, apples)
        if scans.empty:
            raise NothingToShow(NO_SCANS)
        if scans[measure].isna().all():
            raise NothingToShow(f"No scan has a value for {measure}.")
        scans = scans[scans[measure].notna() | scans.flag.notna()]
        scans = scans.assign(value=scans[measure], has_value=scans[measure].notna())
        scans, omissions = _usable(scans, unreliable=unreliable, one_scale=measure.endswith("_mean"))
        bounds = _bounds(
            scans.value,
            is_amount=measure.endswith(("_ml", "porosity", "density")),
            whole=1 if measure.endswith("porosity") else math.inf,
        )
        unit = entry_for("measurements", measure).unit or UNIT_NAMES[scans.units.mode()[0]]
        return _Followed(scans, measure, unit, _label(measure, scans), bounds, omissions)

    def _observed(self, name: str, unit: str, apples: pd.DataFrame) -> _Followed:
        table = observations(self._plan)
        rows = with_groups(table[table.name == name].rename(columns={"date": "scan_date"}), apples)
        dated, notes = rows.dropna(subset="storage_days"), []
        if dated.empty:
            raise NothingToShow(f"No apple with a storage_start has a value for {name}. Add it in the sheet.")
        if undated := in_order(set(rows.apple_id) - set(dated.apple_id)):
            notes.append(f"Left out, because they have no storage_start: apples {listed(undated)}.")
        bounds = _bounds(
            dated.value, is_amount=not unit.endswith(("C", "F")), whole=100 if unit == "%" else math.inf
        )
        return _Followed(dated, name, unit, with_unit(name, unit), bounds, tuple(notes))

    def _grouping(self, given: str | None) -> str:
        known = self.groupings()
        alike = [name for name in known if given and name.casefold() == given.casefold()]
        return alike[0] if len(alike) == 1 else one_of(given or known[0], known, "grouping")

    def _groupings(self, by: Groupings) -> list[str]:
        given = [by] if by is None or isinstance(by, str) else by
        return [name for name in dict.fromkeys(map(self._grouping, given)) if name != ALL_FRUIT]

    def _grouped_by(self, by: Groupings) -> str | None:
        return " and ".join(self._groupings(by)) or None

    def _grouped(self, by: Groupings) -> pd.DataFrame:
        names = self._groupings(by)
        if len(names) > 2:
            raise InputError(f"Group by one thing or two, and not by {len(names)}.")
        apples, *others = (grouped_apples(self._plan, name) for name in names or [ALL_FRUIT])
        for other in others:
            apples["group"] += ", " + other.group
        if (count := apples.group.nunique()) > MOST_GROUPS:
            raise InputError(
                f"Grouping by {' and '.join(names)} gives {count} groups, and at most {MOST_GROUPS} can be "
                "drawn. Choose a column with fewer values."
            )
        return apples

    def _units(self, within: str, rows: pd.DataFrame) -> pd.Series:
        units = rows.apple_id.map(
            grouped_apples(self._plan, self._grouping(within)).set_index("apple_id").group
        )
        if lacking := in_order(set(rows.apple_id[units == NOT_GIVEN])):
            raise InputError(f"Apples {listed(lacking)} have no {within}. Fill it in in the sheet.")
        return units

    def _pair(self, by: str, given: tuple[str, str] | None) -> tuple[str, str]:
        groups = self.groups(by)
        if len(groups) < 2:
            raise NothingToShow(
                f"This needs at least two groups, and “{by}” gives {len(groups)}. Choose another column."
            )
        if given is None and len(groups) > 2:
            raise InputError(f"Grouping by {by} gives {listed(groups)}. Name two of them as `groups`.")
        first, second = (one_of(group, groups, "group") for group in given or groups)
        if first == second:
            raise InputError(f"{first} cannot be compared with itself. Choose two different groups.")
        return first, second


def _label(measure: str, scans: pd.DataFrame) -> str:
    unit = f" ({UNIT_NAMES[scans.units.mode()[0]]})" if measure.endswith("_mean") else ""
    return MEASURES[measure] + unit


def _as_shown(label: str, shown: Shown) -> str:
    return {"level": label, "change": f"{label}, change", "percent": f"{label.split(' (')[0]}, change (%)"}[
        shown
    ]


def _bounds(values: pd.Series, *, is_amount: bool, whole: float) -> tuple[float, float]:
    """No amount is negative, and no share more than the whole, unless the values themselves are."""
    return 0 if is_amount and values.min() >= 0 else -math.inf, whole if values.max() <= whole else math.inf


def _usable(
    scans: pd.DataFrame, *, unreliable: bool, one_scale: bool
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    kept = (scans.reliable | unreliable) & scans.get("has_value", True)
    if not kept.any():
        raise NothingToShow(" ".join(flag_notes(scans[kept], left_out=scans)))
    used, omissions = _on_one_scale(scans[kept]) if one_scale else (scans[kept], ())
    return used, (*omissions, *flag_notes(used, left_out=scans[~kept]))


def _on_one_scale(scans: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Means in different units cannot be averaged, so the commonest units stay."""
    units = scans.units.mode()[0]
    others = len(scans[scans.units != units].drop_duplicates(["apple_id", "scan_date"]))
    omissions = (f"Scans in other units than {UNIT_NAMES[units]} are left out: {others}.",) if others else ()
    return scans[scans.units == units], omissions
