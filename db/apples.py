"""The apples of a study."""

import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from core.name_order import natural_order
from core.trial import Apple
from db.changes import Change, change, record_changes
from db.records import Connection, upsert

PLAIN_FIELDS = tuple(column.name for column in fields(Apple) if column.name not in ("scores", "extra"))


def read_apples(db: Connection) -> dict[str, Apple]:
    """By id, in the order people count in: 2 before 10."""
    rows = db.execute(f"SELECT scores, extra, {', '.join(PLAIN_FIELDS)} FROM apples").fetchall()
    apples = [
        Apple(
            **dict(zip(PLAIN_FIELDS, plain, strict=True)), scores=json.loads(scores), extra=json.loads(extra)
        )
        for scores, extra, *plain in rows
    ]
    return {
        apple.apple_id: apple for apple in sorted(apples, key=lambda apple: natural_order(apple.apple_id))
    }


def save_apples(db: Connection, apples: Iterable[Apple], *, source: str) -> list[Change]:
    """Adds or replaces apples, and records each value that differs from the stored one."""
    stored = read_apples(db)
    differing = [apple for apple in apples if apple != stored.get(apple.apple_id)]
    changes = [
        entry for apple in differing for entry in changes_between(stored.get(apple.apple_id), apple, source)
    ]
    upsert(db, "apples", differing)
    record_changes(db, changes)
    return changes


def add_unknown_apples(db: Connection, apple_ids: Iterable[str], *, source: str) -> list[str]:
    unknown = sorted(set(apple_ids) - set(read_apples(db)), key=natural_order)
    save_apples(db, map(Apple, unknown), source=source)
    return unknown


def rename_apple(db: Connection, old_id: str, new_id: str, *, source: str) -> None:
    """Everything that names the apple follows it. The new id must be free."""
    columns = db.execute(
        "SELECT table_name, column_name FROM duckdb_columns() WHERE column_name IN ('apple_id', 'filed_as')"
    ).fetchall()
    for table, column in columns:
        db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [new_id, old_id])
    record_changes(db, [change(new_id, "apple_id", old_id, new_id, source)])


def mark_simulated(db: Connection, source: str) -> None:
    db.execute("INSERT OR IGNORE INTO simulated_sheets VALUES (?)", [source])


def has_simulated_sheet(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM simulated_sheets").fetchall())


def score_field(rater: str) -> str:
    """A score's name in the record of changes."""
    return f"score by {rater}" if rater else "score"


def changes_between(old: Apple | None, new: Apple, source: str) -> list[Change]:
    before = _values(old) if old else {"excluded": False}
    after = _values(new)
    return [
        change(new.apple_id, name, before.get(name), after.get(name), source)
        for name in after | before
        if before.get(name) != after.get(name)
    ]


def _values(apple: Apple) -> dict[str, Any]:
    scores = {score_field(rater): score for rater, score in apple.scores.items()}
    return {**apple.extra, **{name: getattr(apple, name) for name in PLAIN_FIELDS}, **scores}
