"""How early a scan tells a disorder: where each task lies in the trial's time, and the answer in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import pandas as pd

from core.learning.evaluation.simple_predictors import SIMPLE_PREDICTORS
from core.learning.tasks import Task
from core.trial import DAYS_PER_WEEK, Timing

FEW_APPLES = 20
"""With fewer, even a faultless predictor seldom has a clear lead."""
WORTH_A_MENTION = 0.5
"""A corrected p under which most benchmarks of unrelated scores would have no such lead anywhere."""


@dataclass(frozen=True)
class ScanMoment:
    """When a task's scans were taken, by their medians."""

    task: str
    storage_weeks: float
    shelf_days: float | None
    """None until removal."""
    when: str

    @property
    def order(self) -> tuple[float, float]:
        return -1 if self.shelf_days is None else self.shelf_days, self.storage_weeks


def moment_of(task: Task, timings: Sequence[Timing]) -> ScanMoment:
    """Places a task, from the timings of its scans."""
    weeks = median(timing.storage_days or 0 for timing in timings) / DAYS_PER_WEEK
    days = median(timing.shelf_days or 0 for timing in timings)
    is_dated = any(timing.stage for timing in timings)
    when = {
        "in storage": f"in week {weeks:.0f} of storage",
        "shelf life": f"on day {days:.0f} of shelf life",
        "at cutting": f"at cutting (day {days:.0f} of shelf life)" if is_dated else "at cutting",
    }
    in_store = task.moment in ("before storage", "in storage")
    return ScanMoment(task.name, weeks, None if in_store else days, when.get(task.moment, task.moment))


def earliest_in_words(moments: Sequence[ScanMoment], signs: pd.DataFrame) -> str:
    """Answers "how early can I tell?" from the benchmark's `signs`. The moments run from early to late."""
    best = signs.sort_values(["tells", "mae"], ascending=[False, True]).drop_duplicates("tested_on")
    rows = [(moment, best[best.tested_on == moment.task].iloc[0]) for moment in moments]
    first = next((number for number, (_, row) in enumerate(rows) if row.tells), None)
    unclear = [(moment, row) for moment, row in rows if not row.tells]
    listed = " or ".join(f"{moment.when} ({row.n_apples} apples)" for moment, row in unclear)
    few = (
        " So few apples can hide a real lead." if any(row.n_apples < FEW_APPLES for _, row in unclear) else ""
    )
    # The figure shows such a lead, so the answer must not pass over it.
    near = "".join(
        f" {moment.when.capitalize()}, {_record(row)}, but among so many comparisons luck could give that "
        f"(corrected p = {row.p_corrected:.2g})."
        for moment, row in unclear[:first]
        if row.p_corrected < WORTH_A_MENTION
    )
    if first is None:
        return f"No scan clearly told more than the time in storage does, {listed}.{near}{few}"
    moment, row = rows[first]
    answer = (
        f"The earliest scan that clearly told more than the time in storage does was {moment.when}, where "
        f"{_record(row)}."
    )
    return f"{answer} There was no clear lead {listed}.{near}{few}" if unclear else answer


def _record(sign: pd.Series) -> str:
    by = SIMPLE_PREDICTORS.get(sign.predictor, "the network")
    return f"{by} called {sign.n_right} of {sign.n_apples} held-out apples rightly sound or disordered"
