"""The durable queue: jobs, and the stages and single steps that have been asked for."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from db.records import Connection, next_id, select, upsert

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE: tuple[JobState, ...] = ("queued", "running")


@dataclass(frozen=True)
class JobRecord:
    """One row per result key, however often the job is tried."""

    job_id: int
    key: str
    stage: str
    subject: str
    title: str
    state: JobState = "queued"
    attempts: int = 0
    seconds: float | None = None
    error: str | None = None
    try_again: bool = False
    """A failed or cancelled job that a later `run` queues again once its inputs are ready."""
    updated_at: datetime = field(default_factory=datetime.now)


@dataclass(frozen=True, kw_only=True)
class QueuedJob(JobRecord):
    """A job with all that a worker needs, which is too much to load for every page."""

    kind: str
    work: str


@dataclass(frozen=True)
class RequestedStep:
    """One that somebody is waiting for. It goes first, and the rest of its stage is not queued for it."""

    stage: str
    subject: str


def read_jobs(db: Connection) -> list[JobRecord]:
    return select(db, JobRecord, "jobs ORDER BY job_id")


def read_job(db: Connection, job_id: int) -> JobRecord | None:
    return next(iter(select(db, JobRecord, "jobs WHERE job_id::VARCHAR = ?", [str(job_id)])), None)


def read_active_jobs(db: Connection) -> list[JobRecord]:
    return select(db, JobRecord, "jobs WHERE state IN ? ORDER BY job_id", [list(ACTIVE)])


def read_work(db: Connection, job_ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """Each job's kind and its specification as JSON."""
    query = "SELECT job_id, kind, work FROM jobs WHERE job_id IN (SELECT unnest(?))"
    return {row[0]: row[1:] for row in db.execute(query, [list(job_ids)]).fetchall()} if job_ids else {}


def enqueue(db: Connection, jobs: Iterable[QueuedJob]) -> list[int]:
    """Numbers new jobs. One whose key is known keeps its number and its count of attempts."""
    known = {row[0]: row[1:] for row in db.execute("SELECT key, job_id, attempts FROM jobs").fetchall()}
    free_id = next_id(db, "jobs", "job_id")
    numbered = []
    for job in jobs:
        job_id, attempts = known.get(job.key, (free_id, 0))
        free_id = max(free_id, job_id + 1)
        numbered.append(replace(job, job_id=job_id, attempts=attempts))
    upsert(db, "jobs", numbered)
    return [job.job_id for job in numbered]


def update_jobs(db: Connection, jobs: Collection[JobRecord]) -> None:
    work = read_work(db, [job.job_id for job in jobs])
    now: dict[str, Any] = {"updated_at": datetime.now()}
    rows = [QueuedJob(**vars(job) | now, kind=work[job.job_id][0], work=work[job.job_id][1]) for job in jobs]
    upsert(db, "jobs", rows)


def delete_jobs(db: Connection, keys: list[str]) -> None:
    db.execute("DELETE FROM jobs WHERE key IN (SELECT unnest(?::VARCHAR[]))", [keys])


def forget_active_work(db: Connection) -> None:
    db.execute("DELETE FROM requests")
    db.execute("DELETE FROM requested_steps")
    db.execute("DELETE FROM jobs WHERE state IN ?", [list(ACTIVE)])


def read_requests(db: Connection) -> set[str]:
    return {stage for (stage,) in db.execute("SELECT stage FROM requests").fetchall()}


def add_requests(db: Connection, stages: Collection[str]) -> None:
    db.execute("INSERT OR IGNORE INTO requests SELECT unnest(?::VARCHAR[])", [list(stages)])


def read_requested_steps(db: Connection) -> set[RequestedStep]:
    return set(select(db, RequestedStep, "requested_steps"))


def save_requested_steps(db: Connection, steps: Collection[RequestedStep]) -> None:
    """In place of those that were stored."""
    if set(steps) != read_requested_steps(db):
        db.execute("DELETE FROM requested_steps")
        upsert(db, "requested_steps", steps)


def allow_another_try(db: Connection, stages: Collection[str]) -> None:
    db.execute(
        "UPDATE jobs SET try_again = true WHERE state IN ('failed', 'cancelled') AND stage IN ?::VARCHAR[]",
        [list(stages)],
    )


def drop_requests(db: Connection, stages: Collection[str]) -> None:
    db.execute("DELETE FROM requests WHERE stage IN ?::VARCHAR[]", [list(stages)])
    db.execute("UPDATE jobs SET try_again = false WHERE try_again AND stage IN ?::VARCHAR[]", [list(stages)])
