"""Finding a table's header among titles and notes, and telling what each of its columns is."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from core.formats.sheets.cells import HEADER_SEARCH_ROWS, Cells
from core.wording import listed

KEEP = "extra"
IGNORE = "ignore"
"""What a header can be mapped to besides a known column: kept under its own name, or left out."""

HEADERS_LISTED = 30

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[°º] ?[CF]|k?Pa|%|ppm|[mk]?g|[mc]m|ml|days|weeks|[01] ?- ?\d{1,3}|"
    r"[dmy]+[-/.][dmy]+[-/.][dmy]+",
    re.IGNORECASE,
)
_LONGEST_HEADER = 200


@dataclass(frozen=True)
class Column:
    """A header, and the known column that it was taken for: None if it is the user's own, or `IGNORE`."""

    header: str
    name: str | None
    mapped_to: str | None = None


def words(text: str) -> str:
    """Reduces a header to lower-case words without accents or punctuation: `O₂_kPa` is `o2 kpa`."""
    letters = unicodedata.normalize("NFKD", text.replace("º", "°")).casefold()
    return " ".join(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def split_brackets(header: str) -> tuple[str, str]:
    """Returns the text outside brackets, and that inside."""
    header = header.replace("\uff08", "(").replace("\uff09", ")")
    return _BRACKETS.sub(" ", header).strip(), " ".join(_BRACKETS.findall(header)).strip()


class Vocabulary:
    """Known columns, the first of which identifies a row, with the user's mapping of headers onto them."""

    def __init__(
        self, known: Mapping[str, Sequence[str]], mapping: Mapping[str, str], repeatable: Collection[str]
    ) -> None:
        self.key = next(iter(known))
        self.names = tuple(known)
        self.repeatable = repeatable
        self._mapping = {loosely(header): target for header, target in mapping.items()}
        self._spellings = [
            (name, rank, re.compile(spelling.replace(" ", " ?")))
            for name, spellings in known.items()
            for rank, spelling in enumerate([words(name), *spellings])
        ]

    def recognise(self, header: str) -> tuple[str | None, int]:
        """Finds the known column that a header spells, and how far down the list of its spellings."""
        if len(header) > _LONGEST_HEADER:
            return None, 0
        forms = dict.fromkeys([words(split_brackets(header)[0]), words(header)])
        matches = (
            (name, rank)
            for form in forms
            for name, rank, spelling in self._spellings
            if spelling.fullmatch(form)
        )
        return next(matches, (None, 0))

    def columns(self, headers: Sequence[str]) -> list[Column]:
        """Assigns headers to columns.

        Where they compete, the mapped one wins, and then the earlier spelling.
        """
        claims = [self._claim(header) for header in headers]
        best: dict[str | None, int] = {}
        for column, rank in claims:
            best[column.name] = min(rank, best.get(column.name, rank))
        return [
            column
            if rank == best[column.name] or column.name in self.repeatable
            else replace(column, name=None)
            for column, rank in claims
        ]

    def _claim(self, header: str) -> tuple[Column, int]:
        target = self._mapping.get(loosely(header))
        if target is None:
            name, rank = self.recognise(header)
            return Column(header, name), rank
        return Column(header, IGNORE if target == IGNORE else self.recognise(target)[0], target), -1

    def mapping_problems(self, columns: Sequence[Column]) -> list[str]:
        headers = [column.header for column in columns]
        present = set(map(loosely, headers))
        absent = [
            f'there is no column "{header}" to map. The headers are: {listed(headers, most=HEADERS_LISTED)}.'
            for header in self._mapping
            if header not in present
        ]
        return absent + [
            f'"{column.header}" is mapped to "{column.mapped_to}", which is no column. '
            f"Choose from {', '.join(self.names)}, {KEEP} or {IGNORE}."
            for column in columns
            if column.name is None and column.mapped_to not in (None, "", KEEP)
        ]


@dataclass(frozen=True, eq=False)
class Header:
    """The header of a grid. `body` is the index of the first line below it."""

    grid: Cells
    row: int
    body: int
    cells: list[str]
    has_key: bool
    recognised: int

    @property
    def merit(self) -> tuple[int, bool, int]:
        return self.recognised, self.has_key, sum(map(bool, self.cells))


def find_header(grid: Cells, vocabulary: Vocabulary) -> Header | None:
    """Finds the line that names the most known columns, or else the first that is about full width."""
    top = grid.lines[:HEADER_SEARCH_ROWS]
    if not top:
        return None
    widths = [sum(map(bool, cells)) for _, cells in top]
    usual_width = sorted(widths)[len(widths) // 2]
    candidates = [_header_at(grid, index, vocabulary) for index in range(len(top))]
    wide = [header for header, width in zip(candidates, widths, strict=True) if 2 * width > usual_width]
    best = max(candidates, key=lambda header: (header.recognised, header.has_key, header in wide))
    # One known word may be a title ("Apples") or a value, and not the header.
    return best if best.recognised > 1 or (best.has_key and best in wide) else wide[0]


def _header_at(grid: Cells, index: int, vocabulary: Vocabulary) -> Header:
    row, cells = grid.lines[index]
    cells = [re.sub(r"[\s\x00-\x1f]+", " ", cell).strip() for cell in cells]
    names = [column.name for column in vocabulary.columns(cells)]
    body = index + 1
    if vocabulary.key in names and body < len(grid.lines):
        below = (grid.lines[body][1] + [""] * len(cells))[: len(cells)]
        if _continues_header(cells, below, names.index(vocabulary.key)):
            cells, body = _joined(cells, below), body + 1
            names = [column.name for column in vocabulary.columns(cells)]
    return Header(grid, row, body, cells, vocabulary.key in names, len(set(names) - {None}))


def _continues_header(upper: list[str], lower: list[str], key: int) -> bool:
    """True for a row of units, or of names under a heading that spans them."""
    if lower[key] not in ("", "-", upper[key]) and not _UNIT.fullmatch(lower[key]):
        return False
    added = [
        (above, below) for above, below in zip(upper, lower, strict=True) if below not in ("", "-", above)
    ]
    if any(_UNIT.fullmatch(below) for _, below in added):
        return True
    return any(not above for above, _ in added) and all(below[0].isalpha() for _, below in added)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    joined, heading = [], ""
    for above, below in zip(upper, lower, strict=True):
        heading = above or (heading if below else "")
        if below in ("", "-", above) or f"({below})" in above:
            joined.append(above)
        else:
            joined.append(
                f"{heading} ({below.strip('()[]')})" if _UNIT.fullmatch(below) else f"{heading} {below}"
            )
    return [header.strip() for header in joined]


def loosely(header: str) -> str:
    return " ".join(unicodedata.normalize("NFC", header).split()).casefold()
