"""Temperature matrices as SmartView, FLIR Tools, ResearchIR, Optris software and spreadsheets save them."""

import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from core.formats.text import read_text
from core.formats.thermal.conversion import Conversion
from core.formats.thermal.limits import NARROWEST_SENSOR, check_size
from core.formats.thermal.units import unit_in
from core.formats.thermal.unreadable import UnreadableError, damaged
from core.thermal.thermogram import Thermogram, Unit

MISSING = ("", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "-")
_SNIFFED_BYTES = 32_768

_FRAME_LABEL = re.compile(r"[^\W\d]+ \d+(?=[\t;,|])")
_STARTS_AS_DATA = re.compile(r"[\s;,|]*(?:[-+]?[.,]?\d|nan?\b|#?n/a|null|-?inf|-[\s;,|])", re.IGNORECASE)
_NUMBERS_ONLY = re.compile(r"(?:[-+\d\s;,.|eE]+|nan?|NaN|NA|#?N/A|null|NULL|inf)++")
_SIZE = re.compile(r"\s*(\d+)[\s;,|x]+(\d+)[\s;,|]*")
_STATED_SIDE = re.compile(r"^Image(Width|Height)=(\d+)", re.MULTILINE)
_THOUSANDS = re.compile(r"\b\d{1,3}[.,]\d{3}\b")
_SETTING = re.compile(r"\d[\s;,]*[°º˚℃℉]")
_PATH = re.compile(r"[^\t;,|]*(?:\\|/[^\t;,|]*/)[^\t;,|]*")
_NOT_TEMPERATURES = re.compile(r"units?[\s:=;,]+(counts|signal|radiance)", re.IGNORECASE)

Line = tuple[int, str]


def looks_like_matrix(path: Path) -> bool:
    """Tells an export from a sheet or notes by its first lines, whose digits are ASCII in every encoding."""
    with path.open("rb") as file:
        head = re.sub(rb"[^\x01-\x21\x23-\x7f]", b"", file.read(256))
        if _is_row_of_numbers(head.decode().strip().partition("\n")[0], 3):
            return True
        head += file.read(_SNIFFED_BYTES).translate(None, b'\0"')
    return any(_is_row_of_numbers(line, 2 * NARROWEST_SENSOR) for line in head.decode("latin-1").splitlines())


def _is_row_of_numbers(line: str, fewest: int) -> bool:
    line = line[:400]
    return bool(_NUMBERS_ONLY.fullmatch(line)) and len(re.findall(r"[\d.]+", line)) >= fewest


