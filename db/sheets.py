"""The sheets that a study has imported."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from db.changes import IN_FORCE
from db.records import Connection, upsert


@dataclass(frozen=True)
class ImportedSheet:
    """One version of a sheet. Its fields are named as in the record of changes."""

    sheet_id: int
    source: str
    read_from: str | None
    """The file's whole path."""
    columns: list[str]
    filled: Mapping[str, list[str]]
    """The fields that each row fills, by its id as the sheet writes it."""
    replaces: list[int]
    """Its earlier versions."""
    change_id: int | None = None
    """The import, if it changed anything."""


def read_sheets(db: Connection) -> list[ImportedSheet]:
    """Oldest first, without those whose import was undone."""
    rows = db.execute(f"""
        SELECT sheet_id, source, read_from, columns, filled, replaces, change_id FROM sheets
        WHERE change_id IS NULL OR change_id IN ({IN_FORCE}) ORDER BY sheet_id
    """)
    return [
        ImportedSheet(
            sheet_id, source, path, json.loads(columns), json.loads(filled), json.loads(old), change
        )
        for sheet_id, source, path, columns, filled, old, change in rows.fetchall()
    ]


def save_sheet(db: Connection, sheet: ImportedSheet) -> None:
    upsert(db, "sheets", [sheet])
