"""The sheets that a study has imported."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from db.records import Connection, upsert


@dataclass(frozen=True)
class ImportedSheet:
    """One version of a sheet. Its fields are named as in the record of changes."""

    sheet_id: int
    source: str
    path: str | None
    columns: list[str]
    filled: Mapping[str, list[str]]
    """The fields that each row fills, by its id as the sheet writes it."""
    replaces: list[int]
    """Its earlier versions."""


def read_sheets(db: Connection) -> list[ImportedSheet]:
    """Oldest first."""
    rows = db.execute("SELECT sheet_id, source, path, columns, filled, replaces FROM sheets ORDER BY 1")
    return [
        ImportedSheet(sheet_id, source, path, *map(json.loads, lists))
        for sheet_id, source, path, *lists in rows.fetchall()
    ]


def save_sheet(db: Connection, sheet: ImportedSheet) -> None:
    upsert(db, "sheets", [sheet])
