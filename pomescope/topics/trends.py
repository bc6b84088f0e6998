"""The trial as a whole: how measures move through storage, by group."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from core.errors import InputError, NothingToShow
from core.figures.style import UNIT_NAMES
from core.figures.trends import incidence_figure, profile_figure, trajectory_figure
from core.statistics.trends import differences_by_occasion, incidence, means_over_fruit, trajectories
from core.trial import STORAGE_STAGES, StorageStage
from pomescope.arguments import checked
from pomescope.tables import ct
from pomescope.tables.groups import (
    ALL_FRUIT,
    BY_SCORE,
    group_sizes,
    grouped_apples,
    grouping_columns,
    with_groups,
)
from pomescope.tables.wording import MEASURES, earliest_in_words, worded_differences
from pomescope.topics.flags import flag_notes
from pomescope.topics.topic import Exhibit, Listing, Topic, one_of

MOST_GROUPS = 24
INTERVALS = (
    "Bars are 95% intervals over fruit, and an open marker includes a flagged scan. Excluded apples and "
    "badly registered scans are left out."
)
NO_SCANS = "There are no measured scans of apples with storage dates yet."


@dataclass(frozen=True)
class EarliestDifference:
    sentence: str
    found: bool
    occasions: Listing
    omissions: tuple[str, ...]


class Trends(Topic):
    """Scans whose flags say that their numbers may be wrong are left out, unless `unreliable` ones are
    wanted.
    """

    def groupings(self, *, scores: bool = True) -> list[str]:
        """Returns what apples can be grouped by: columns of the sheet and, with `scores`, what follows from
        it.
        """
        return grouping_columns(self._plan, scores=scores)

    def measures(self) -> dict[str, str]:
        """Returns the columns of the measurements table that have values, each with its name and units."""
        scans = self._dated_scans
        known = {column: scans.dropna(subset=column) for column in MEASURES}
        return {column: _label(column, rows) for column, rows in known.items() if len(rows)}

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
        self, *, measure: str | None = None, by: str = BY_SCORE[0], unreliable: bool = False
    ) -> Exhibit:
        """Returns the mean of a `measure` through storage and shelf life, grouped `by` a column.

        With `unreliable`, those scans count too.
        """
        scans, measure, omissions = self._measured(measure, by, unreliable)
        label, means = _label(measure, scans), trajectories(scans, measure)
        return self._exhibit(
            trajectory_figure(means, quantity=label, sizes=group_sizes(scans)),
            means,
            f"{label} through storage and shelf life. {INTERVALS} Shelf life pools all removals.",
            omissions,
        )

    @checked
    def incidence(self, *, by: str = ALL_FRUIT) -> Exhibit:
        """Returns the share of fruit that were brown at each removal, for apples grouped `by` a column."""
        apples = self._grouped(by).dropna(subset=["browning_score", "storage_weeks"])
        if apples.empty:
            raise NothingToShow(
                "Incidence needs scored apples with both storage dates. Add them in the sheet."
            )
        shares = incidence(apples)
        caption = "Incidence of browning by removal, with exact 95% intervals. Excluded apples are left out."
        return self._exhibit(incidence_figure(shares, sizes=group_sizes(apples)), shares, caption)

    @checked
    def radial_profiles(
        self, *, stage: StorageStage | None = None, by: str = BY_SCORE[0], unreliable: bool = False
    ) -> Exhibit:
        """Returns the level from core to skin at one `stage`, or the latest, for apples grouped `by` a
        column.

        With `unreliable`, those scans count too.
        """
        stage = stage or next(iter(self.profile_stages()), None)
        shells = with_groups(self._shells[self._shells.stage == stage], self._grouped(by))
        if shells.empty:
            raise NothingToShow(f"There are no measured scans {stage}." if stage else NO_SCANS)
        shells, omissions = _usable(shells, unreliable=unreliable, one_scale=True)
        means = means_over_fruit(shells.rename(columns={"mean": "level"}), "level", ["group", "radius"])
        unit = UNIT_NAMES[shells.units.iloc[0]].capitalize()
        figure = profile_figure(means, quantity=unit, sizes=group_sizes(shells))
        return self._exhibit(figure, means, f"Radial profiles, {stage}. {INTERVALS}", omissions)

    @checked
    def earliest_difference(
        self, *, measure: str | None = None, unreliable: bool = False
    ) -> EarliestDifference:
        """Returns when a `measure` first differs between fruit that end brown and fruit that end healthy.

        With `unreliable`, those scans count too.
        """
        scans, measure, omissions = self._measured(measure, ALL_FRUIT, unreliable)
        occasions = differences_by_occasion(scans, measure)
        caption = (
            f"Mann-Whitney tests, with Holm's correction for looking {len(occasions)} times. It does not "
            "cover trying one measure after another, so choose the measure beforehand."
        )
        listing = self._listing(occasions, worded_differences(occasions), caption)
        return EarliestDifference(
            earliest_in_words(occasions), bool(occasions.differs.any()), listing, omissions
        )

    @cached_property
    def _dated_scans(self) -> pd.DataFrame:
        return ct.measurements(self._plan).dropna(subset="storage_days")

    @cached_property
    def _shells(self) -> pd.DataFrame:
        return ct.radial_profiles(self._plan)

    def _measured(
        self, measure: str | None, by: str, unreliable: bool
    ) -> tuple[pd.DataFrame, str, tuple[str, ...]]:
        """The grouped scans that have the measure. Without one, the first that any scan has."""
        scans = with_groups(self._dated_scans, self._grouped(by))
        if scans.empty:
            raise NothingToShow(NO_SCANS)
        measure = one_of(measure or next(iter(self.measures())), MEASURES, "measure")
        if scans[measure].isna().all():
            raise NothingToShow(f"No scan has a value for {measure}.")
        scans = scans[scans[measure].notna() | scans.flag.notna()]
        scans = scans.assign(has_value=scans[measure].notna())
        scans, omissions = _usable(scans, unreliable=unreliable, one_scale=measure.endswith("_mean"))
        return scans, measure, omissions

    def _grouped(self, by: str) -> pd.DataFrame:
        apples = grouped_apples(self._plan, one_of(by, self.groupings(), "grouping"))
        if (count := apples.group.nunique()) > MOST_GROUPS:
            raise InputError(f"{by} has {count} values, and at most {MOST_GROUPS} can be drawn.")
        return apples


def _label(measure: str, scans: pd.DataFrame) -> str:
    return MEASURES[measure].format(UNIT_NAMES[scans.units.mode()[0]])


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
