"""A table as people keep it, from CSV, TSV, Excel or OpenDocument.

sheet = read_sheet(path, {"file": ["image", "file name"], "grade": ["class"], "date": []})
problems = sheet.column_problems(required=["file", "grade"])
dates, date_problems = sheet.dates(["date"], None)
for row in sheet.rows:
    row.cells.get("file"), parse_number(row.cells.get("grade", "")), dates.get((row.number, "date"))
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from types import MappingProxyType

from core.errors import InputError
from core.formats.dates import DateOrder, WrittenDate, decide_order, parse_date
from core.formats.sheets.cells import DateCell, Line, read_grids, whole_grid
from core.formats.sheets.header import HEADERS_LISTED, IGNORE, KEEP, Column, Header, Vocabulary, find_header
from core.formats.sheets.rows import Row, data_lines, first_filled, tidy_rows
from core.wording import listed, shortened

NO_MAPPING: Mapping[str, str] = MappingProxyType({})

_TELLING_SPREAD = timedelta(days=60)
"""Swapping day and month must draw a column's dates this much closer together to raise suspicion."""


@dataclass(frozen=True)
class Sheet:
    """`notes` tell what was left out. `faults` are problems of the layout, for `column_problems`."""

    source: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    worksheet: str | None
    worksheets: tuple[str, ...]
    notes: tuple[str, ...]
    faults: tuple[str, ...]
    formats_unknown: bool
    epoch: date

    def place(self, row: Row, name: str | None = None) -> str:
        """Words the start of a message: the file, the row and the header of a known column."""
        headers = [f', column "{column.header}"' for column in self.columns if name and column.name == name]
        return f"{self.source}, row {row.number}{''.join(headers[:1])}"

    @property
    def listed_headers(self) -> str:
        return listed([f'"{column.header}"' for column in self.columns], most=HEADERS_LISTED)

    def column_problems(self, *, required: Sequence[str]) -> list[str]:
        """Lists required columns that are absent, and whatever else is wrong with the layout."""
        return [
            f'{self.source}: no column is headed "{name}"; the headers are {self.listed_headers}. '
            f'Rename one, or map it: --map "HEADER={name}".'
            for name in required
            if all(column.name != name for column in self.columns)
        ] + list(self.faults)

    def dates(
        self, names: Sequence[str], order: DateOrder | None
    ) -> tuple[dict[tuple[int, str], date], list[str]]:
        """Reads those columns' dates by (row number, column), all in one order, and lists their problems."""
        cells = [(row, name) for row in self.rows for name in names if name in row.cells]
        parsed = {text: parse_date(text, self.epoch) for text in {row.cells[name] for row, name in cells}}
        written = [(row, name, found) for row, name in cells if (found := parsed[row.cells[name]])]
        problems = [
            f'{self.place(row, name)}: "{row.cells[name]}" is not a date. Write it as YYYY-MM-DD, or '
            f"map the column to {KEEP}."
            for row, name in cells
            if not parsed[row.cells[name]]
        ]
        try:
            if order is None:
                for name in names:
                    self._refuse_half_converted(
                        name, [(row, found) for row, of, found in written if of == name]
                    )
            order = decide_order(((self.place(row, name), found) for row, name, found in written), order)
        except InputError as error:
            problems += error.problems
            written = [entry for entry in written if len(set(entry[2].readings.values())) == 1]
            return {
                (row.number, name): min(found.readings.values()) for row, name, found in written
            }, problems
        return {(row.number, name): found.readings[order] for row, name, found in written}, problems

    def _refuse_half_converted(self, name: str, written: list[tuple[Row, WrittenDate]]) -> None:
        """Excel set to the other order swaps day and month where it can, and leaves the rest as text."""
        held = [
            (row, min(found.readings.values()))
            for row, found in written
            if isinstance(row.cells[name], DateCell)
        ]
        typed = [found for row, found in written if not isinstance(row.cells[name], DateCell)]
        if (
            not held
            or not typed
            or any(day.day > 12 for _, day in held)
            or any(len(t.readings) > 1 for t in typed)
        ):
            return
        left = [min(found.readings.values()) for found in typed]
        as_held = left + [day for _, day in held]
        swapped = left + [date(day.year, day.day, day.month) for _, day in held]
        if max(as_held) - min(as_held) > max(swapped) - min(swapped) + _TELLING_SPREAD:
            row, day = next((row, day) for row, day in held if day.day != day.month)
            raise InputError(
                f'{self.place(row, name)}: Excel holds {day:%d %B %Y} here but left "{typed[0].text}" '
                "as text, so it may have swapped day and month. Retype the column as YYYY-MM-DD or, if the "
                "dates are right, give --date-order."
            )


def parse_number(text: str) -> float | None:
    """Parses a number with a decimal point or comma. Nothing that a sheet gives us reaches the thousands."""
    plain = re.sub(r"^[-−–] ?", "-", text).replace(",", ".")
    return float(plain) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", plain) else None


