"""Masks and features of the thermal images, a batch at a time, and then the graders and their report."""

from collections.abc import Iterator

from db.results import Result
from db.thermal import ThermalImage
from jobs.planning.plan import Plan, Stage
from jobs.planning.work import PlannedJob
from jobs.stages.thermal_analysis import Analyse, analysis_jobs, batch_of
from jobs.stages.thermal_graders import TrainGraders, graders_job


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    if jobs := analysis_jobs(plan.snapshot):
        yield from jobs
        yield graders_job(plan, jobs)


STAGE = Stage("thermal", (Analyse, TrainGraders), planned_jobs)


def analysis_of(plan: Plan, image: ThermalImage) -> Result | None:
    return plan.result(STAGE, batch_of(image))