def read_text_export(path: Path, given: Conversion) -> Thermogram:
    """Reads a matrix of temperatures, or several as a sequence."""
    text = _unquoted(read_text(path))
    lines = list(enumerate(text.splitlines(), start=1))
    rows = [line for _, line in lines if _STARTS_AS_DATA.match(line)]
    if len(rows) < 2:
        raise UnreadableError("holds no matrix of temperatures. Export the image's temperatures as text.")
    sample = max(rows[len(rows) // 2 :][:3], key=len)
    delimiter = _delimiter(sample)
    if delimiter == " ":
        lines = [(number, " ".join(line.split())) for number, line in lines]
        sample = " ".join(sample.split())
    header, blocks = _header_and_blocks(lines, delimiter, sample.count(delimiter))
    frames = [_without_numbering(_matrix(block, delimiter)) for block in blocks]
    for block, frame in zip(blocks, frames, strict=True):
        if frame.shape != frames[0].shape:
            raise UnreadableError(
                f"has a frame of {frame.shape[1]} x {len(frame)} from line {block[0][0]}, unlike the first. "
                "It may be truncated; export it again."
            )
    values = np.stack(frames)
    check_size(*values.shape)
    _check_stated_size(header, *values.shape[1:])
    if min(values.shape[1:]) < NARROWEST_SENSOR:
        raise UnreadableError(
            f"has {values.shape[1]} rows of {values.shape[2]} values, which is no image. "
            "Export a matrix, with a row for each row of pixels."
        )
    if blocks[-1][-1] == lines[-1] and not text[-1].isspace():
        _check_last_cell(lines[-1], delimiter)
    if delimiter == "," and "." not in sample:
        _check_commas(values)
    if given.of_counts and _THOUSANDS.search(sample.replace(delimiter, " ")):
        raise UnreadableError(
            "has numbers such as 29.315, which may be degrees or thousands of counts. Import it without "
            "--scale and --offset, or export it without thousands separators."
        )
    return given.thermogram(values, stated=_stated_unit(header, counts_allowed=given.of_counts))


def _unquoted(text: str) -> str:
    """Quotes only ever guard a decimal comma here."""
    if '"' not in text:
        return text
    if re.search(r'",|,"', text):
        text = re.sub(r'"(-?\d+),(\d+)"', r"\1.\2", text)
    return text.replace('"', "")


def _delimiter(row: str) -> str:
    for delimiter in ";\t|":
        if delimiter in row.strip():
            return delimiter
    return " " if re.search(r"\d +[-+]?\d", row) else ","


def _header_and_blocks(lines: list[Line], delimiter: str, usual: int) -> tuple[list[str], list[list[Line]]]:
    """The text around the matrix, and each frame's rows. `usual` is the number of delimiters in a row."""
    header: list[str] = []
    blocks: list[list[Line]] = []
    labelled = after_gap = False
    for number, line in lines:
        if label := _FRAME_LABEL.match(line):
            line, labelled = line[label.end() :], True
        if (blocks and _STARTS_AS_DATA.match(line)) or _is_row(line, delimiter, usual):
            if not blocks or label or (after_gap and not labelled):
                blocks.append([])
            blocks[-1].append((number, line))
            after_gap = False
        else:
            after_gap = True
            header.append(line)
    if not blocks:
        raise UnreadableError("holds no matrix of temperatures. Export the image's temperatures as text.")
    heights = {len(block) for block in blocks[:-1]}
    if labelled or (len(heights) == 1 and min(len(blocks[0]), len(blocks[-1])) >= NARROWEST_SENSOR):
        return header, blocks
    return header, [[line for block in blocks for line in block]]


def _is_row(line: str, delimiter: str, usual: int) -> bool:
    """Also true for a row that is cut short or has a bad first cell, which must not pass for a title."""
    cells = line.strip(delimiter + " ").split(delimiter)
    if _NUMBERS_ONLY.fullmatch(line):
        return len(cells) > 1 and not _SIZE.fullmatch(line)
    numbers = [cell for cell in cells if _NUMBERS_ONLY.fullmatch(cell)]
    return 2 * len(numbers) > usual and numbers[:3] not in (["0", "1", "2"], ["1", "2", "3"])


def _matrix(lines: list[Line], delimiter: str) -> np.ndarray:
    rows = [line.rstrip(" ") for _, line in lines]
    widths = [row.count(delimiter) + 1 for row in rows]
    if len(set(widths)) > 1:
        rows = [row.rstrip(delimiter) for row in rows]
        widths = [row.count(delimiter) + 1 for row in rows]
    usual = max(((len(list(run)), width) for width, run in groupby(sorted(widths))))[1]
    for (number, _), width in zip(lines, widths, strict=True):
        if width != usual:
            raise UnreadableError(
                f"has ragged rows: line {number} has {width} cells where the others have {usual}. "
                "It may be truncated or edited; export it again."
            )
    check_size(1, len(rows), usual)
    cells = ("\n".join(rows) + "\n").encode().translate(bytes.maketrans(f",{delimiter}".encode(), b".\n"))
    try:
        return _numbers(cells).reshape(len(rows), usual)
    except ValueError as error:
        raise _bad_cell(lines, delimiter) from error


def _numbers(cells: bytes) -> np.ndarray:
    """One cell a line. Arrow parses these several times as fast as NumPy, and lets other threads run."""
    table = csv.read_csv(
        pa.BufferReader(cells),
        csv.ReadOptions(column_names=["value"], use_threads=False),
        csv.ParseOptions(ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"value": pa.float32()}, null_values=MISSING),
    )
    return np.asarray(table.combine_chunks().to_batches()[0].to_tensor(null_to_nan=True))


def _bad_cell(lines: list[Line], delimiter: str) -> UnreadableError:
    for number, line in lines:
        for cell in line.rstrip(" ").split(delimiter):
            if cell not in MISSING and not re.fullmatch(
                r" *[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)? *", cell
            ):
                return UnreadableError(
                    f'has "{cell[:30]}" in line {number}, which is no temperature. Export it again.'
                )
    return UnreadableError("has cells that are no temperatures. Export it again.")


def _without_numbering(matrix: np.ndarray) -> np.ndarray:
    """Drops empty outer columns, and row and column numbers, which would pass for temperatures."""
    while matrix.shape[1] > 1 and np.isnan(matrix[:, -1]).all():
        matrix = matrix[:, :-1]
    if _counts_up(matrix[0, 1:]) or _counts_up(matrix[0]):
        matrix = matrix[1:]
    while matrix.shape[1] > 1 and (np.isnan(matrix[:, 0]).all() or _counts_up(matrix[:, 0])):
        matrix = matrix[:, 1:]
    return matrix


def _counts_up(values: np.ndarray) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _check_stated_size(header: list[str], height: int, width: int) -> None:
    for side, stated in _STATED_SIDE.findall("\n".join(header)):
        if int(stated) != (found := width if side == "Width" else height):
            raise damaged(f"it states a {side.lower()} of {stated}, and has {found}")
    size = next(filter(None, map(_SIZE.fullmatch, header)), None)
    if size and sorted(map(int, size.groups())) != sorted((height, width)):
        raise UnreadableError(
            f'starts with the size "{size[0].strip()}" but holds {width} x {height} values. '
            "It is truncated or has ragged rows; export it again."
        )


def _check_last_cell(line: Line, delimiter: str) -> None:
    """A file that is cut within its last number still has whole rows."""
    *others, last = (cell.strip() for cell in line[1].split(delimiter)[-21:])
    # Spreadsheets write 20.0 as 20, so only a number that has also lost a digit before its point counts.
    if re.fullmatch(r"\d", last) and all(
        re.fullmatch(r"(?!1[0-4][.,])\d{2,}[.,]\d+", cell) for cell in others
    ):
        raise damaged(f'line {line[0]} breaks off at "{last}"')


def _check_commas(values: np.ndarray) -> None:
    """In `25,3,25,4` every second number is a decimal, and unrelated to its neighbours."""
    if values.shape[-1] < 4:
        return
    next_door, two_apart = (np.nanmean(np.abs(values[..., step:] - values[..., :-step])) for step in (1, 2))
    if next_door > 1.5 * two_apart + 1:
        raise UnreadableError(
            "uses commas both between values and as decimal marks. Export it with tabs or semicolons."
        )


def _stated_unit(header: list[str], *, counts_allowed: bool) -> Unit | None:
    """A title's unit goes before that of a camera setting such as `Reflected temperature: 68 °F`."""
    found = _NOT_TEMPERATURES.search("\n".join(header))
    if found and not (counts_allowed and found[1].lower() == "counts"):
        raise UnreadableError(
            f"holds {found[1].lower()}, not temperatures. Export it with temperature as the unit."
        )
    for line in sorted(header, key=lambda line: bool(_SETTING.search(line))):
        if unit := unit_in(_PATH.sub("", line[:400])):
            return unit
    return None
