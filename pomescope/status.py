"""A study's state in words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from core.errors import InputError
from core.wording import listed
from db.queue import ACTIVE
from db.snapshot import Snapshot
from jobs.planning.plan import Plan, Stage, Step
from jobs.stages.catalogue import STAGES
from pomescope.needs import Needs, needs_of
from pomescope.terminal import aligned

SIMULATED_NOTICE = "This study holds simulated data. Its results say nothing about real apples."
SIMULATED_MODEL_NOTICE = "The model learned from simulated data, so its grades say nothing about real apples."
Kind = Literal["failed", "cancelled", "flagged", "skipped"]


@dataclass(frozen=True)
class Note:
    """Steps of one stage that failed, were cancelled, are flagged or are skipped for the same reason."""

    kind: Kind
    stage: str
    titles: list[str]
    reason: str

    def __str__(self) -> str:
        return (
            f"{self.kind.capitalize()} in {self.stage} ({listed(self.titles, separator='; ')}): {self.reason}"
        )


@dataclass(frozen=True)
class NextStep:
    advice: str
    command: str
    action: Literal["import", "run", "wait", "mend", "look"]


class Status:
    """What a study holds, and how far some of its stages are.

    Printed, it reads as `pomescope status` does.
    """

    def __init__(self, plan: Plan, stages: Sequence[Stage]) -> None:
        self._plan, self._stages = plan, stages

    @property
    def holdings(self) -> dict[str, int]:
        """How many apples, scans and thermal images there are."""
        snapshot = self._plan.snapshot
        apples = snapshot.apples.values()
        return {
            "apples": len(apples),
            "scored": sum(bool(apple.ratings) for apple in apples),
            "excluded": sum(apple.excluded for apple in apples),
            "scans": len(snapshot.scans),
            "thermal images": len(snapshot.thermal_images),
        }

    @property
    def stages(self) -> list[str]:
        """The names of the stages that it covers."""
        return [stage.name for stage in self._stages]

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """For each stage that has anything to do with this study: its steps by state, commonest first."""
        plan = self._plan
        return {
            stage.name: dict(plan.counts(stage).most_common()) for stage in self._stages if plan.steps(stage)
        }

    @property
    def states(self) -> dict[str, str]:
        """The same in words, such as "12 current, 3 stale"."""
        return {
            stage: ", ".join(f"{count} {state}" for state, count in counts.items())
            for stage, counts in self.counts.items()
        }

    @property
    def stale(self) -> dict[str, int]:
        """By stage: the results that are outdated and not yet replaced."""
        return {stage.name: count for stage in self._stages if (count := self._plan.stale_count(stage))}

    @property
    def to_do(self) -> list[tuple[str, str, str]]:
        """The stage, title and state of every step that is neither current nor skipped."""
        return [
            (stage, step.title, "after earlier jobs" if step.state == "waiting" else step.state)
            for stage, step in self._unfinished
        ]

    @property
    def under_way(self) -> int:
        """How many jobs of these stages are queued or running."""
        stages = set(self.stages)
        return sum(job.state in ACTIVE and job.stage in stages for job in self._plan.snapshot.jobs.values())

    @property
    def failures(self) -> list[Note]:
        """The notes on what failed or was cancelled."""
        if not any(step.state in ("failed", "cancelled") for _, step in self._unfinished):
            return []  # Without gathering the flags, which takes longer.
        return [note for note in self.notes if note.kind in ("failed", "cancelled")]

    @cached_property
    def notes(self) -> list[Note]:
        """All that failed, was cancelled, is flagged or is skipped."""
        kept = (self._plan.within(stage.scope).once(_notes_on, stage) for stage in self._stages)
        return [replace(note, titles=list(note.titles)) for notes in kept for note in notes]

    @property
    def score_flags(self) -> list[str]:
        """Why some stored scores do not count, as after a change of their scale."""
        return list(self._plan.snapshot.score_flags)

    @cached_property
    def needs(self) -> Needs | None:
        """The time and disk that the CT work of these stages still needs, if there is any."""
        return needs_of(self._plan, self.stages)

    @property
    def next_step(self) -> NextStep:
        """What to do next."""
        states = {step.state for _, step in self._unfinished}
        if any(job.state in ACTIVE for job in self._plan.snapshot.jobs.values()):
            return NextStep("follow the jobs that are under way", "run", "wait")
        if not any(map(self._plan.steps, self._stages)):
            return NextStep("import scans or thermal images", "import scans PATH", "import")
        if states & {"to do", "cancelled"}:
            return NextStep("bring the results up to date", "run", "run")
        if "failed" in states:
            return NextStep("mend what failed, then try it again", "run", "mend")
        return NextStep("everything is up to date; look at the results", "dashboard", "look")

    @property
    def _unfinished(self) -> list[tuple[str, Step]]:
        return [(stage.name, step) for stage in self._stages for step in self._plan.unfinished(stage)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A plan cannot be sent to another process, but the snapshot that it follows from can."""
        return _status_from, (self._plan.snapshot, self.stages)

    def __repr__(self) -> str:
        snapshot, step = self._plan.snapshot, self.next_step
        lines = [f"Study {snapshot.study.folder}"]
        if snapshot.simulated:
            lines.append(SIMULATED_NOTICE)
        lines += aligned([*self.holdings.items(), *self.states.items()])
        lines += self.score_flags
        lines += map(str, filter(None, [*self.notes, self.needs]))
        return "\n".join([*lines, f"Next: {step.advice} (pomescope {step.command})"])


def _notes_on(plan: Plan, stage: Stage) -> list[Note]:
    titles: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    wants_gpu = plan.snapshot.settings.compute.device != "cpu"
    for step in plan.steps(stage).values():
        if step.state in ("failed", "cancelled", "skipped"):
            titles[step.state, step.reason or "Run again to queue it."].append(step.title)
        for flag in (*stage.flags(plan, step), *(step.fallbacks if wants_gpu else ())):
            titles["flagged", flag].append(step.title)
    return [Note(kind, stage.name, named, reason) for (kind, reason), named in titles.items()]


def _status_from(snapshot: Snapshot, stages: list[str]) -> Status:
    return Status(Plan(snapshot), [STAGES[name] for name in stages])


class JobsFailed(InputError):
    """A run has ended, but some of its jobs failed or were cancelled. All other results are there."""

    def __init__(self, status: Status) -> None:
        super().__init__(*map(str, status.failures))
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        return JobsFailed, (self.status,)
