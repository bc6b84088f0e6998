"""The record of every change to what people typed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from db.records import Connection, insert, select

Interface = Literal["dashboard", "command line", "Python"]
"""Where a person typed a change, as against a file that brought it."""


@dataclass(frozen=True)
class Change:
    changed_at: datetime
    apple_id: str | None
    field: str
    old_value: str | None
    new_value: str | None
    source: str
    """A file's name, or an `Interface`."""


def change(apple_id: str | None, field: str, old: object, new: object, source: str) -> Change:
    old_value, new_value = (None if value is None else str(value) for value in (old, new))
    return Change(datetime.now().replace(microsecond=0), apple_id, field, old_value, new_value, source)


def record_changes(db: Connection, changes: list[Change]) -> None:
    insert(db, "changes", changes)


def read_changes(db: Connection, apple_id: str | None = None) -> list[Change]:
    """Oldest first, for one apple or for the whole study."""
    return select(db, Change, "changes WHERE $1 IS NULL OR apple_id = $1 ORDER BY rowid", [apple_id])


def corrections(db: Connection) -> dict[tuple[str | None, str], Change]:
    """By apple and field: the change with which somebody typed over what a file had said."""
    typed: dict[tuple[str | None, str], Change] = {}
    for entry in read_changes(db):
        if entry.source in get_args(Interface):
            typed.setdefault((entry.apple_id, entry.field), entry)
        else:
            typed.pop((entry.apple_id, entry.field), None)
    return typed
