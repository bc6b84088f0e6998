"""Who dispatches: one process per study, decided by a lock. The others stand by and take over."""

import atexit
import logging
import threading
from collections.abc import Collection
from functools import cache

from filelock import FileLock, Timeout

from core.errors import MENDABLE, problems_of
from db import queue
from db.study import StudyStore
from jobs.queue.dispatcher import Dispatcher

STANDBY_SECONDS = 0.3
RECOVERY_SECONDS = 5


def has_dispatcher(study: StudyStore) -> bool:
    try:
        with _lock(study):
            return False
    except Timeout:
        return True


def serve(study: StudyStore, stop: threading.Event) -> None:
    """Dispatches until stopped. A full disk or a typo in the settings is waited out."""
    while not stop.is_set():
        try:
            with _lock(study):
                Dispatcher(study).run(stop)
        except Timeout:
            stop.wait(STANDBY_SECONDS)
        except MENDABLE as error:
            logging.getLogger(__name__).error("Jobs are paused: %s", " ".join(problems_of(error)))
            stop.wait(RECOVERY_SECONDS)
        except Exception:
            logging.getLogger(__name__).exception("Jobs are paused by an unexpected error.")
            stop.wait(RECOVERY_SECONDS)


@cache
def serve_in_background(study: StudyStore) -> None:
    """Dispatches for the life of this process. A read-only study has nothing to run."""
    if study.read_only:
        return
    stop = threading.Event()
    thread = threading.Thread(target=serve, args=(study, stop), daemon=True)
    thread.start()
    atexit.register(thread.join)
    atexit.register(stop.set)


def run_until_done(
    study: StudyStore, stages: Collection[str], stop: threading.Event, *, asked_only: bool = False
) -> None:
    """Returns when those stages have nothing left to run, dispatching them if nobody else does.

    With `asked_only`, just their steps that were asked for one by one count.
    """
    while not stop.is_set():
        try:
            with _lock(study):
                Dispatcher(study, stages, asked_only=asked_only).run(stop, until_idle=True)
            return
        except Timeout:
            with study.reading() as db:
                busy = {step.stage for step in queue.read_requested_steps(db)}
                if not asked_only:
                    busy |= queue.read_requests(db) | {job.stage for job in queue.read_active_jobs(db)}
            if busy.isdisjoint(stages):
                return
            stop.wait(STANDBY_SECONDS)


def _lock(study: StudyStore) -> FileLock:
    return FileLock(study.folder / "dispatcher.lock", blocking=False)
