"""What people ask of the queue, from the command line or a page: run, cancel, retry."""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from core.errors import InputError
from db import queue
from db.queue import ACTIVE, JobRecord, QueuedJob, RequestedStep
from db.records import Connection
from db.result_folders import discard
from db.snapshot import read_snapshot
from db.study import StudyStore
from jobs.actions.action import Action
from jobs.actions.catalogue import ACTIONS
from jobs.planning.plan import Plan, Stage, Step
from jobs.planning.work import Job
from jobs.queue.attempt import latest_attempt
from jobs.queue.executors.slurm import cancel_on_cluster
from jobs.stages.catalogue import STAGES, stages_for


@dataclass(frozen=True)
class Requested:
    under_way: int
    """Jobs that are queued or running."""
    plan: Plan
    """From just before they were queued."""


def request_stages(study: StudyStore, names: Collection[str]) -> Requested:
    """Asks for stages to be brought up to date, failed jobs included."""
    stages = stages_for(names)
    wanted = [stage.name for stage in stages]
    for stage in stages:
        stage.on_request(study)
    with study.writing() as db:
        queue.add_requests(db, wanted)
        queue.allow_another_try(db, wanted)
        plan = advance(study, db)
        return Requested(sum(job.stage in wanted for job in queue.read_active_jobs(db)), plan)


def request_steps(study: StudyStore, db: Connection, stage: Stage, subjects: Collection[str]) -> None:
    """Asks for just those steps, ahead of any other work, even if they failed before.

    All that they need must be current, or among them.
    """
    steps = {RequestedStep(stage.name, subject) for subject in subjects}
    queue.save_requested_steps(db, queue.read_requested_steps(db) | steps)
    ended = (job for job in queue.read_jobs(db) if job.state in ("failed", "cancelled"))
    again = [job for job in ended if RequestedStep(job.stage, job.subject) in steps]
    queue.update_jobs(db, [replace(job, try_again=True) for job in again])
    advance(study, db)


def advance(study: StudyStore, db: Connection) -> Plan:
    """Queues what has become possible in the requested stages, and ends requests with no work left."""
    plan = Plan(read_snapshot(study, db))
    stages = stages_for(plan.snapshot.requests) if plan.snapshot.requests else []
    superseded = [job for job in plan.snapshot.jobs.values() if _is_superseded(job, plan)]
    reason = "Its inputs changed before it finished."
    queue.update_jobs(
        db, [replace(job, state="cancelled", error=reason, try_again=True) for job in superseded]
    )
    for stage in stages:
        stage.on_queueing(plan, db)
    asked = _unfinished_steps(plan)
    queue.save_requested_steps(db, asked)
    wanted = [(each.stage, step) for each, step in asked.items()]
    wanted += [(stage.name, step) for stage in stages for step in plan.steps(stage).values()]
    ready = {
        step.job.key: _queued(name, step.job) for name, step in wanted if step.job and step.state == "to do"
    }
    queue.enqueue(db, ready.values())
    busy = {job.stage for job in queue.read_active_jobs(db)}
    queue.drop_requests(db, [stage.name for stage in stages if not busy & stage.with_needs])
    return plan


def queue_action(study: StudyStore, action: Action[Any, Any]) -> int:
    """Queues it once, and returns the job's number."""
    with study.writing() as db:
        return queue.enqueue(db, [_queued(action.name, Job(uuid.uuid4().hex, action.title, action))])[0]


def cancel_jobs(study: StudyStore, job_ids: Collection[int] | None) -> list[JobRecord]:
    """None cancels everything, and withdraws the requests too."""
    with study.writing() as db:
        if job_ids is None:
            jobs = queue.read_active_jobs(db)
            queue.drop_requests(db, STAGES)
            queue.save_requested_steps(db, ())
        else:
            jobs = _jobs_in(db, job_ids, ACTIVE, "cancelled")
        queue.update_jobs(db, [replace(job, state="cancelled", error=None) for job in jobs])
    # A cluster's jobs run on without a dispatcher, so they are not left for one to stop.
    cancel_on_cluster([attempt for job in jobs if (attempt := latest_attempt(study, job.key))])
    return jobs


def retry_jobs(study: StudyStore, job_ids: Collection[int] | None) -> list[JobRecord]:
    """None retries every failed job that is still wanted."""
    with study.writing() as db:
        plan = Plan(read_snapshot(study, db))
        if job_ids is None:
            jobs = [job for job in plan.snapshot.jobs.values() if job.state == "failed"]
        else:
            jobs = _jobs_in(db, job_ids, ("failed", "cancelled"), "retried")
        actions = [job for job in jobs if job.stage in ACTIONS]
        # Planned jobs are specified afresh, as their raw files may have moved since they failed.
        planned = {job: anew for job in jobs if job.stage in STAGES and (anew := _wanted_job(job, plan))}
        if job_ids is not None and (outdated := [job for job in jobs if job not in [*actions, *planned]]):
            raise InputError(f"The inputs of job {outdated[0].job_id} have changed. Use `pomescope run`.")
        for job in actions:
            discard(study.results / job.key)  # What it found last time is what the user has since mended.
        queue.update_jobs(db, [replace(job, state="queued", error=None, seconds=None) for job in actions])
        queue.enqueue(db, [_queued(job.stage, anew) for job, anew in planned.items()])
    return [*actions, *planned]


def _find_job(db: Connection, job_id: int) -> JobRecord:
    if job := queue.read_job(db, job_id):
        return job
    raise no_such_job(job_id)


def no_such_job(job_id: int) -> InputError:
    return InputError(f"There is no job {job_id}. `pomescope jobs list` shows their numbers.")


def _jobs_in(db: Connection, job_ids: Iterable[int], states: Collection[str], action: str) -> list[JobRecord]:
    jobs = [_find_job(db, job_id) for job_id in dict.fromkeys(job_ids)]
    if others := [job for job in jobs if job.state not in states]:
        allowed = f"Only {' or '.join(states)} jobs can be {action}."
        raise InputError(*(f"Job {job.job_id} is {job.state}. {allowed}" for job in others))
    return jobs


def _unfinished_steps(plan: Plan) -> dict[RequestedStep, Step]:
    """Of those that were asked for one by one. One that waits does so only while another can still run."""
    steps = {
        each: step
        for each in plan.snapshot.requested_steps
        if (step := plan.steps(STAGES[each.stage]).get(each.subject))
        and step.state in ("to do", "waiting", *ACTIVE)
    }
    return steps if any(step.job for step in steps.values()) else {}


def _queued(stage: str, job: Job) -> QueuedJob:
    kind, work = type(job.work).__name__, job.work.model_dump_json()
    return QueuedJob(0, job.key, stage, job.subject, job.title, kind=kind, work=work)


def _wanted_job(record: JobRecord, plan: Plan) -> Job | None:
    step = plan.steps(STAGES[record.stage]).get(record.subject)
    return step.job if step and step.job and step.job.key == record.key else None


def _is_superseded(record: JobRecord, plan: Plan) -> bool:
    if record.state not in ACTIVE or record.stage not in STAGES:
        return False
    step = plan.steps(STAGES[record.stage]).get(record.subject)
    # A step that waits again may well come back to the same job, so hours of training are not thrown away.
    return not (step and step.state == "waiting") and _wanted_job(record, plan) is None
