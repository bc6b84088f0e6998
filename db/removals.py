"""The files that people have taken out of the study, which a later import must leave out."""

from collections.abc import Iterable
from dataclasses import dataclass

from db.changes import OPEN_CHANGE
from db.records import Connection, select, upsert

ANY_APPLE = ""


@dataclass(frozen=True)
class Removal:
    contents: str
    """A scan's or thermal image's fingerprint, a photograph's stored name, or a path from format 1."""
    only_as: str
    """A file that went with its apple may come back as another apple's. Otherwise `ANY_APPLE`."""
    change_id: int | None


def read_removals(db: Connection) -> dict[str, list[Removal]]:
    """By contents."""
    removals: dict[str, list[Removal]] = {}
    for removal in select(db, Removal, "removed_files ORDER BY change_id DESC"):
        removals.setdefault(removal.contents, []).append(removal)
    return removals


def remember_removal(db: Connection, contents: str, only_as: Iterable[str] = (ANY_APPLE,)) -> None:
    upsert(db, "removed_files", [Removal(contents, apple, OPEN_CHANGE.get()) for apple in set(only_as)])
