"""Telling the numbers in a column of the user's own from ids that are written in digits."""

import re
from collections.abc import Iterable, Set

from core.formats.sheets.header import split_brackets, words

_NUMBER = re.compile(r"[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]\d\d?)?")
_LEADING_ZERO = re.compile(r"[-+]?0\d.*")
_TRAILING_ZERO = re.compile(r".*\.\d+0")
_NAMES_AN_ID = re.compile(
    r"\b(id|code|label|tag|no|nr|number|lot|batch|plot|position|tree|tree fruit|tree apple)$"
)
_WRITTEN_WITH = {
    ".": re.compile(r"-?(\d+|[1-9]\d?\d?([, '\u2019]\d{3})+)(\.\d+)?"),
    ",": re.compile(r"-?(\d+|[1-9]\d?\d?([. '\u2019]\d{3})+)(,\d+)?"),
}
"""By decimal mark."""
_EXACT_DIGITS = 15
"""What Excel keeps of a whole number. Anything longer is a barcode."""


def names_an_id(header: str) -> bool:
    return bool(_NAMES_AN_ID.search(words(header)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the numbers among the cells can only be read with, unless they differ."""
    readings = ([mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(cell)] for cell in cells)
    marks = {reading[0] for reading in readings if len(reading) == 1}
    return marks.pop() if len(marks) == 1 else None


def with_plain_numbers(header: str, cells: list[str], usual_mark: str | None) -> list[str]:
    """A column of numbers with decimal points and no separators of thousands; any other as it is.

    `usual_mark` is that of the whole sheet, which settles 1,200 where the column does not.
    """
    filled = list(filter(None, cells))
    mark = decimal_mark(filled) or (None if names_an_id(header) else usual_mark)
    if mark is None or not all(map(_WRITTEN_WITH[mark].fullmatch, filled)):
        return cells
    return [re.sub(rf"[^-\d{mark}]", "", cell).replace(",", ".") for cell in cells]


def holds_numbers(header: str, cells: Set[str]) -> bool:
    """False if a cell is text, or has zeros that tell an id: 007, or 1.10 beside 1.1 or under `Code`."""
    if not all(map(_is_number, cells)):
        return False
    padded = [cell for cell in cells if _TRAILING_ZERO.fullmatch(cell)]
    has_unit = bool(split_brackets(header)[1])
    told_apart = names_an_id(header) or any(cell.rstrip("0") in cells for cell in padded)
    return not padded or has_unit or not told_apart


def only_respelled(before: str | None, now: str) -> bool:
    """True if a spreadsheet would write `before` as `now`, such as 182.50 as 182.5 or 007 as 7."""
    if before is None or not _NUMBER.fullmatch(before) or not _is_number(now):
        return False
    return float(before) == float(now) and not _TRAILING_ZERO.fullmatch(now)


def _is_number(cell: str) -> bool:
    return (
        bool(_NUMBER.fullmatch(cell))
        and not _LEADING_ZERO.fullmatch(cell)
        and len(cell.partition(".")[0].lstrip("+-")) <= _EXACT_DIGITS
    )
