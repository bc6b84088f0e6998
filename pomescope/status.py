"""A study's state in words, for `status`, `run` and the Overview page."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from core.errors import InputError
from db.queue import ACTIVE
from jobs.planning.plan import Plan, Stage
from jobs.stages.catalogue import PLANNED

SIMULATED_NOTICE = "This study holds simulated data. Its results say nothing about real apples."
SIMULATED_MODEL_NOTICE = "The model learned from simulated data, so its grades say nothing about real apples."
NAMED_AT_MOST = 5
LARGE_RUN_GB = 1
Kind = Literal["failed", "cancelled", "flagged", "skipped"]


@dataclass(frozen=True)
class Remark:
    """Steps of one stage that failed, are flagged or are skipped for the same reason."""

    kind: Kind
    stage: str
    titles: list[str]
    reason: str

    def __str__(self) -> str:
        more = len(self.titles) - NAMED_AT_MOST
        named = "; ".join(self.titles[:NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
        return f"{self.kind.capitalize()} in {self.stage} ({named}): {self.reason}"


@dataclass(frozen=True)
class NextStep:
    advice: str
    command: str
    action: Literal["import", "run", "jobs", "look"]


def holdings(plan: Plan) -> dict[str, int]:
    snapshot = plan.snapshot
    apples = snapshot.apples.values()
    return {
        "apples": len(apples),
        "scored": sum(bool(apple.scores) for apple in apples),
        "excluded": sum(apple.excluded for apple in apples),
        "scans": len(snapshot.scans),
        "thermal images": len(snapshot.thermal_images),
    }


def stage_states(plan: Plan, stages: Iterable[Stage]) -> dict[str, str]:
    """Such as "12 current, 3 stale", for the stages that have anything to do with this study."""
    return {
        stage.name: ", ".join(f"{count} {state}" for state, count in plan.counts(stage).most_common())
        for stage in stages
        if plan.steps(stage)
    }


def remarks(plan: Plan, stages: Iterable[Stage]) -> list[Remark]:
    titles: dict[tuple[Kind, str, str], list[str]] = defaultdict(list)
    for stage in stages:
        for step in plan.steps(stage).values():
            if step.state in ("failed", "cancelled", "skipped"):
                titles[step.state, stage.name, step.reason or "Run again to queue it."].append(step.title)
            for flag in stage.flags(plan, step):
                titles["flagged", stage.name, flag].append(step.title)
    return [Remark(kind, stage, named, reason) for (kind, stage, reason), named in titles.items()]


def refuse_stale(plan: Plan) -> None:
    stale = {stage.name: count for stage in PLANNED.values() if (count := plan.stale_count(stage))}
    if stale:
        listed = ", ".join(f"{count} of {name}" for name, count in stale.items())
        raise InputError(f"Some results are stale ({listed}). Run the study first, or add --without-stale.")


def forecasts(plan: Plan, stages: Iterable[Stage]) -> list[str]:
    """What is worth knowing before a large run."""
    steps = [step for stage in stages for step in plan.steps(stage).values() if step.pending]
    disk_gb = sum(step.job.work.demand().disk_gb for step in steps if step.job)
    free_gb = shutil.disk_usage(plan.snapshot.study.folder).free / 1e9
    if disk_gb < min(LARGE_RUN_GB, free_gb):
        return []
    short = " Jobs that find no room stop cleanly, and can be run later." if disk_gb > free_gb else ""
    return [f"The results take up to {disk_gb:.1f} GB, and {free_gb:.1f} GB are free.{short}"]


def next_step(plan: Plan) -> NextStep:
    states = {step.state for stage in PLANNED.values() for step in plan.steps(stage).values()}
    if any(job.state in ACTIVE for job in plan.snapshot.jobs.values()):
        return NextStep("follow the jobs that are under way", "run", "jobs")
    if not states:
        return NextStep("import scans or thermal images", "import scans PATH", "import")
    if states & {"to do", "cancelled"}:
        return NextStep("bring the results up to date", "run", "run")
    if "failed" in states:
        return NextStep("mend what failed, then try it again", "run", "jobs")
    return NextStep("everything is up to date; look at the results", "dashboard", "look")
