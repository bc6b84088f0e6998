"""The moments at which a study has scanned enough fruit to ask how early a disorder can be told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median_low

from core.learning.tasks import PAPER_TASKS, SLACK_DAYS, Moment, Selection, Task, select
from core.outcomes import Outcome
from core.trial import Apple, Timing, weeks_of

FEWEST_APPLES = 8
"""With fewer, one of five folds may have too few to learn from."""
MOST_DAYS = {"in storage": 6, "shelf life": 3}
"""Of a study that scans more often, this many days are taken, evenly spread. Each costs a set of networks."""


def automatic_selections(
    apples: Sequence[Apple],
    timings: Mapping[str, Mapping[int, Timing]],
    outcome: Outcome,
    named: Sequence[Selection],
) -> list[Selection]:
    """Makes a task for each moment with enough scored fruit, unless one of the `named` tasks covers it."""
    scored = [a.apple_id for a in apples if not a.excluded and a.score(outcome.name) is not None]
    own = {apple: timings[apple] for apple in scored if apple in timings}
    taken = {selection.task.name for selection in named}
    covering = [each for each in named if each.outcome == outcome and not each.task.is_pooled]
    vacant = {task.moment for task in PAPER_TASKS} - {each.task.moment for each in covering if each.scans}
    found: list[Selection] = []
    for task in _candidates(own):
        added = replace(task, min_storage_days=0, automatic=True, stands_in=task.moment in vacant)
        selection = select(added, apples, timings, outcome)
        is_covered = any(_covers(other, selection) for other in (*covering, *found))
        if len(selection.scans) >= FEWEST_APPLES and task.name not in taken and not is_covered:
            found.append(selection)
    return found


def _candidates(timings: Mapping[str, Mapping[int, Timing]]) -> Iterator[Task]:
    yield Task("before-storage", "before storage")
    yield Task("at-removal", "at removal")
    yield Task("at-cutting", "at cutting")
    for day in _usual_days(timings, "in storage"):
        yield Task(f"week-{weeks_of(day)}", "in storage", day=day)
    for day in _usual_days(timings, "shelf life"):
        yield Task(f"shelf-day-{day}", "shelf life", day=day)


def _usual_days(timings: Mapping[str, Mapping[int, Timing]], moment: Moment) -> list[int]:
    """The days on which enough fruit were scanned, give or take a few. Each falls in a week of its own."""
    apples: dict[int, set[str]] = defaultdict(set)
    for apple, own in timings.items():
        for timing in own.values():
            day = timing.storage_days if moment == "in storage" else timing.shelf_days
            if timing.stage == moment and day is not None:
                apples[day].add(apple)
    days = []
    while apples:
        near = {day: [other for other in apples if abs(other - day) <= SLACK_DAYS] for day in sorted(apples)}
        batch = max(near.values(), key=lambda batch: sum(len(apples[day]) for day in batch))
        middle = median_low(day for day in batch for _ in apples[day])
        if len(set().union(*map(apples.pop, batch))) >= FEWEST_APPLES:
            days.append(middle)
    if moment == "in storage":
        days = list({weeks_of(day): day for day in reversed(days)}.values())
    days, most = sorted(days), MOST_DAYS[moment]
    return days if len(days) <= most else [days[round(n * (len(days) - 1) / (most - 1))] for n in range(most)]


def _covers(other: Selection, selection: Selection) -> bool:
    """Whether `other` tests enough fruit, and over half of the selection's on the same scans."""
    same = sum(other.scans.get(apple) == scans for apple, scans in selection.scans.items())
    return len(other.scans) >= FEWEST_APPLES and 2 * same > len(selection.scans)
