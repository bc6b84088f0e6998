"""All that people typed or imported, as plain rows that can be compared and written back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from db.records import Connection

KEYS = {
    "apples": ("apple_id",),
    "former_apples": ("former_id",),
    "scans": ("scan_id",),
    "scan_corrections": ("correction_id",),
    "thermal_images": ("image_id",),
    "mask_reviews": ("fingerprint",),
    "classes": ("class_id",),
    "photos": ("apple_id", "file"),
    "comparisons": ("name",),
    "observations": ("apple_id", "date", "name"),
    "removed_files": ("contents", "only_as"),
    "calibrations": ("calibration_id",),
    "grey_scales": ("units",),
    "vials": ("vial_id",),
    "accepted_checks": ("check_key",),
    "simulated_sheets": ("source",),
}
"""The tables whose changes can be undone, with the columns that name a row."""

Row = dict[str, Any]
RowName = tuple[Any, ...]
"""A table, and then a row's key."""
Rows = dict[RowName, Row]
RowText = tuple[str, str]
"""A table, and a row of it as JSON."""


@dataclass(frozen=True)
class RowChange:
    name: RowName
    old: Row | None
    new: Row | None


def name_of(table: str, row: Row) -> RowName:
    return table, *(row[column] for column in KEYS[table])


def read_rows(db: Connection) -> Rows:
    return _parsed(read_row_texts(db))


def read_row_texts(db: Connection) -> list[RowText]:
    query = " UNION ALL ".join(f"SELECT '{table}', to_json(held) FROM {table} AS held" for table in KEYS)
    return db.execute(query).fetchall()


def differences_in_texts(old: list[RowText], new: list[RowText]) -> list[RowChange]:
    """Parses only the rows that differ."""
    same = set(old).intersection(new)
    return differences(*(_parsed(row for row in rows if row not in same) for rows in (old, new)))


def _parsed(texts: Iterable[RowText]) -> Rows:
    parsed = ((table, json.loads(text)) for table, text in texts)
    return {name_of(table, row): row for table, row in parsed}


def rows_in(rows: Rows, table: str) -> Iterator[tuple[RowName, Row]]:
    return ((name, row) for name, row in rows.items() if name[0] == table)


def differences(old: Rows, new: Rows) -> list[RowChange]:
    return [
        RowChange(name, old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)
    ]


def write_rows(db: Connection, changes: list[RowChange]) -> None:
    for table in {each.name[0] for each in changes}:
        own = [each for each in changes if each.name[0] == table]
        types = db.execute(
            "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = ?", [table]
        )
        shape, given = json.dumps([dict(types.fetchall())]), "SELECT unnest(from_json(?, ?), max_depth := 2)"
        same_key = " AND ".join(f"{table}.{column} = gone.{column}" for column in KEYS[table])
        gone, kept = [each.old for each in own if not each.new], [each.new for each in own if each.new]
        db.execute(f"DELETE FROM {table} USING ({given}) AS gone WHERE {same_key}", [json.dumps(gone), shape])
        db.execute(f"INSERT OR REPLACE INTO {table} BY NAME {given}", [json.dumps(kept), shape])


def differing_cells(old: Mapping[str, Any], new: Mapping[str, Any]) -> set[tuple[str, ...]]:
    """Each rater's score, and each of the user's own columns, is a cell of its own."""
    cells: set[tuple[str, ...]] = set()
    for column in old.keys() | new.keys():
        before, after = old.get(column), new.get(column)
        if isinstance(before, dict) or isinstance(after, dict):
            cells |= {(column, *inner) for inner in differing_cells(before or {}, after or {})}
        elif before != after:
            cells.add((column,))
    return cells
