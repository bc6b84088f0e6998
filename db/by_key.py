"""A study's jobs or results, looked up by key."""

from collections.abc import Iterable
from typing import TypeVar

from db.queue import JobRecord, read_jobs
from db.records import Connection, unless_unchanged
from db.results import Result

Staged = TypeVar("Staged", JobRecord, Result)


class ByKey(dict[str, Staged]):
    """Snapshots share one for as long as its records stay the same, so nobody may change it."""

    def __init__(self, records: Iterable[Staged]) -> None:
        super().__init__()
        for record in records:
            self[record.key] = record
        self._parts: dict[tuple[str, ...], ByKey[Staged]] = {}

    def of_stages(self, *stages: str) -> "ByKey[Staged]":
        if stages not in self._parts:
            self._parts[stages] = ByKey(record for record in self.values() if record.stage in stages)
        return self._parts[stages]

    def among(self, keys: set[str]) -> "ByKey[Staged]":
        return self if keys.issuperset(self) else ByKey(self[key] for key in self if key in keys)


def jobs_by_key(db: Connection) -> ByKey[JobRecord]:
    """In the order of their numbers."""
    return unless_unchanged(db, read_jobs, ByKey[JobRecord], "(SELECT * EXCLUDE work FROM jobs)")
