"""Numbers taken of an apple on a day, such as its weight or firmness."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from core.name_order import natural_order
from db.changes import change, record_changes
from db.records import Connection, select, upsert
from db.rows import RowChange, name_of, write_rows

ObservationKey = tuple[str, datetime.date, str]
"""The apple, the day and the name."""


@dataclass(frozen=True)
class Observation:
    """There is one for each apple, day and name, and a name has one unit, which may be ""."""

    apple_id: str
    date: datetime.date
    name: str
    value: float
    """The mean of the day's readings, so that replicates never count as more fruit."""
    unit: str = ""
    readings: int = 1


@dataclass(frozen=True)
class StoredObservation:
    apple_id: str
    date: datetime.date
    name: str
    readings: list[float]
    unit: str
    source: str
    """The sheet that first brought it."""
    removed: bool = False
    """A person took it out. It is kept so that importing the same readings again leaves it out."""

    @property
    def key(self) -> ObservationKey:
        return self.apple_id, self.date, self.name

    @property
    def in_words(self) -> str:
        return f"{', '.join(f'{reading:.15g}' for reading in self.readings)} {self.unit}".strip()


def read_stored_observations(db: Connection) -> dict[ObservationKey, StoredObservation]:
    return {each.key: each for each in select(db, StoredObservation, "observations ORDER BY date, name")}


def read_observations(db: Connection) -> list[Observation]:
    """By apple, in the order people count in, and then by date."""
    standing = [each for each in read_stored_observations(db).values() if not each.removed]
    order = {apple_id: natural_order(apple_id) for apple_id in {each.apple_id for each in standing}}
    return [
        Observation(*each.key, fmean(each.readings), each.unit, len(each.readings))
        for each in sorted(standing, key=lambda each: order[each.apple_id])
    ]


def save_observations(db: Connection, observations: list[StoredObservation], *, source: str) -> None:
    """Adds or replaces observations, and records each."""
    stored = read_stored_observations(db)
    upsert(db, "observations", observations)
    _record(db, ((each.key, stored.get(each.key), each) for each in observations), source)


def delete_observations(db: Connection, observations: list[StoredObservation], *, source: str) -> None:
    """Unlike those that are marked as removed, these come back with the next sheet that has them."""
    keys = [{"apple_id": each.apple_id, "date": str(each.date), "name": each.name} for each in observations]
    write_rows(db, [RowChange(name_of("observations", key), key, None) for key in keys])
    _record(db, ((each.key, each, None) for each in observations), source)


def give_way(db: Connection, apple_id: str, into: str) -> None:
    """Readies two apples for a merge. Where both have an observation, that of `into` stands."""
    query = """
        DELETE FROM observations AS own USING observations AS other
        WHERE (own.date, own.name) = (other.date, other.name) AND own.apple_id = ? AND other.apple_id = ?
    """
    db.execute(f"{query} AND own.removed", [into, apple_id])
    db.execute(query, [apple_id, into])


def _record(
    db: Connection,
    changed: Iterable[tuple[ObservationKey, StoredObservation | None, StoredObservation | None]],
    source: str,
) -> None:
    entries = []
    for (apple_id, day, name), *both in changed:
        old, new = (each.in_words if each and not each.removed else None for each in both)
        if old != new:
            entries.append(change(apple_id, f"{name} on {day}", old, new, source))
    record_changes(db, entries)
