"""The changes made to a study: one for each command or import, with the rows before and after it."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from db.changes import OPEN_CHANGE
from db.locations import read_home
from db.records import Connection, insert, next_id, select
from db.rows import KEYS, RowChange, differences_in_texts, name_of, read_row_texts


@dataclass(frozen=True)
class Event:
    change_id: int
    changed_at: datetime
    action: str
    source: str
    undoes: int | None
    """The change that it takes back or, every second time, makes again."""
    home: str | None
    """Where the study lay. None for a change of format 1, which kept no rows."""


@dataclass(frozen=True)
class _StoredRow:
    change_id: int
    table_name: str
    old_row: str | None
    new_row: str | None


@contextmanager
def recorded(db: Connection, action: str, source: str, *, undoes: int | None = None) -> Iterator[None]:
    """Makes all that the block writes one change, which can be undone. Within another, it is part of that."""
    if OPEN_CHANGE.get() is not None:
        yield
        return
    number, before = next_id(db, "history", "change_id"), read_row_texts(db)
    opened = OPEN_CHANGE.set(number)
    try:
        yield
    finally:
        OPEN_CHANGE.reset(opened)
    stored = [
        _StoredRow(number, each.name[0], *(json.dumps(row) if row else None for row in (each.old, each.new)))
        for each in differences_in_texts(before, read_row_texts(db))
    ]
    if stored or undoes:
        now = datetime.now().replace(microsecond=0)
        insert(db, "history", [Event(number, now, action, source, undoes, str(read_home(db)))])
        insert(db, "changed_rows", stored)
    else:
        db.execute("DELETE FROM changes WHERE change_id = ?", [number])


def read_events(db: Connection) -> dict[int, Event]:
    """By number, oldest first."""
    return {event.change_id: event for event in select(db, Event, "history ORDER BY change_id")}


def read_row_changes(db: Connection, *, since: int) -> dict[int, list[RowChange]]:
    """By change, oldest first."""
    changes: dict[int, list[RowChange]] = {}
    for stored in select(db, _StoredRow, "changed_rows WHERE change_id >= ? ORDER BY change_id", [since]):
        old, new = (json.loads(row) if row else None for row in (stored.old_row, stored.new_row))
        name = name_of(stored.table_name, old or new or {})
        changes.setdefault(stored.change_id, []).append(RowChange(name, old, new))
    return changes


class FreeIds:
    """Numbers for a table's new rows. A deleted row keeps its own, since an undo may bring it back."""

    def __init__(self, db: Connection, table: str, *, least: int = 1) -> None:
        (column,) = KEYS[table]
        query = f"""
            SELECT (old_row ->> '{column}')::INTEGER AS number, old_row ->> 'fingerprint' FROM changed_rows
            WHERE table_name = ? AND new_row IS NULL AND number NOT IN (SELECT {column} FROM {table})
            ORDER BY change_id
        """
        deleted = dict(db.execute(query, [table]).fetchall())
        self._by_contents = {fingerprint: number for number, fingerprint in deleted.items() if fingerprint}
        self._unused = itertools.count(max(next_id(db, table, column), max(deleted, default=0) + 1, least))

    def take(self, fingerprint: str = "") -> int:
        """Files that were in the study before get their old number, and with it their old results."""
        return int(self._by_contents.pop(fingerprint, None) or next(self._unused))
