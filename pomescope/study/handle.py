"""What every group of a study's methods rests on: its folder, its plan, and who is asking."""

import copy
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Self

from core.device import computing_on
from core.progress import Progress, no_progress
from db.changes import Interface
from db.history import recorded
from db.queue import ACTIVE
from db.records import Connection
from db.scores import store_own_scores
from db.settings import read_settings
from db.snapshot import Snapshot, take_snapshot
from db.sources import remember_sources
from db.study import StudyStore
from jobs.actions.action import Action, Recorded
from jobs.actions.importing.sources import source_at
from jobs.planning.plan import Plan
from jobs.planning.scopes import whole_study
from jobs.planning.work import Found
from pomescope.terminal import message

COARSE_TIME_STEP_NS, FINE_TIME_STEP_NS = 2 * 10**9, 50 * 10**6
"""A second change within one step of a file's time may not show. Some file systems keep whole seconds, or
every other. The rest follow a clock that ticks at least every 16 ms."""


class Handle:
    def __init__(self, store: StudyStore, *, quiet: bool = False) -> None:
        self._store, self._quiet = store, quiet
        self._interface: Interface = "Python"
        self._frozen_plan: Plan | None = None

    @property
    def folder(self) -> Path:
        """Where the study lies."""
        return self._store.folder

    @property
    def read_only(self) -> bool:
        """Whether the study cannot be changed here. It then stays as it was when it was opened."""
        return self._store.read_only

    def used_from(self, interface: Interface) -> Self:
        """Returns the same study, with changes recorded as made in that interface."""
        study = copy.copy(self)
        study._interface = interface
        return study

    def frozen(self) -> Self:
        """Returns the study as it is now, which goes on answering from this moment while jobs run.

        Use it where several tables or figures must agree. What you change through it is stored as usual.
        """
        study = copy.copy(self)
        study._frozen_plan = self._current_plan()
        return study

    def has_changed(self) -> bool:
        """Returns whether the study has changed since it was `frozen`.

        What jobs that were under way at that moment have added does not count.
        """
        then, now = self._snapshot, self._current_plan().snapshot
        was_busy = then.requests or any(job.state in ACTIVE for job in then.jobs.values())
        has_other_records = then.apart_from_queue != now.apart_from_queue
        return has_other_records or (not was_busy and then.results.keys() != now.results.keys())

    @property
    def _plan(self) -> Plan:
        return self._frozen_plan or self._current_plan()

    @property
    def _snapshot(self) -> Snapshot:
        return self._plan.snapshot

    def _current_plan(self) -> Plan:
        return _plan_at(self._store, self._revision())

    def _revision(self) -> object:
        """Stays the same for as long as what was read of the study can be used again."""
        revision = self._store.revision()
        changed_ns = max(changed_ns for changed_ns, _ in revision)
        step_ns = FINE_TIME_STEP_NS if changed_ns % 10**9 else COARSE_TIME_STEP_NS
        return object() if time.time_ns() - changed_ns < step_ns else revision

    @contextmanager
    def _changing(self, action: str, *, scores: bool = False) -> Iterator[Connection]:
        """One transaction, recorded as one change that can be undone. Say if it reads or writes `scores`."""
        with self._store.writing() as db:
            if scores:
                store_own_scores(db, read_settings(self._store.settings_file).all_outcomes())
            with recorded(db, action, self._interface):
                yield db

    def _carry_out(self, action: Action[Found, Recorded]) -> Recorded:
        self._store.require_writable()
        with self._progress() as progress:
            found = self._performed(action, progress)
        with self._store.writing() as db:
            return action.record(db, found)

    def _performed(self, action: Action[Found, Recorded], progress: Progress) -> Found:
        """Does an action's slow half in this process, on the study's device."""
        chosen = read_settings(self._store.settings_file).compute.device
        with computing_on(action.demand().device(chosen), self._tell):
            return action.perform(self._store, progress)

    def _protect(self, *files: Path) -> None:
        """Keeps exports away from files that have been imported."""
        sources = [source_at(file, uploaded=self._interface == "dashboard") for file in files]
        with self._store.writing() as db:
            remember_sources(db, sources)

    def _progress(self) -> AbstractContextManager[Progress]:
        from pomescope.progress import progress_bar

        return nullcontext(no_progress) if self._quiet else progress_bar()

    def _tell(self, *notes: object) -> None:
        if not self._quiet:
            message(*filter(None, notes))

    def __repr__(self) -> str:
        return f"pomescope.open({str(self.folder)!r})"


@lru_cache(maxsize=2)
def _plan_at(store: StudyStore, revision: object) -> Plan:
    return Plan(take_snapshot(store)).within(whole_study)
