"""Masks and features of the thermal images, a batch at a time, and then the graders and their report."""

from collections.abc import Iterator

from db.results import Result
from db.thermal import ThermalImage
from jobs.planning.plan import Plan, Stage, Step
from jobs.planning.scopes import thermal_trial
from jobs.planning.work import PlannedJob
from jobs.stages.thermal_analysis import Analyse, analysis_jobs, batch_of
from jobs.stages.thermal_graders import TrainGraders, graders_job
from jobs.stages.thermal_masks import review_flags


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    if jobs := analysis_jobs(plan):
        yield from jobs
        yield graders_job(plan, jobs)


def flags_of(plan: Plan, step: Step) -> list[str]:
    """A review clears a doubt at once, so doubts are counted here rather than stored with the results."""
    return step.flags + review_flags(plan, step.subject)


STAGE = Stage("thermal", (Analyse, TrainGraders), planned_jobs, scope=thermal_trial, flags=flags_of)


def analysis_of(plan: Plan, image: ThermalImage) -> Result | None:
    return plan.result(STAGE, batch_of(image))
