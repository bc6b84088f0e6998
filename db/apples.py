"""The apples of a study."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from core.name_order import natural_order
from core.outcomes import BROWNING
from core.trial import Apple, Rating
from db.changes import IN_FORCE, MERGED, OPEN_CHANGE, Change, change, is_typed, record_changes
from db.observations import delete_observations, give_way, read_stored_observations
from db.photos import delete_photo, read_photos
from db.records import Connection, select, upsert
from db.scans import delete_scan, read_scans
from db.splits import inherit_places
from db.thermal import delete_image, read_images

_JSON_FIELDS = ("scores", "extra", "other_scores")
PLAIN_FIELDS = tuple(column.name for column in fields(Apple) if column.name not in _JSON_FIELDS)
NAMING_AN_APPLE = (
    ("scans", "apple_id"),
    ("thermal_images", "apple_id"),
    ("photos", "apple_id"),
    ("observations", "apple_id"),
    ("former_apples", "present_id"),
)
"""The tables and columns whose apple must exist."""
KEPT_APPLES = 2**14
"""Up to this many, an apple that is as it was stays the same object, and so compares at once."""


@dataclass(frozen=True)
class FormerApple:
    former_id: str
    present_id: str | None
    """None for an apple that was removed."""
    change_id: int | None


def read_apples(db: Connection) -> dict[str, Apple]:
    """By id, in the order people count in: 2 before 10."""
    rows = db.execute(f"SELECT {', '.join(_JSON_FIELDS + PLAIN_FIELDS)} FROM apples").fetchall()
    return {apple.apple_id: apple for _, apple in sorted(_ranked_apple(*row) for row in rows)}


@lru_cache(maxsize=KEPT_APPLES)
def _ranked_apple(scores: str, extra: str, others: str, *plain: Any) -> tuple[tuple[str, str], Apple]:
    apple = Apple(
        **dict(zip(PLAIN_FIELDS, plain, strict=True)),
        scores=json.loads(scores),
        extra=json.loads(extra),
        # An undo can leave an outcome without a rater.
        other_scores={name: given for name, given in json.loads(others).items() if given},
    )
    return natural_order(apple.apple_id), apple


def save_apples(db: Connection, apples: Iterable[Apple], *, source: str) -> list[Change]:
    """Adds or replaces apples, and records each value that differs from the stored one."""
    stored = read_apples(db)
    differing = [apple for apple in apples if apple != stored.get(apple.apple_id)]
    changes = [
        entry for apple in differing for entry in changes_between(stored.get(apple.apple_id), apple, source)
    ]
    upsert(db, "apples", differing)
    if added := [apple.apple_id for apple in differing if apple.apple_id not in stored]:
        db.execute("DELETE FROM former_apples WHERE former_id IN (SELECT unnest(?::VARCHAR[]))", [added])
    record_changes(db, changes)
    return changes


def add_unknown_apples(db: Connection, apple_ids: Iterable[str], *, source: str) -> list[str]:
    unknown = sorted(set(apple_ids) - set(read_apples(db)), key=natural_order)
    save_apples(db, map(Apple, unknown), source=source)
    return unknown


def current_ids(db: Connection) -> dict[str, str | None]:
    """Every id that a person has renamed or merged, to its present id, and every removed one to None."""
    return {former_id: former.present_id for former_id, former in read_former_apples(db).items()}


def read_former_apples(db: Connection) -> dict[str, FormerApple]:
    return {former.former_id: former for former in select(db, FormerApple, "former_apples")}


def first_ids(db: Connection, *, after: int = 0) -> dict[str, str]:
    """For each apple that a person has renamed, the id that it had at first, or `after` that change."""
    renamings = f"""
        changes WHERE field = 'apple_id' AND old_value IS NOT NULL
        AND change_id > ? AND change_id IN ({IN_FORCE}) ORDER BY rowid DESC
    """
    entries = [
        entry
        for entry in select(db, Change, renamings, [after])
        if entry.is_renaming and is_typed(entry.source)
    ]
    return {str(entry.apple_id): str(entry.old_value) for entry in entries}


def remove_apple(db: Connection, apple_id: str, *, source: str) -> None:
    """Its scans, images and observations go with it. It keeps its place in the splits."""
    for scan in read_scans(db):
        if scan.apple_id == apple_id:
            delete_scan(db, scan, only_as=(apple_id, scan.filed_as), source=source)
    for image in read_images(db):
        if image.apple_id == apple_id:
            delete_image(db, image, only_as=(apple_id, image.filed_as or apple_id), source=source)
    for photo in read_photos(db):
        if photo.apple_id == apple_id:
            delete_photo(db, photo, source=source)
    observed = [each for each in read_stored_observations(db).values() if each.apple_id == apple_id]
    delete_observations(db, observed, source=source)
    db.execute("DELETE FROM apples WHERE apple_id = ?", [apple_id])
    _retire(db, apple_id, None)
    record_changes(db, [change(apple_id, "apple_id", apple_id, None, source)])


def rename_apple(db: Connection, old_id: str, new_id: str, *, source: str) -> None:
    """Everything that names the apple follows it. The new id must be free."""
    db.execute("UPDATE apples SET apple_id = ? WHERE apple_id = ?", [new_id, old_id])
    db.execute("DELETE FROM former_apples WHERE former_id = ?", [new_id])
    _hand_over(db, old_id, new_id)
    exchange_ids(db, old_id, new_id)
    if is_typed(source):  # A sheet that only completes an id, as from 12 to B12, leaves the short one free.
        _retire(db, old_id, new_id)
    else:
        for table in ("scans", "thermal_images"):
            db.execute(f"UPDATE {table} SET filed_as = ? WHERE filed_as = ?", [new_id, old_id])
    record_changes(db, [change(new_id, "apple_id", old_id, new_id, source)])


def absorb_apple(db: Connection, apple_id: str, into: str, *, source: str) -> None:
    """Gives an apple's scans, images and observations to another, which then stands for it."""
    db.execute("DELETE FROM apples WHERE apple_id = ?", [apple_id])
    db.execute(
        "DELETE FROM photos WHERE apple_id = ? AND file IN (SELECT file FROM photos WHERE apple_id = ?)",
        [apple_id, into],
    )
    give_way(db, apple_id, into)
    _hand_over(db, apple_id, into)
    inherit_places(db, apple_id, into)
    _retire(db, apple_id, into)
    record_changes(db, [change(into, MERGED, None, apple_id, source)])


