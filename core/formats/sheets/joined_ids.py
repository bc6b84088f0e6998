"""Ids that are made of several columns, such as orchard, tree and fruit number."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from core.errors import InputError
from core.formats.sheets.cells import as_shown
from core.formats.sheets.header import IGNORE, Column, loosely, words
from core.formats.sheets.reader import Sheet
from core.formats.sheets.rows import Row
from core.wording import listed

ID = "apple_id"
JOINER = "-"
_MOST_TRIED, _MOST_JOINED = 12, 3


def with_joined_ids(sheet: Sheet, headers: Sequence[str]) -> Sheet:
    """Gives each row the id that its cells under `headers` make. They stay columns too."""
    present = {loosely(column.header): column.header for column in sheet.columns}
    if absent := [f'"{header}"' for header in headers if loosely(header) not in present]:
        raise InputError(
            f"{sheet.source}: there is no column {listed(absent)} to make ids from. "
            f"The headers are: {sheet.listed_headers}."
        )
    parts = [present[loosely(header)] for header in headers]
    rows, faults = [], []
    for row in sheet.rows:
        if empty := [header for header in parts if header not in row.by_header]:
            faults.append(
                f'{sheet.place(row)}, column "{empty[0]}": the cell is empty, and is part of the id. '
                "Fill it in, or delete the row."
            )
        else:
            apple_id = JOINER.join(as_shown(row.by_header[header]) for header in parts)
            rows.append(replace(row, cells={**row.cells, ID: apple_id}))
    columns = tuple(map(_no_longer_the_id, sheet.columns))
    return replace(sheet, columns=columns, rows=tuple(rows), faults=(*sheet.faults, *faults))


def _no_longer_the_id(column: Column) -> Column:
    if column.name != ID:
        return column
    # Under this header it could not be told from the id in an exported table.
    return replace(column, name=IGNORE if words(column.header) == words(ID) else None)


def advice_on_joining(sheet: Sheet) -> str:
    """Shows the fewest columns that tell the rows apart, if some do."""
    own = [column.header for column in sheet.columns if column.name == ID][:1]
    rows = [row for row in sheet.rows if ID in row.cells]
    candidates = [
        column.header
        for column in sheet.columns
        if column.name in (None, "orchard", "cultivar") and _could_name_a_group(column.header, rows)
    ]
    for count in range(1, _MOST_JOINED + 1 if own else 0):
        for others in combinations(candidates[:_MOST_TRIED], count):
            keys = {(row.cells.get("rater"), *map(row.by_header.get, (*others, *own))) for row in rows}
            if len(keys) == len(rows):
                flags = " ".join(f'--id-from "{header}"' for header in (*others, *own))
                example = JOINER.join(rows[0].by_header[header] for header in (*others, *own))
                return f"If several columns name an apple, join them into ids such as {example} with {flags}."
    return "If several columns name an apple, join them with --id-from, once for each."


def _could_name_a_group(header: str, rows: Sequence[Row]) -> bool:
    """A weight tells rows apart too, but its values hardly repeat."""
    cells = [row.by_header.get(header, "") for row in rows]
    return (
        all(cells) and len(set(cells)) < len(cells) and not any(re.fullmatch(r"\d+\.\d+", c) for c in cells)
    )
