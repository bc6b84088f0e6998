"""A sheet of numbers taken of apples, with a row for each date or each value, or a column for each date."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from core.errors import InputError
from core.formats.dates import DateOrder, WrittenDate, decide_order, parse_date
from core.formats.sheets.cells import DateCell
from core.formats.sheets.header import IGNORE, KEEP, Column, loosely
from core.formats.sheets.joined_ids import with_joined_ids
from core.formats.sheets.observation_columns import (
    OBSERVATION_COLUMNS,
    dated_header,
    is_bookkeeping,
    name_and_unit,
    same_unit,
)
from core.formats.sheets.own_numbers import decimal_mark, with_plain_numbers
from core.formats.sheets.reader import NO_MAPPING, Sheet, parse_number, read_sheet
from core.formats.sheets.rows import MISSING_IN_KNOWN_COLUMNS, Row
from core.wording import listed

MOST_READINGS = 200_000
"""Twenty numbers on ten days of a thousand fruit. Every later change to a study compares them all."""

_WITH_UNIT = re.compile(r"(.*?\d)\s*([%°º][^\W\d]*|[^\W\d][^\s()]*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class SheetReading:
    """One number of the sheet. `row` words its file and row, for messages."""

    row: str
    header: str
    apple_id: str
    day: date
    name: str
    unit: str
    value: float

    @property
    def place(self) -> str:
        return f'{self.row}, column "{self.header}"'


@dataclass(frozen=True)
class ObservationSheet:
    """`problems` are those of single cells and rows, which `readings` lacks."""

    source: str
    readings: tuple[SheetReading, ...]
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    simulated: bool


@dataclass(frozen=True)
class _Series:
    """A column of readings. `label` has their name and unit, as far as the header gives them."""

    column: Column
    label: str
    written: WrittenDate | None


def read_observation_sheet(
    path: Path,
    *,
    mapping: Mapping[str, str] = NO_MAPPING,
    name: str | None = None,
    day: date | None = None,
    date_order: DateOrder | None = None,
    worksheet: str | None = None,
    id_from: Sequence[str] = (),
) -> ObservationSheet:
    """Reads every number with its apple, day, name and unit.

    `mapping` sends a header to a known column, to `ignore`, or to another name and unit. `name` and `day` are
    for numbers to which the sheet gives none.
    """
    known = (*OBSERVATION_COLUMNS, IGNORE, KEEP)
    renamed = {loosely(header): target for header, target in mapping.items() if target not in known}
    meanings = {header: target if target in known else KEEP for header, target in mapping.items()}
    repeatable = ["apple_id"] if id_from else []
    sheet = read_sheet(
        path, OBSERVATION_COLUMNS, mapping=meanings, worksheet=worksheet, repeatable=repeatable
    )
    sheet, headers = _under_whole_headers(sheet)
    sheet = with_joined_ids(sheet, id_from) if id_from else sheet
    if problems := sheet.column_problems(required=[] if id_from else ["apple_id"]):
        raise InputError(*problems)
    series, notes = _series_of(sheet, headers, renamed, {loosely(header) for header in id_from})
    if sum(each.column.header in row.by_header for each in series for row in sheet.rows) > MOST_READINGS:
        raise InputError(
            f"{sheet.source}: holds more than the limit of {MOST_READINGS:,} numbers. Import a part of them."
        )
    days, problems = _days(sheet, series, day, date_order)
    fallback = name or _own_title(sheet, path)
    readings = [each for one in series for each in _readings(sheet, one, days, fallback, problems)]
    unnamed = all(column.name != "variable" for column in sheet.columns) and not name
    if unnamed and any(not name_and_unit(each.label)[0] for each in series):
        notes.append(
            f'{sheet.source} does not say what its numbers are, so they are called "{fallback}" after it. '
            'For another name, give --name, such as "Weight (g)".'
        )
    simulated = any(row.cells.get("simulated", "").casefold() == "true" for row in sheet.rows)
    return ObservationSheet(sheet.source, tuple(readings), (*sheet.notes, *notes), tuple(problems), simulated)


def _under_whole_headers(sheet: Sheet) -> tuple[Sheet, dict[Column, str]]:
    """Joins a header of two rows, one with dates and one with names, where a cell spans its neighbours."""
    headers = {column: column.header for column in sheet.columns}
    if not sheet.rows or "apple_id" in sheet.rows[0].cells:
        return sheet, headers
    below, above, joined = sheet.rows[0].by_header, "", {}
    for column in sheet.columns:
        above = above if re.fullmatch("column [A-Z]+", column.header) else column.header
        if column.name is None and column.header in below:
            joined[column] = f"{above} {below[column.header]}"
    if any(map(dated_header, joined.values())) and all(parse_number(text) is None for text in below.values()):
        return replace(sheet, rows=sheet.rows[1:]), headers | joined
    return sheet, headers


def _series_of(
    sheet: Sheet, headers: Mapping[Column, str], renamed: Mapping[str, str], id_parts: set[str]
) -> tuple[list[_Series], list[str]]:
    """Picks the columns that hold readings, and notes which others are left out."""
    candidates = []
    for column in sheet.columns:
        if column.name in (None, "value") and loosely(column.header) not in id_parts:
            header = headers.get(column, column.header)
            whole = parse_date(header, sheet.epoch)
            written, label = (whole, "") if whole else dated_header(header) or (None, header)
            if column.name == "value":
                label = f"({name_and_unit(label)[1]})".replace("()", "")
            candidates.append(_Series(column, renamed.get(loosely(column.header), label), written))
    names = {column.name for column in sheet.columns}
    if names >= {"variable", "value"}:
        wanted = [each for each in candidates if each.column.name]
    elif "date" not in names and any(each.written for each in candidates):
        wanted = [each for each in candidates if each.written]
    else:
        wanted = [each for each in candidates if each.column.mapped_to or _holds_readings(sheet, each.column)]
    if not any(each.column.header in row.by_header for each in wanted for row in sheet.rows):
        raise InputError(
            f"{sheet.source}: no column holds observations; the headers are {sheet.listed_headers}. Add a "
            'column of numbers, such as "Weight (g)", or name one: --map "HEADER=NAME".'
        )
    taken = {each.column for each in wanted}
    others = [each.column.header for each in candidates if each.column not in taken]
    if "value" in names and "variable" not in names:
        _refuse_mixed_values(sheet, others)
    quoted = listed([f'"{header}"' for header in others], most=10)
    return wanted, [f"Columns that are no observations, and are left out: {quoted}."] if others else []


def _refuse_mixed_values(sheet: Sheet, left_out: list[str]) -> None:
    """Weight and firmness in one column would be averaged as replicates, if what names them were left out."""
    occasions = [(row.cells.get("apple_id"), row.cells.get("date")) for row in sheet.rows]
    for header in left_out:
        cells = [row.by_header.get(header) for row in sheet.rows]
        if not is_bookkeeping(header) and len(set(zip(occasions, cells, strict=True))) > len(set(occasions)):
            raise InputError(
                f'{sheet.source}: rows of one apple and day differ in "{header}". If that says what was '
                f'observed, give --map "{header}=variable". If they are replicates, give --map '
                f'"{header}={IGNORE}".'
            )


def _holds_readings(sheet: Sheet, column: Column) -> bool:
    cells = [row.by_header[column.header] for row in sheet.rows if column.header in row.by_header]
    has_unit = bool(name_and_unit(column.header)[1])
    if is_bookkeeping(column.header) and not has_unit:
        return False
    # Trees are called 1a or 2b, whereas a unit is the same all the way down.
    if len({_split_cell(cell)[1] for cell in cells}) == 1:
        cells = [_split_cell(cell)[0] for cell in cells]
    return any(parse_number(cell) is not None or decimal_mark([cell]) for cell in cells)


def _days(
    sheet: Sheet, series: list[_Series], given: date | None, order: DateOrder | None
) -> tuple[dict[int | Column, date], list[str]]:
    """The day of each dated column, and of each row by its number."""
    headed = [(each.column, each.written) for each in series if each.written]
    places = [(f'{sheet.source}, column "{column.header}"', written) for column, written in headed]
    chosen = decide_order(places, order)
    days: dict[int | Column, date] = {column: written.readings[chosen] for column, written in headed}
    if any(column.name == "date" for column in sheet.columns):
        by_row, problems = sheet.dates(["date"], order)
        if problems:
            raise InputError(*(each.replace(f", or map the column to {KEEP}", "") for each in problems))
        days |= {number: day for (number, _), day in by_row.items()}
    elif not headed and not given:
        raise InputError(
            f"{sheet.source}: nothing says when these were observed; the headers are {sheet.listed_headers}. "
            'Add a column "date", put a date in each header, or map one: --map "HEADER=date". If all are of '
            "one day, give --date."
        )
    return {row.number: given for row in sheet.rows if given} | days, []


def _own_title(sheet: Sheet, path: Path) -> str:
    is_named = sheet.worksheet and not re.fullmatch(r"[^\W\d]+ ?1|Sheet ?\d*", sheet.worksheet)
    return str(sheet.worksheet) if is_named else path.stem


def _readings(
    sheet: Sheet, series: _Series, days: Mapping[int | Column, date], fallback: str, problems: list[str]
) -> Iterator[SheetReading]:
    header = series.column.header
    cells = [(row, row.by_header.get(header, "")) for row in sheet.rows]
    cells = [(row, cell) for row, cell in cells if cell.casefold() not in MISSING_IN_KNOWN_COLUMNS]
    parts = [_split_cell(cell) for _, cell in cells]
    mark = decimal_mark(number for number, _ in parts)
    own_name, own_unit = name_and_unit(series.label)
    suffixes = {suffix for _, suffix in parts}
    for (row, cell), (number, suffix) in zip(cells, parts, strict=True):
        place = f'{sheet.place(row)}, column "{header}"'
        named, in_name = ("", "") if own_name else name_and_unit(row.cells.get("variable", fallback))
        stated = own_unit or row.cells.get("unit") or in_name
        value = parse_number(with_plain_numbers("", [number], mark)[0])
        if suffix and not (same_unit(suffix, stated) if stated else len(suffixes) == 1):
            value = None
        day = days.get(series.column) or days.get(row.number)
        if problem := _row_problem(sheet, row, own_name, day):
            problems.append(f"{sheet.place(row)}: {problem}")
        elif problem := _cell_problem(cell, value, mark, header):
            problems.append(f"{place}: {problem}")
        elif day and value is not None:
            apple_id = " ".join(row.cells["apple_id"].split())
            name, unit = own_name or named or fallback, stated or suffix
            yield SheetReading(sheet.place(row), header, apple_id, day, name, unit, value)


def _split_cell(cell: str) -> tuple[str, str]:
    """The number and the unit of a cell such as `12.5%`."""
    found = None if parse_number(cell) is not None else _WITH_UNIT.fullmatch(cell)
    return (found[1], found[2]) if found else (cell, "")


def _row_problem(sheet: Sheet, row: Row, name: str, day: date | None) -> str | None:
    apple_id = row.cells.get("apple_id")
    if not apple_id:
        return "the row has no apple id. Add one, or delete the row."
    if isinstance(apple_id, DateCell):
        return f'Excel has turned the id into the date "{apple_id}". Format ids as text, and type it again.'
    if day is None:
        return "the row has no date. Fill in the date of every row."
    if not name and "variable" not in row.cells and any(each.name == "variable" for each in sheet.columns):
        return "the row does not say what was observed. Fill that in for every row."
    return None


def _cell_problem(cell: str, value: float | None, mark: str | None, header: str) -> str | None:
    if value is None:
        return (
            f'"{cell}" is not a plain number. Correct it, empty the cell, or leave the column out: '
            f'--map "{header}=ignore".'
        )
    if mark is None and _THOUSANDS_OR_DECIMALS.fullmatch(cell):
        return f'the comma in "{cell}" could mark thousands or decimals. Write it with a point, or without.'
    return None
