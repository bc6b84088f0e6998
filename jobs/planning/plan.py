"""The planner: what each stage wants of a study, and how much of that is there and current."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, TypeVarTuple

from core.errors import InputError
from db.queue import JobRecord
from db.records import Connection
from db.result_folders import Scrutiny, damage_to
from db.results import Result, ResultKey
from db.snapshot import Snapshot
from db.study import StudyStore
from jobs.planning.scopes import Scope
from jobs.planning.work import Job, PlannedJob, Skipped, Waiting, Work

StepState = Literal["current", "to do", "queued", "running", "waiting", "failed", "cancelled", "skipped"]
Derived = TypeVar("Derived")
Item = TypeVar("Item")
Given = TypeVarTuple("Given")


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    works: tuple[type[Work[Any]], ...]
    planned_jobs: Callable[["Plan"], Iterable["PlannedJob | Step"]]
    """Says which jobs the study needs of it, whether or not they are done."""
    needs: tuple["Stage", ...] = ()
    scope: Scope | None = None
    """The part of the study that it is planned from. Otherwise it sees the whole."""
    flags: Callable[["Plan", "Step"], list[str]] = lambda _, step: step.flags
    """What the user should look at. A stage whose flags can be accepted leaves those out."""
    on_request: Callable[[StudyStore], None] = lambda _: None
    """Settles, in the settings, what must not vary from one run or machine to the next."""
    on_queueing: Callable[["Plan", Connection], None] = lambda *_: None
    """Stores the decisions that the jobs being queued rest on."""

    @cached_property
    def with_needs(self) -> frozenset[str]:
        """Its name, and those of all stages that it rests on."""
        return frozenset({self.name}.union(*(stage.with_needs for stage in self.needs)))


@dataclass(frozen=True)
class Step:
    subject: str
    title: str
    state: StepState
    job: Job | None = None
    record: JobRecord | None = None
    result: Result | None = None
    """Only ever a current one."""
    reason: str | None = None
    """Why it failed or is skipped."""

    @property
    def pending(self) -> bool:
        """A result may yet come, so what depends on it waits. After a failure or a skip, the rest goes on."""
        return self.state not in ("current", "failed", "skipped")

    @property
    def key(self) -> ResultKey:
        """The key of its result. Ask only a step that is current."""
        assert self.result
        return self.result.key

    @property
    def flags(self) -> list[str]:
        return list(self.job.work.summary_of(self.result).flags) if self.job and self.result else []

    @property
    def fallbacks(self) -> tuple[str, ...]:
        return self.job.work.summary_of(self.result).fallbacks if self.job and self.result else ()


class Plan:
    """Stages are planned when first asked for, so a page pays only for those that it shows."""

    _latest: ClassVar[dict[Scope, "Plan"]] = {}

    def __init__(self, snapshot: Snapshot, scope: Scope | None = None, earlier: "Plan | None" = None) -> None:
        self.snapshot, self._scope = snapshot, scope
        self._kept: dict[object, tuple[object, Any]] = (
            earlier._kept if earlier and earlier.snapshot.study == snapshot.study else {}
        )
        self._steps: dict[str, dict[str, Step]] = {}
        self._derived: dict[object, Any] = {}
        self._parts: dict[Scope, Plan] = {}

    def within(self, scope: Scope | None) -> "Plan":
        """The plan of that part of the study. While the part stays the same, later plans share it."""
        if scope is None or scope is self._scope:
            return self
        if scope not in self._parts:
            outer = self.within(scope.outer)
            self._parts[scope] = self._narrowed(scope) if outer is self else outer.within(scope)
        return self._parts[scope]

    def _narrowed(self, scope: Scope) -> "Plan":
        assert self._scope is scope.outer, "only an outer plan has all that a part is made from"
        part, plan = scope.narrowed(self.snapshot), self._latest.get(scope)
        if plan is None or not plan.snapshot.holds_the_same_as(part):
            plan = self._latest[scope] = Plan(part, scope, plan)
        return plan

    def once(self, derive: "Callable[[Plan, *Given], Derived]", *given: *Given) -> Derived:
        """Remembers what several stages and tables work out from the same plan."""
        if (key := (derive, *given)) not in self._derived:
            self._derived[key] = derive(self, *given)
        derived: Derived = self._derived[key]
        return derived

    def once_each(
        self, derive: "Callable[[Plan, Item, *Given], Derived]", items: Mapping[int, Item], *given: *Given
    ) -> dict[int, Derived]:
        """Does as `once` for many scans, by id. Of each, only the latest item is remembered."""
        known: dict[int, tuple[Item, Derived]] = self._derived.setdefault(("each", derive, *given), {})
        found = {}
        for scan_id, item in items.items():
            earlier = known.get(scan_id)
            if earlier is None or (earlier[0] is not item and earlier[0] != item):
                earlier = known[scan_id] = item, derive(self, item, *given)
            found[scan_id] = earlier[1]
        return found

    def kept(
        self,
        derive: Callable[["Plan", str], Derived],
        subject: str,
        *,
        basis: object,
        holds: Callable[[Derived], bool] = lambda _: True,
    ) -> Derived:
        """Takes over what an earlier plan derived, so that a change to one subject costs only that one.

        All that `derive` reads must be in the `basis`, or be checked by `holds`.
        """
        earlier = self._kept.get((derive, subject))
        if earlier is None or earlier[0] != basis or not holds(earlier[1]):
            earlier = self._kept[derive, subject] = basis, derive(self, subject)
        derived: Derived = earlier[1]
        return derived

    def steps(self, stage: Stage) -> dict[str, Step]:
        """Plans the stage, and gives its steps by subject."""
        if stage.name not in self._steps:
            part = self.within(stage.scope)
            self._steps[stage.name] = (
                {job.subject: self.step_for(job) for job in stage.planned_jobs(self)}
                if part is self
                else part.steps(stage)
            )
        return self._steps[stage.name]

    def still_stand(self, steps: Iterable[Step]) -> bool:
        """Whether an earlier plan's steps have got no further, and have lost nothing."""
        results, jobs = self.snapshot.results, self.snapshot.jobs
        return all(
            step.result is results.get(step.job.key) and step.record is jobs.get(step.job.key)
            for step in steps
            if step.job
        )

    def result(self, stage: Stage, subject: object) -> Result | None:
        step = self.steps(stage).get(str(subject))
        return step.result if step else None

    def folder(self, result: Result, scrutiny: Scrutiny = "sizes") -> Path:
        folder = self.snapshot.study.results / result.key
        if damage := damage_to(folder, scrutiny):
            raise InputError(f"{damage}. Check the study (`pomescope check`) to have it computed again.")
        return folder

    def counts(self, stage: Stage) -> Counter[str]:
        """Steps by state. One that is not done yet, and has an outdated result, counts as "stale"."""
        return self.within(stage.scope).once(Plan._counts, stage).copy()

    def _counts(self, stage: Stage) -> Counter[str]:
        return Counter(
            "stale"
            if step.state in ("to do", "waiting") and (stage.name, step.subject) in self._once_computed
            else step.state
            for step in self.steps(stage).values()
            if not (step.result and step.job and step.job.work.is_preparation)
        )

    def unfinished(self, stage: Stage) -> tuple[Step, ...]:
        """The steps that are neither current nor skipped."""
        return self.within(stage.scope).once(Plan._unfinished, stage)

    def _unfinished(self, stage: Stage) -> tuple[Step, ...]:
        return tuple(step for step in self.steps(stage).values() if step.state not in ("current", "skipped"))

    def stale_count(self, stage: Stage) -> int:
        """Counts the outdated results, also those whose new job is under way or has failed."""
        part = self.within(stage.scope)
        return sum((stage.name, step.subject) in part._once_computed for step in self.unfinished(stage))

    def step_for(self, planned: PlannedJob | Step) -> Step:
        """Also lets a stage see how far its own earlier jobs are, while it plans the later ones."""
        if isinstance(planned, Step):
            return planned
        if isinstance(planned, Waiting):
            return Step(planned.subject, planned.title, "waiting")
        if isinstance(planned, Skipped):
            return Step(planned.subject, planned.title, "skipped", reason=planned.reason)
        record = self.snapshot.jobs.get(planned.key)
        if result := self.snapshot.results.get(planned.key):
            return Step(planned.subject, planned.title, "current", planned, record, result)
        if record is None or record.state == "done" or record.try_again:
            return Step(planned.subject, planned.title, "to do", planned, record)
        return Step(planned.subject, planned.title, record.state, planned, record, reason=record.error)

    @cached_property
    def _once_computed(self) -> set[tuple[str, str]]:
        return {(result.stage, result.subject) for result in self.snapshot.results.values()}


def held_up(subject: str, inputs: Iterable[Step], title: str | None = None) -> Waiting | Skipped | None:
    """What stands in for a job that needs every one of those steps, until all are current."""
    lacking = [step for step in inputs if step.result is None]
    if lost := next((step for step in lacking if not step.pending), None):
        return Skipped(subject, title or subject, f"It needs {lost.title}, which is {lost.state}.")
    return Waiting(subject, title or subject) if lacking else None
