"""An apple's storage history and browning score, and where a scan falls in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from statistics import median_low
from typing import Literal, get_args

StorageStage = Literal["before storage", "in storage", "at removal", "shelf life"]
STORAGE_STAGES: tuple[StorageStage, ...] = get_args(StorageStage)

HEALTHY, WORST = 1, 4
"""The ends of the CT paper's browning scale."""
SCORES = tuple(range(HEALTHY, WORST + 1))
BROWN_FROM = 2
"""The lowest score that counts as brown."""
DAYS_PER_WEEK = 7


def weeks_of(days: float) -> int:
    """Rounds days to the nearest whole week, so that a batch handled over a few days counts as one."""
    return round(days / DAYS_PER_WEEK)


@dataclass(frozen=True)
class Apple:
    apple_id: str
    cultivar: str | None = None
    orchard: str | None = None
    harvest_date: date | None = None
    storage_start: date | None = None
    storage_end: date | None = None
    temperature_c: float | None = None
    o2_kpa: float | None = None
    co2_kpa: float | None = None
    cut_date: date | None = None
    excluded: bool = False
    exclusion_reason: str | None = None
    scores: Mapping[str, int] = field(default_factory=dict)
    """Browning scores from 1 to 4 by rater. The unnamed rater is ""."""
    extra: Mapping[str, str] = field(default_factory=dict)
    """The user's own columns."""

    @property
    def browning_score(self) -> int | None:
        """The raters' lower median, which is always a score that somebody gave."""
        return median_low(self.scores.values()) if self.scores else None

    def score(self, outcome: str) -> float | None:
        """Gives the apple's score for the outcome of that name, or None if it has none."""
        return self.browning_score if outcome == "browning_score" else None

    @property
    def storage_weeks(self) -> int | None:
        """Whole weeks from the start of storage to removal, or None unless both dates are known."""
        start, end = self.storage_start, self.storage_end
        return weeks_of((end - start).days) if start and end else None


@dataclass(frozen=True)
class Timing:
    """Where a day falls in an apple's history. What the apple's dates do not settle is None."""

    stage: StorageStage | None
    storage_days: int | None
    shelf_days: int | None
    at_cutting: bool


def timing_of(apple: Apple, day: date, *, tolerance_days: int) -> Timing:
    """Places a day in the apple's history. Removal and cutting count within `tolerance_days` of it."""
    start, end = apple.storage_start, apple.storage_end

    def near(event: date | None) -> bool:
        return event is not None and abs((day - event).days) <= tolerance_days

    stage: StorageStage | None
    if start and day <= start:
        stage = "before storage"
    elif near(end):
        stage = "at removal"
    elif end and day > end:
        stage = "shelf life"
    else:
        stage = "in storage" if start else None
    return Timing(
        stage=stage,
        storage_days=max((min(day, end or day) - start).days, 0) if start else None,
        shelf_days=max((day - (end or day)).days, 0) if stage else None,
        at_cutting=near(apple.cut_date),
    )


def scan_problem(apple: Apple, day: date) -> str | None:
    """Says why the apple cannot have been scanned on that day, or returns None if it can."""
    if apple.cut_date and day > apple.cut_date:
        return (
            f"apple {apple.apple_id} has a scan on {day}, after it was cut on {apple.cut_date}. "
            "Correct the scan's date or the cut_date."
        )
    return None


def observation_problem(apple: Apple, day: date) -> str | None:
    """Says why the apple cannot have been observed on that day, or returns None if it can."""
    if apple.cut_date and day > apple.cut_date:
        return (
            f"apple {apple.apple_id} has an observation on {day}, after it was cut on {apple.cut_date}. "
            "Correct the observation's date or the cut_date."
        )
    return None
