"""Which scans a network learns from or is tested on. The label is always the apple's final score."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from core.errors import InputError
from core.outcomes import BROWNING, Outcome
from core.trial import Apple, Timing

Moment = Literal["before storage", "in storage", "at removal", "shelf life", "at cutting", "pooled"]
MOMENTS: tuple[Moment, ...] = get_args(Moment)

SLACK_DAYS = 3
"""Weeks in a protocol are not kept to the day."""
REACH_DAYS = {"in storage": 10, "shelf life": SLACK_DAYS}
"""How far from a task's day its scan may be."""


@dataclass(frozen=True)
class Task:
    """One scan of each apple, taken at `moment`; or all of its scans, when that is "pooled"."""

    name: str
    moment: Moment
    day: int | None = None
    """Of storage for "in storage", and of shelf life for "shelf life". Without it, the latest scan counts."""
    min_storage_days: int = 63
    shelf_days: int | None = None
    """Only apples that were cut after this much shelf life, so that the scores mean one thing."""
    outcome: str | None = None
    """What it learns. Without it, the study's default outcome."""
    automatic: bool = False
    """Added because the study has scans from that moment."""
    stands_in: bool = False
    """Whether it takes the place of a task of the paper's that none of the study's apples fits."""

    def __post_init__(self) -> None:
        if self.moment not in MOMENTS:
            raise InputError(
                f"Task {self.name}: the moment is {self.moment!r}. Choose from {', '.join(MOMENTS)}."
            )
        if self.day is not None and self.moment not in ("in storage", "shelf life"):
            raise InputError(
                f"Task {self.name}: a day goes with 'in storage' or 'shelf life' only. Remove it."
            )

    @property
    def is_pooled(self) -> bool:
        """Its network is tested on the other tasks' scans, as a score must come from one scan alone."""
        return self.moment == "pooled"

    @property
    def is_extra(self) -> bool:
        """It is there to show how early a scan tells: with one kind of image, on its own scans alone."""
        return self.automatic and not self.stands_in

    @property
    def when(self) -> str:
        if self.is_pooled:
            return "at any known stage"
        words = "in shelf life" if self.moment == "shelf life" else self.moment
        return words if self.day is None else f"{words} around day {self.day}"


DETECTION = Task("detection", "at cutting")
PREDICTION = Task("prediction", "at removal", shelf_days=14)
PAPER_TASKS = (DETECTION, PREDICTION)


@dataclass(frozen=True)
class Selection:
    task: Task
    outcome: Outcome
    scans: dict[str, tuple[int, ...]]
    """Ids by apple."""
    scores: dict[str, float]
    left_out: Counter[str]
    """How many apples each rule excluded."""

    @property
    def exclusions(self) -> str:
        counts = "; ".join(f"{count} {rule}" for rule, count in self.left_out.most_common())
        return f"Apples left out: {counts}." if counts else ""


def select(
    task: Task,
    apples: Iterable[Apple],
    timings: Mapping[str, Mapping[int, Timing]],
    outcome: Outcome = BROWNING,
) -> Selection:
    """Picks a task's scans.

    `timings` holds the usable ones, by apple and then by scan id in order of date.
    """
    selection = Selection(task, outcome, {}, {}, Counter())
    for apple in apples:
        score, scans = apple.score(outcome.name), scans_for(task, timings.get(apple.apple_id, {}))
        if apple.excluded:
            selection.left_out["marked as excluded"] += 1
        elif score is None:
            selection.left_out[f"without a {outcome.name}"] += 1
        elif rule := _broken_rule(task, apple):
            selection.left_out[rule] += 1
        elif not scans:
            selection.left_out[f"without a scan {task.when}"] += 1
        else:
            selection.scans[apple.apple_id], selection.scores[apple.apple_id] = scans, score
    return selection


def _broken_rule(task: Task, apple: Apple) -> str | None:
    start, end, cut = apple.storage_start, apple.storage_end, apple.cut_date
    if task.min_storage_days:
        if not (start and end):
            return "without storage_start or storage_end (give them, or set min_storage_days to 0)"
        if (end - start).days < task.min_storage_days - SLACK_DAYS:
            return f"stored for less than {task.min_storage_days} days"
    if task.shelf_days is not None:
        if not (end and cut):
            return "without storage_end or cut_date"
        if abs((cut - end).days - task.shelf_days) > SLACK_DAYS:
            return f"not cut after {task.shelf_days} days of shelf life"
    return "without a cut_date" if task.moment == "at cutting" and not cut else None


def scans_for(task: Task, timings: Mapping[int, Timing]) -> tuple[int, ...]:
    """Picks a task's scans among one apple's, whether or not the apple qualifies for the task."""
    if task.is_pooled:
        return tuple(scan for scan, timing in timings.items() if timing.stage or timing.at_cutting)
    chosen: tuple[int, ...] = ()
    moment, nearest = task.moment, REACH_DAYS.get(task.moment, math.inf)
    wanted = 0 if moment == "at removal" else task.day
    for scan, timing in timings.items():
        if timing.at_cutting if moment == "at cutting" else timing.stage == moment:
            day = (timing.storage_days if moment == "in storage" else timing.shelf_days) or 0
            if (days_off := 0 if wanted is None else abs(day - wanted)) <= nearest:  # Of equals, the later.
                chosen, nearest = (scan,), days_off
    return chosen
