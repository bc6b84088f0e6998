"""An apple's storage history and scores, and where a scan falls in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from statistics import median_low
from typing import Literal, NamedTuple, get_args

from core.outcomes import BROWNING

StorageStage = Literal["before storage", "in storage", "at removal", "shelf life"]
STORAGE_STAGES: tuple[StorageStage, ...] = get_args(StorageStage)

DAYS_PER_WEEK = 7
LONGEST_STORAGE_WEEKS = 104
"""A larger number was meant as days."""


def weeks_of(days: float) -> int:
    """Rounds days to the nearest whole week, so that a batch handled over a few days counts as one."""
    return round(days / DAYS_PER_WEEK)


class Rating(NamedTuple):
    """What a score is of, and who gave it. The unnamed rater is ""."""

    outcome: str
    rater: str = ""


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
    scores: Mapping[str, float] = field(default_factory=dict)
    """Browning scores by rater. The unnamed rater is ""."""
    extra: Mapping[str, str] = field(default_factory=dict)
    """The user's own columns."""
    other_scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Those of the other outcomes, by outcome and then by rater."""

    def __hash__(self) -> int:
        return hash(self.apple_id)

    @property
    def browning_score(self) -> float | None:
        return self.score(BROWNING.name)

    def score(self, outcome: str) -> float | None:
        """Gives the raters' lower median, which is always a score that somebody gave, or None."""
        given = self.scores_by_rater(outcome)
        return median_low(given.values()) if given else None

    def scores_by_rater(self, outcome: str) -> Mapping[str, float]:
        return self.scores if outcome == BROWNING.name else self.other_scores.get(outcome, {})

    @property
    def ratings(self) -> dict[Rating, float]:
        """Every score that it was given, for any outcome."""
        by_outcome = {BROWNING.name: self.scores, **self.other_scores}
        return {
            Rating(outcome, rater): score
            for outcome, by_rater in by_outcome.items()
            for rater, score in by_rater.items()
        }

    def with_ratings(self, ratings: Mapping[Rating, float]) -> "Apple":
        """The apple with these scores in place of all that it has."""
        by_outcome: dict[str, dict[str, float]] = {}
        for (outcome, rater), score in ratings.items():
            by_outcome.setdefault(outcome, {})[rater] = score
        return replace(self, scores=by_outcome.pop(BROWNING.name, {}), other_scores=by_outcome)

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
    return _timing(day, apple.storage_start, apple.storage_end, apple.cut_date, tolerance_days)


@lru_cache(maxsize=4096)  # A trial's apples share their dates.
def _timing(day: date, start: date | None, end: date | None, cut: date | None, tolerance_days: int) -> Timing:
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
        at_cutting=near(cut),
    )


def scan_problem(apple: Apple, day: date) -> str | None:
    """Says why the apple cannot have been scanned on that day, or returns None if it can."""
    return _after_cutting(apple, day, "a", "scan")


def observation_problem(apple: Apple, day: date) -> str | None:
    """Says why the apple cannot have been observed on that day, or returns None if it can."""
    return _after_cutting(apple, day, "an", "observation")


def _after_cutting(apple: Apple, day: date, article: str, what: str) -> str | None:
    if apple.cut_date and day > apple.cut_date:
        return (
            f"apple {apple.apple_id} has {article} {what} on {day}, after it was cut on {apple.cut_date}. "
            f"Correct the {what}'s date or the cut_date."
        )
    return None
