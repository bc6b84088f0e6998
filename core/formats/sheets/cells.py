"""The cells of a text file or workbook, before anything is known about headers."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.errors import InputError
from core.formats.dates import EXCEL_EPOCH
from core.formats.sheets.cell_formats import CellFormat, WorksheetFormats, read_formats, shown_number
from core.formats.sheets.limits import MAX_FILE_BYTES, check_size
from core.formats.text import read_text

HEADER_SEARCH_ROWS = 100

DELIMITERS = ",;\t|"
UNCALCULATED = "#FORMULA NOT CALCULATED"
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_END = "\0end"


class DateCell(str):
    """The ISO text of a cell that the workbook itself holds as a date."""


class NumberCell(str):
    """A number that its workbook shows otherwise, such as 1.1 shown as 1.10, or 7 as B007."""

    shown: str


def as_shown(cell: str) -> str:
    return cell.shown if isinstance(cell, NumberCell) else cell


Line = tuple[int, list[str]]
"""A row's number as its author sees it, and its cells as trimmed text."""


@dataclass(frozen=True)
class Cells:
    """The rows that hold anything. A text file has a delimiter, and a workbook a worksheet's name.

    In `.xls` the cell formats are unknown, so a cell that shows 1.5% comes as 0.015. `epoch` is day 0 of
    dates that are given as a count of days.
    """

    lines: list[Line]
    worksheet: str | None = None
    delimiter: str | None = None
    hidden: bool = False
    formats_unknown: bool = False
    epoch: date = EXCEL_EPOCH


def read_grids(path: Path) -> list[Cells]:
    """Reads one grid per worksheet or, for text, the top of the file under each possible delimiter."""
    if _is_workbook(path):
        return _workbook_grids(path)
    text, delimiters = _text_and_delimiters(path)
    return [
        Cells(list(islice(_text_lines(path, text, delimiter), 2 * HEADER_SEARCH_ROWS)), delimiter=delimiter)
        for delimiter in delimiters
    ]


def whole_grid(path: Path, grid: Cells) -> Cells:
    """Reads all rows of the grid that was chosen among those of `read_grids`."""
    if grid.delimiter is None:
        return grid
    lines = []
    for number, cells in _text_lines(path, _text_and_delimiters(path)[0], grid.delimiter, check_quotes=True):
        lines.append((number, cells))
        check_size(path, len(lines), len(cells))
    return Cells(lines, delimiter=grid.delimiter)


def _is_workbook(path: Path) -> bool:
    """Goes by content, since instruments and web forms call their text files `.xls`."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of a CSV or Excel file.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"{path.name}: {size / 1e6:.0f} MB is over the limit of {MAX_FILE_BYTES / 1e6:.0f} MB for a "
            "sheet. Save the table alone, without pictures."
        )
    try:
        with path.open("rb") as file:
            return file.read(4) in (_ZIP, _OLE)
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Close it in Excel.") from error


def _trimmed(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\u00a0\u202f\u2009]", " ", re.sub("[\ufeff\u200b\u200e\u200f]", "", text))
        text = unicodedata.normalize("NFC", text)
    return text.strip()


def _text_and_delimiters(path: Path) -> tuple[str, str]:
    text = read_text(path).rstrip("\0\x1a")
    if "\0" in text or "\ufffd" in text[:4] or text.startswith(("%PDF", "<", "{\\rtf")):
        raise InputError(
            f"{path.name}: holds markup or binary data, not a table. Save it as .xlsx or as CSV UTF-8."
        )
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if stated := re.match(r'"?sep=([^"\n])[^\n]*', text, re.IGNORECASE):
        return text[stated.end() :], stated[1]
    return text, "".join(delimiter for delimiter in DELIMITERS if delimiter in text) or ","


def _text_lines(path: Path, text: str, delimiter: str, *, check_quotes: bool = False) -> Iterator[Line]:
    source = chain(io.StringIO(text + "\n"), [_END])
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(source, delimiter=delimiter, skipinitialspace=True), start=1
        ):
            if cells == [_END]:
                return
            if check_quotes and any(_swallows_rows(cell, delimiter) for cell in cells):
                raise _open_quote(path, number)
            if any(trimmed := [_unguarded(_trimmed(cell)) for cell in cells]):
                yield number, trimmed
    except csv.Error as error:
        if check_quotes:
            raise _open_quote(path, number + 1) from error


def _swallows_rows(cell: str, delimiter: str) -> bool:
    """True after a quote that is never closed, or one used as a ditto mark."""
    return "\n" in cell and (cell.endswith(_END) or (cell[0] in delimiter + "\n" and cell[-1] == delimiter))


def _open_quote(path: Path, number: int) -> InputError:
    return InputError(
        f'{path.name}, row {number}: a quote (") opens and runs into later rows. Close or remove it.'
    )


def _unguarded(cell: str) -> str:
    """Undoes the two ways of keeping a spreadsheet from calculating: `'=text` or `'007`, and `="007"`."""
    if not cell.startswith(("'", '="')):
        return cell
    guarded = re.fullmatch(r"""'('*[-=+@].*|\d+)|="([^"]*)\"""", cell, re.DOTALL)
    return guarded[1] or guarded[2] if guarded else cell


def _workbook_grids(path: Path) -> list[Cells]:
    try:
        formats = read_formats(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        return [
            Cells(
                _worksheet_lines(
                    path, _worksheet(workbook, about.name), formats.worksheets.get(about.name, {})
                ),
                worksheet=about.name,
                hidden=about.visible != SheetVisibleEnum.Visible,
                formats_unknown=about.name not in formats.worksheets,
                epoch=formats.epoch,
            )
            for about in workbook.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet
        ]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises whatever its zip, XML or style layer meets
        raise InputError(
            f"{path.name}: cannot be read as a workbook ({error}). If it opens in Excel, remove any password "
            "and save it again as .xlsx."
        ) from error


def _worksheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _worksheet_lines(path: Path, sheet: CalamineSheet, formats: WorksheetFormats) -> list[Line]:
    if sheet.end:
        check_size(path, sheet.end[0] + 1, sheet.end[1] + 1)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    plain = CellFormat()
    rows = [
        [_shown(cell, formats.get((y, x), plain)) for x, cell in enumerate(row)]
        for y, row in enumerate(values)
    ]
    with suppress(MergedCellsNotSupported):
        _fill_merged(rows, sheet.merged_cell_ranges or ())
    return [(number, cells) for number, cells in enumerate(rows, start=1) if any(cells)]


def _fill_merged(rows: list[list[str]], ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell merged downwards holds for each of its rows. One merged sideways is a title, and counts once."""
    for (top, left), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]


def _shown(value: Any, style: CellFormat) -> str:
    match value:
        case None:
            return UNCALCULATED if style.formula else ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _shown_number(value, style.code.split(";")[0])
        case datetime() if value.time() == time():
            return DateCell(value.date())
        case date():
            return DateCell(value)
    return _trimmed(str(getattr(value, "value", value)))


def _shown_number(number: float, code: str) -> str:
    if "%" in re.sub(r'"[^"]*"|\\.', "", code):
        return f"{number * 100:.15g}%"
    plain, shown = f"{number:.15g}", shown_number(number, code)
    if shown is None or shown == plain:
        return plain
    cell = NumberCell(plain)
    cell.shown = shown
    return cell
