"""Looking at a study's jobs, and stepping in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from core.errors import InputError
from db.by_key import jobs_by_key
from db.queue import ACTIVE, JobRecord, JobState
from db.study import StudyStore
from jobs.actions.catalogue import ACTIONS
from jobs.planning.work import Found
from jobs.queue.attempt import current_headway, full_log
from jobs.queue.control import cancel_jobs, no_such_job, queue_action, retry_jobs
from pomescope.arguments import as_date, checked, options_explained
from pomescope.study.running import Running

ActionName = Literal[
    "import scans", "import trays", "import thermal", "calibrate", "grade", "check", "estimate"
]


@dataclass(frozen=True)
class JobStatus:
    """One job. While it runs, `fraction` and `step` say how far it is."""

    job_id: int
    stage: str
    state: JobState
    attempts: int
    seconds: float | None
    title: str
    error: str | None
    fraction: float = 0.0
    step: str = ""
    stuck: bool = False
    """It will get no further until somebody does what `step` says."""

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


class Queueing(Running):
    def list_jobs(self, *, active: bool = False) -> list[JobStatus]:
        """Returns all jobs, or only the `active` ones, as they are now.

        `table("jobs")` is a table of them.
        """
        records = [job for job in self._job_records() if job.state in ACTIVE or not active]
        return [
            JobStatus(
                *(job.job_id, job.stage, job.state, job.attempts, job.seconds, job.title, job.error),
                **vars(current_headway(self._store, job)) if job.state == "running" else {},
            )
            for job in records
        ]

    @checked
    def job_log(self, job: int) -> str:
        """Returns the log of the `job` with that number."""
        return full_log(self._store, _numbered(self._job_records(), job))

    def _job_records(self) -> list[JobRecord]:
        """Without a plan, so that the queue can be seen while the settings are broken."""
        return _jobs_at(self._store, self._revision())

    @checked
    def cancel_jobs(self, *jobs: int, all: bool = False) -> int:
        """Cancels the `jobs` with those numbers, or `all`, stopping those that run. Returns how many."""
        if bool(jobs) == all:
            raise InputError("Give either the numbers of the jobs to cancel, or --all.")
        return len(cancel_jobs(self._store, jobs or None))

    @checked
    def retry_jobs(self, *jobs: int) -> int:
        """Queues the `jobs` with those numbers again, or else all that failed. Returns how many."""
        if count := len(retry_jobs(self._store, jobs or None)):
            self._say_if_nobody_works()
        return count

    def start(self, action: ActionName, /, **options: Any) -> int:
        """Queues an `action` for a worker, instead of waiting for it, and returns the job's number.

        The `options` are those of the method of that name. `outcome` then gives what that would return.
        """
        if action not in ACTIONS:
            raise InputError(f"There is no action called {action!r}. They are {', '.join(ACTIONS)}.")
        if options.get("date"):
            options["date"] = as_date(options["date"])
        with options_explained(action):
            return queue_action(self._store, ACTIONS[action].of(self._plan, **options))

    def outcome(self, job: int, kind: type[Found]) -> Found | None:
        """Returns what the action with the `job` number gave, as a `kind` such as `ImportReport`.

        None means that it has not ended. If it failed, that raises `InputError`.
        """
        snapshot = self._snapshot
        record = _numbered(snapshot.jobs.values(), job)
        if record.state in ("failed", "cancelled"):
            raise InputError(*(record.error or "It was cancelled.").splitlines())
        result = snapshot.results.get(record.key)
        if result is None and record.state == "done":
            raise InputError(f"What job {job} gave has been deleted. Ask for it again.")
        return result.summary_as(kind) if result else None


@lru_cache(maxsize=2)
def _jobs_at(store: StudyStore, revision: object) -> list[JobRecord]:
    with store.reading() as db:
        return list(jobs_by_key(db).values())


def _numbered(records: Iterable[JobRecord], job: int) -> JobRecord:
    if record := next((record for record in records if record.job_id == job), None):
        return record
    raise no_such_job(job)