def read_sheet(
    path: Path,
    known: Mapping[str, Sequence[str]],
    *,
    mapping: Mapping[str, str] = NO_MAPPING,
    worksheet: str | None = None,
    repeatable: Collection[str] = (),
    worded: Collection[str] = (),
) -> Sheet:
    """Finds the table in a file. Raises only when there is none; `Sheet.column_problems` has the rest.

    `known` gives each column's other spellings, best first; its first column identifies a row. A spelling is
    lower-case words, or a regular expression for them. Case, accents, punctuation, spacing and anything in
    brackets are disregarded. `mapping` sends a header to a known column, to `extra` or to `ignore`. Only
    `repeatable` columns may occur more than once. In `worded` ones, a word such as "none" is left for the
    caller to judge.
    """
    vocabulary = Vocabulary(known, mapping, repeatable)
    found = [header for grid in read_grids(path) if (header := find_header(grid, vocabulary))]
    if not found:
        raise InputError(f"{path.name}: the file holds no table. Check that it was saved.")
    worksheets = tuple(header.grid.worksheet for header in found if header.grid.worksheet is not None)
    header, faults = _chosen_table(path, found, worksheet if worksheets else None)
    source = f'{path.name}, worksheet "{header.grid.worksheet}"' if len(worksheets) > 1 else path.name
    body, left_out = data_lines(whole_grid(path, header.grid).lines[header.body :], header, vocabulary)
    positions, headers = _named_columns(header, body)
    columns = vocabulary.columns(headers)
    faults += [f"{source}: {problem}" for problem in vocabulary.mapping_problems(columns)]
    faults += [f"{source}, {problem}" for problem in _layout_problems(header, columns, body, repeatable)]
    passed = [f'row {number}: "{first_filled(cells)[:60]}"' for number, cells in left_out]
    notes = shortened([f"{source}, {row} is no data row; left out." for row in passed], rest="rows left out.")
    if others := [name for name in worksheets if name != header.grid.worksheet]:
        notes.append(f"{source} was read; other worksheets ({', '.join(others)}) were not.")
    columns = _told_apart(columns)
    rows = tidy_rows(
        body,
        dict(zip(positions, columns, strict=True)),
        vocabulary.key,
        is_text=not worksheets,
        worded=worded,
    )
    return Sheet(
        source,
        tuple(columns),
        rows,
        header.grid.worksheet,
        worksheets,
        tuple(notes),
        tuple(faults),
        header.grid.formats_unknown,
        header.grid.epoch,
    )


def _chosen_table(path: Path, found: list[Header], worksheet: str | None) -> tuple[Header, list[str]]:
    if worksheet is not None:
        for header in found:
            if str(header.grid.worksheet).strip().casefold() == worksheet.strip().casefold():
                return header, []
        names = ", ".join(f'"{header.grid.worksheet}"' for header in found)
        raise InputError(f'{path.name}: no worksheet "{worksheet}" holds a table. Choose from {names}.')
    found = [header for header in found if not header.grid.hidden] or found
    best = max(
        found, key=lambda header: (header.has_key, header.merit) if header.grid.worksheet else header.merit
    )
    rivals = [header for header in found if header.has_key and header.recognised >= min(2, best.recognised)]
    if best.grid.worksheet is None or len(rivals) < 2:
        return best, []
    names = ", ".join(f'"{header.grid.worksheet}"' for header in rivals)
    return best, [
        f"{path.name}: the worksheets {names} each hold a table. Choose one at a time with --worksheet."
    ]


def _named_columns(header: Header, body: list[Line]) -> tuple[list[int], list[str]]:
    """Positions and headers. A filled column without a header is called by its letter."""
    positions = [x for x, text in enumerate(header.cells) if text or any(cells[x] for _, cells in body)]
    return positions, [header.cells[x] or f"column {_letter(x)}" for x in positions]


def _letter(position: int) -> str:
    return (_letter(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def _layout_problems(
    header: Header, columns: list[Column], body: list[Line], repeatable: Collection[str]
) -> Iterator[str]:
    for name, count in Counter(column.name for column in columns).items():
        if count > 1 and name not in (None, IGNORE, *repeatable):
            rivals = " and ".join(f'"{column.header}"' for column in columns if column.name == name)
            yield f'row {header.row}: {rivals} each look like {name}. Rename one, or --map "HEADER={name}".'
    for number, cells in body:
        if surplus := [cell for cell in cells[len(header.cells) :] if cell]:
            yield (
                f'row {number}: "{surplus[0]}" lies beyond the {len(header.cells)} columns of the header. '
                f'Put quotes around values that contain "{header.grid.delimiter}", or add a header.'
            )


def _told_apart(columns: list[Column]) -> list[Column]:
    """Numbers the second and later of equal headers."""
    taken: set[str] = set()
    distinct = []
    for column in columns:
        header, count = column.header, 1
        while header.casefold() in taken:
            count += 1
            header = f"{column.header} {count}"
        taken.add(header.casefold())
        distinct.append(Column(header, column.name, column.mapped_to))
    return distinct
