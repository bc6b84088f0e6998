"""The files and folders that a study took something from, besides its scans and thermal images."""

from collections.abc import Iterable
from dataclasses import dataclass

from db.records import Connection, insert, select


@dataclass(frozen=True)
class ImportedSource:
    location: str
    """Its whole path or, where that is not known, as for an upload, the end of it."""
    fingerprint: str | None
    """Of a file, so that it is known wherever it has been moved."""


def read_sources(db: Connection) -> list[ImportedSource]:
    """With the raw files of removed scans and images, which an undo may bring back."""
    removed = """
        SELECT old_row ->> 'path', unnest([NULL, old_row ->> 'fingerprint']) FROM changed_rows
        WHERE table_name IN ('scans', 'thermal_images') AND new_row IS NULL
    """
    return select(db, ImportedSource, f"(SELECT * FROM sources UNION {removed})")


def remember_sources(db: Connection, sources: Iterable[ImportedSource]) -> None:
    insert(db, "sources", set(sources) - set(read_sources(db)))
