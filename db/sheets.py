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
    filled: Mapping[str, Mapping[str, str]]
    """What each row says of the fields that it fills, by its id as the sheet writes it."""
    replaces: list[int]
    """Its earlier versions."""
    id_from: list[str]
    """The headers of the columns that were joined into its ids."""
    last_change: int
    """The study's latest change when it was last imported."""
    change_id: int | None = None
    """The import, if it changed anything."""


def read_sheets(db: Connection) -> list[ImportedSheet]:
    """Oldest first, without those whose import was undone."""
    rows = db.execute(f"""
        SELECT sheet_id, source, read_from, last_change, change_id, columns, filled, replaces, id_from
        FROM sheets
        WHERE change_id IS NULL OR change_id IN ({IN_FORCE}) ORDER BY sheet_id
    """)
    sheets = []
    for sheet_id, source, path, last, change, *texts in rows.fetchall():
        columns, filled, old, id_from = map(json.loads, texts)
        sheets.append(ImportedSheet(sheet_id, source, path, columns, filled, old, id_from, last, change))
    return sheets


def save_sheet(db: Connection, sheet: ImportedSheet) -> None:
    upsert(db, "sheets", [sheet])
