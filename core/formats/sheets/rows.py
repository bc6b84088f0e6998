"""The data rows among the lines under a table's header."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from core.formats.sheets.cells import Line, as_shown
from core.formats.sheets.header import IGNORE, Column, Header, Vocabulary, words
from core.formats.sheets.own_numbers import decimal_mark, names_an_id, with_plain_numbers

MISSING = frozenset(
    (
        "",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "?",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "nat",
        "null",
        "\\n",
    )
)
MISSING_IN_KNOWN_COLUMNS = MISSING | {
    "none",
    "nd",
    "n.d.",
    "missing",
    "unknown",
    "tbd",
    "nvt",
    "n.v.t.",
    "k.a.",
}
"""A column of the user's own can mean these literally, as in `Treatment: none`."""

_TEXT_COLUMNS = (None, "orchard", "cultivar", "rater")
_SUMMARY = re.compile(
    r"(grand |sub ?)?(totals?|totaal|sum|summe|mean|average|avg|gemiddelde?|mittelwert|moyenne|median|count)"
    r"( [a-z ]+)?|sd|stdev|std dev|n \d+|\d+ (rows?|records?|apples|fruits?)( [a-z]+)?"
)
_STATISTIC = re.compile(r"min|max|minimum|maximum|se|sem|std|n")


@dataclass(frozen=True)
class Row:
    """The filled cells as text: `cells` by known column, and `by_header` for every column."""

    number: int
    cells: Mapping[str, str]
    by_header: Mapping[str, str]


def data_lines(lines: list[Line], header: Header, vocabulary: Vocabulary) -> tuple[list[Line], list[Line]]:
    """Parts the data rows from the comments, totals and footnotes among them.

    Repeated headers are dropped.
    """
    names = [column.name for column in vocabulary.columns(header.cells)]
    key = names.index(vocabulary.key) if header.has_key else 0
    lines = [
        (number, cells + [""] * (len(header.cells) - len(cells)))
        for number, cells in lines
        if not all(cell.casefold() in MISSING or not cell.strip("-=_:`*") for cell in cells)
        and not (header.has_key and cells[key : key + 1] == [header.cells[key]])
    ]
    # Prose has more words than the ids of the rows that are surely data: well-filled ones, and the first.
    sure = [
        cells for at, (_, cells) in enumerate(lines) if _is_well_filled(cells) or (at == 0 and cells[key])
    ]
    spaces_in_ids = max((cells[key].count(" ") for cells in sure), default=0)
    body: list[Line] = []
    left_out: list[Line] = []
    in_footer = False
    for number, cells in lines:
        is_summary = _is_summary(cells, key) or (
            in_footer and bool(_STATISTIC.fullmatch(words(first_filled(cells))))
        )
        in_footer = is_summary
        (left_out if is_summary or _is_comment(cells, key, spaces_in_ids) else body).append((number, cells))
    return body, left_out


def tidy_rows(
    body: list[Line], columns: Mapping[int, Column], key: str, *, is_text: bool, worded: Collection[str]
) -> tuple[Row, ...]:
    # A workbook's numbers come with points, whatever its author typed elsewhere.
    values = (cells[x] for _, cells in body for x, column in columns.items() if column.name != key)
    mark = decimal_mark(values) if is_text else None
    cells_of = {
        column: _tidied([cells[x] for _, cells in body], column, key, mark, worded)
        for x, column in columns.items()
    }
    rows = []
    for index, (number, _) in enumerate(body):
        filled = [(column, cells[index]) for column, cells in cells_of.items() if cells[index]]
        named = {column.name: text for column, text in filled if column.name and column.name != IGNORE}
        rows.append(Row(number, named, {column.header: text for column, text in filled}))
    return tuple(rows)


def first_filled(cells: list[str]) -> str:
    return next(filter(None, cells))


def _is_summary(cells: list[str], key: int) -> bool:
    label = cells[key] or first_filled(cells)
    return bool(_SUMMARY.fullmatch(words(label))) and not re.search(r"^[nN][-_. ]?\d+$|\w[./\\]\w", label)


def _is_comment(cells: list[str], key: int, spaces_in_ids: int) -> bool:
    """A comment, or a line of prose. A lone id is an apple about which nothing is known yet."""
    if re.match(r"(#|//|\*) |(notes?|source|legend|remarks?):", cells[0], re.IGNORECASE):
        return True
    text = cells[key] or first_filled(cells)
    if _is_well_filled(cells) or not re.search(r"[^\W\d]{2}", text):
        return False
    if not cells[key]:
        return sum(map(bool, cells)) == 1 and (" " in text or text.endswith(":"))
    return text.count(" ") > spaces_in_ids + 1 or bool(re.search(r":( |$)", text))


def _is_well_filled(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > max(len(cells) // 2, 1)


def _shows_ids(column: Column, cells: list[str], shown: list[str]) -> bool:
    """Whether the formats of a column are part of its values, as in 007, or only dress up a measurement."""
    padded = any(
        re.match(r"0\d|[^\W\d]", text) for cell, text in zip(cells, shown, strict=True) if cell != text
    )
    told_apart = len(set(shown)) > len(set(cells))
    return padded or told_apart or names_an_id(column.header) or column.name is not None


def _tidied(
    cells: list[str], column: Column, key: str, mark: str | None, worded: Collection[str]
) -> list[str]:
    """A column with missing values blank, and without what a locale or data frame did to its numbers."""
    missing = MISSING if column.name in (None, key, *worded) else MISSING_IN_KNOWN_COLUMNS
    cells = ["" if cell.casefold() in missing else cell for cell in cells]
    shown = list(map(as_shown, cells))
    if column.name in (key, "apple_id") or (
        column.name in _TEXT_COLUMNS and _shows_ids(column, cells, shown)
    ):
        cells = shown
    filled = list(filter(None, cells))
    if column.name and all(re.fullmatch(r"\d+[.,]0", cell) for cell in filled):
        return [cell[:-2] for cell in cells]
    return cells if column.name else with_plain_numbers(column.header, cells, mark)