def exchange_ids(db: Connection, one: str, other: str) -> None:
    """Renames an apple in the tables that an undo does not write back. Doing it twice changes nothing."""
    for table in ("splits", "heatmap_requests", "changes"):
        db.execute(
            f"UPDATE {table} SET apple_id = if(apple_id = $1, $2, $1) WHERE apple_id IN ($1, $2)",
            [one, other],
        )


def _hand_over(db: Connection, old_id: str, new_id: str) -> None:
    for table, column in NAMING_AN_APPLE:
        db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [new_id, old_id])


def _retire(db: Connection, apple_id: str, successor: str | None) -> None:
    names = [apple_id, *(former for former, present in current_ids(db).items() if present == apple_id)]
    upsert(db, "former_apples", [FormerApple(name, successor, OPEN_CHANGE.get()) for name in names])


def mark_simulated(db: Connection, source: str) -> None:
    db.execute("INSERT OR IGNORE INTO simulated_sheets VALUES (?)", [source])


def has_simulated_sheet(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM simulated_sheets").fetchall())


def score_field(rating: Rating) -> str:
    """A score's name in the record of changes: `score`, `score by Anna` or `score of cavities by Anna`."""
    what = "score" if rating.outcome == BROWNING.name else f"score of {rating.outcome}"
    return f"{what} by {rating.rater}" if rating.rater else what


def rating_in(field: str) -> Rating | None:
    """The inverse of `score_field`, and None for a field that is no score."""
    named = re.fullmatch(r"score(?: of (\S+))?(?: by (.+))?", field)
    return Rating(named[1] or BROWNING.name, named[2] or "") if named else None


def changes_between(old: Apple | None, new: Apple, source: str) -> list[Change]:
    before = _values(old) if old else {"excluded": False}
    after = _values(new)
    return [
        change(new.apple_id, name, before.get(name), after.get(name), source)
        for name in after | before
        if before.get(name) != after.get(name)
    ]


def _values(apple: Apple) -> dict[str, Any]:
    scores = {score_field(rating): score for rating, score in apple.ratings.items()}
    return {**apple.extra, **{name: getattr(apple, name) for name in PLAIN_FIELDS}, **scores}
