"""The record of every value that a change altered, in words that people read."""

from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, get_args

from db.records import Connection, insert, select

Interface = Literal["dashboard", "command line", "Python"]
"""Where a person typed a change, as against a file that brought it."""

OPEN_CHANGE: ContextVar[int | None] = ContextVar("open change", default=None)
"""The number of the change that `db.history.recorded` is recording."""

MERGED = "merged with"

IN_FORCE = """
    SELECT change_id FROM history AS made
    WHERE undoes IS NULL AND (SELECT count(*) FROM history WHERE undoes = made.change_id) % 2 = 0
"""


@dataclass(frozen=True)
class Change:
    changed_at: datetime
    apple_id: str | None
    field: str
    old_value: str | None
    new_value: str | None
    source: str
    """A file's name, or an `Interface`."""
    change_id: int | None = None
    """Shared by all that one command or import changed."""

    @property
    def is_renaming(self) -> bool:
        return self.field == "apple_id" and None not in (self.old_value, self.new_value)


def change(apple_id: str | None, field: str, old: object, new: object, source: str) -> Change:
    old_value, new_value = (None if value is None else str(value) for value in (old, new))
    return Change(datetime.now().replace(microsecond=0), apple_id, field, old_value, new_value, source)


def record_changes(db: Connection, changes: list[Change]) -> None:
    insert(db, "changes", [replace(entry, change_id=OPEN_CHANGE.get()) for entry in changes])


def read_changes(db: Connection, apple_id: str | None = None) -> list[Change]:
    """Oldest first, for one apple or for the whole study."""
    return select(db, Change, "changes WHERE $1 IS NULL OR apple_id = $1 ORDER BY rowid", [apple_id])


def entries_of(db: Connection, change_id: int) -> list[Change]:
    return select(db, Change, "changes WHERE change_id = ? ORDER BY rowid", [change_id])


def is_typed(source: str) -> bool:
    return source in get_args(Interface)


def corrections(db: Connection) -> dict[tuple[str | None, str], Change]:
    """By apple and field: the change with which somebody typed over what a file had said.

    What has been undone counts as never done.
    """
    standing = f"changes WHERE change_id IS NULL OR change_id IN ({IN_FORCE}) ORDER BY rowid"
    typed: dict[tuple[str | None, str], Change] = {}
    for entry in select(db, Change, standing):
        cell = entry.apple_id, entry.field
        if entry.field == MERGED:
            theirs = {field: each for (apple, field), each in typed.items() if apple == entry.new_value}
            typed = {(entry.apple_id, field): each for field, each in theirs.items()} | typed
        elif is_typed(entry.source):
            typed.setdefault(cell, entry)
        else:
            typed.pop(cell, None)
    return typed
