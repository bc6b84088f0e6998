"""Keeping a study safe and in order."""

import os
from contextlib import suppress
from pathlib import Path

from db.backup import back_up
from jobs.actions.check import Check, CheckReport
from jobs.queue.control import request_stages
from jobs.upkeep import Cleared, clear_superseded, relink
from pomescope.arguments import Location, as_path, checked
from pomescope.destinations import check_destination
from pomescope.study.handle import Handle


class Upkeep(Handle):
    def check(self) -> CheckReport:
        """Finds missing, corrupt and stale results and changed raw data, queues repairs, and returns a
        report.
        """
        with self._progress() as progress:
            report = Check.of(self._current_plan()).perform(self._store, progress)
        if report.repair:
            request_stages(self._store, report.repair)
            self._tell(
                "`pomescope run` carries the repair out, unless a worker or the dashboard already does."
            )
        return report

    @checked
    def backup(self, out: Location) -> None:
        """Copies all that cannot be computed again to `out`, a new folder or .zip.

        The copy is itself a study.
        """
        check_destination(self._snapshot, as_path(out))
        back_up(self._store, as_path(out))

    @property
    def raw_folder(self) -> Path | None:
        """The deepest folder that holds all of the raw data, if there is one."""
        with suppress(ValueError):
            return Path(os.path.commonpath(list(self._snapshot.raw_paths)))
        return None

    @checked
    def relink(self, old: Location, new: Location) -> int:
        """Follows raw data that has moved from `old` to `new`, and returns how many paths changed."""
        return relink(self._store, as_path(old), as_path(new), source=self._interface)

    @checked
    def clean(self, *, networks: bool = False, dry_run: bool = False) -> Cleared:
        """Deletes superseded results, and returns what went. A `dry_run` only lists them.

        Trained networks stay, unless superseded `networks` are to go too.
        """
        return clear_superseded(self._store, networks=networks, dry_run=dry_run)
