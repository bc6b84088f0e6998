"""What calamine does not tell of a workbook: how numbers are shown, and from when dates are counted.

This is read first and as a stream, so that the limits hold before calamine lays out every cell in memory.
"""

import re
import warnings
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import reduce
from itertools import chain
from pathlib import Path
from xml.parsers import expat

from core.errors import InputError
from core.formats.dates import EXCEL_EPOCH
from core.formats.sheets.limits import Tally, check_size, check_unpacked

MAC_EPOCH = date(1904, 1, 1)
_EXCEL_COLUMNS = 2**14
_XLS_1904 = b"\x22\x00\x02\x00\x01\x00\x0e\x00\x02\x00"
"""The record Date1904 when it is set, and the head of CalcPrecision, which follows it."""


@dataclass(frozen=True)
class CellFormat:
    code: str = "General"
    formula: bool = False


WorksheetFormats = dict[tuple[int, int], CellFormat]
"""By row and column, from 0."""


@dataclass(frozen=True)
class Formats:
    worksheets: Mapping[str, WorksheetFormats]
    """Empty for `.xls`."""
    epoch: date


def read_formats(path: Path) -> Formats:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return Formats({}, MAC_EPOCH if _XLS_1904 in file.read() else EXCEL_EPOCH)
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return _xlsx_formats(path, archive)
        if "content.xml" not in archive.namelist():
            raise InputError(f"{path.name}: is no .xlsx, .xls or .ods workbook. Save the table as .xlsx.")
        reader = _OpenDocument(Tally(path))
        _stream(archive, "content.xml", reader.start, reader.end, reader.text)
        return Formats(reader.worksheets, reader.epoch)


def _stream(archive: zipfile.ZipFile, member: str, *handlers: Callable[..., None] | None) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = handlers
    with archive.open(member) as content:
        parser.ParseFile(content)


def shown_number(number: float, code: str) -> str | None:
    """The number as a format such as `000`, `0.00` or `"B"00-0` shows it, unless that hides some of it."""
    parts = re.findall(r'"([^"]*)"|\\(.)|([-/ ])|(0+\.0+|0+)|(.)', code)
    if number < 0 or any(other for *_, other in parts):
        return None
    places = [digits for *_, digits, _ in parts if digits]
    decimals = len(places[-1].partition(".")[2]) if places else 0
    text = f"{number:0{len(''.join(places))}.{decimals}f}"
    if not places or float(text) != number:
        return None
    shown, spare = "", len(text) - len("".join(places))
    for *literal, digits, _ in parts:
        taken = len(digits) + spare if digits else 0
        shown, text, spare = shown + "".join(literal) + text[:taken], text[taken:], 0 if digits else spare
    return shown.strip()


def _xlsx_formats(path: Path, archive: zipfile.ZipFile) -> Formats:
    import openpyxl  # a fifth of a second that text files need not pay

    extent = _XlsxExtent(Tally(path))
    for member in archive.namelist():
        if member.endswith(".xml") and "sheet" in member.lower():
            _stream(archive, member, extent.start, extent.end, None)
    worksheets: dict[str, WorksheetFormats] = {}
    characters = 0
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            found = worksheets.setdefault(sheet.title, {})
            for cell in chain.from_iterable(sheet.iter_rows(max_row=extent.rows, max_col=extent.columns)):
                if cell.value is not None:
                    characters += len(str(cell.value))
                    check_unpacked(path, characters)
                    if cell.data_type == "f" or cell.number_format != "General":
                        style = CellFormat(cell.number_format, cell.data_type == "f")
                        found[cell.row - 1, cell.column - 1] = style
    return Formats(worksheets, book.epoch.date())


class _XlsxExtent:
    """Finds how far the filled cells reach, since the size that a worksheet states may be wrong."""

    def __init__(self, tally: Tally) -> None:
        self.rows = self.columns = 1
        self._tally = tally
        self._row = self._column = self._in_row = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "sheetData":
                self._tally.next_worksheet()
                self._row = 0
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "c":
                self._column, self._in_row = self._column + 1, self._in_row + 1
                if place := re.fullmatch(r"([A-Z]+)(\d+)", attributes.get("r", "").upper()):
                    self._row = int(place[2])
                    self._column = reduce(lambda sum_, letter: 26 * sum_ + int(letter, 36) - 9, place[1], 0)
                if self._in_row > _EXCEL_COLUMNS:
                    check_size(self._tally.path, self._row, self._in_row)
            case "v" | "is" | "f" if self._in_row:
                self._tally.add(self._row, self._column, 0)
                self.rows, self.columns = max(self.rows, self._row), max(self.columns, self._column)

    def end(self, tag: str) -> None:
        if tag.rpartition(":")[2] == "row":
            self._in_row = 0


class _OpenDocument:
    """Follows `content.xml`, in which each number comes with the text that it is shown as."""

    def __init__(self, tally: Tally) -> None:
        self.worksheets: dict[str, WorksheetFormats] = {}
        self.epoch = EXCEL_EPOCH
        self._tally = tally
        self._formats: WorksheetFormats = {}
        self._rows = self._columns = range(0)
        self._cell: dict[str, str] = {}
        self._shown = ""
        self._length = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        def following(last: range, repeats: str) -> range:
            return range(last.stop, last.stop + max(int(attributes.get(repeats, 1)), 1))

        match tag:
            case "table:null-date" if day := attributes.get("table:date-value"):
                self.epoch = date.fromisoformat(day[:10])
            case "table:table":
                self._tally.next_worksheet()
                self._formats = self.worksheets.setdefault(attributes.get("table:name", ""), {})
                self._rows = range(0)
            case "table:table-row":
                self._rows, self._columns = following(self._rows, "table:number-rows-repeated"), range(0)
            case "table:table-cell" | "table:covered-table-cell":
                self._columns = following(self._columns, "table:number-columns-repeated")
                self._cell, self._shown = attributes, ""
                self._length = sum(len(text) for name, text in attributes.items() if _is_content(name))
            case "text:s":
                self._length += max(int(attributes.get("text:c", 1)), 0)

    def text(self, text: str) -> None:
        self._length += len(text) if text.strip() or self._length else 0
        self._shown = (self._shown + text.strip())[:100]

    def end(self, tag: str) -> None:
        if tag not in ("table:table-cell", "table:covered-table-cell") or not self._length:
            return
        rows, columns = self._rows, self._columns
        count = (rows.stop - rows.start) * (columns.stop - columns.start)
        self._tally.add(rows.stop, columns.stop, count * self._length)
        if code := self._code():
            self._formats.update(dict.fromkeys(((y, x) for y in rows for x in columns), CellFormat(code)))

    def _code(self) -> str | None:
        if self._cell.get("office:value-type") == "percentage":
            return "0%"
        parts = re.fullmatch(r'([^\d"]*)(\d+(?:[.,]\d+)?)([^\d"]*)', self._shown)
        value = self._cell.get("office:value")
        if not parts or not value or self._shown.replace(",", ".") == value:
            return None
        digits = parts[2].replace(",", ".")
        zeros = re.sub(r"\d", "0", digits)
        return f'"{parts[1]}"{zeros}"{parts[3]}"' if float(digits) == float(value) else None


def _is_content(attribute: str) -> bool:
    return attribute.startswith("office:") or attribute == "table:formula"
