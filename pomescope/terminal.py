"""Lines for a terminal or a log."""

import sys
from collections.abc import Iterable


def result(*lines: object) -> None:
    """Prints to standard output."""
    for line in lines:
        print(_printable(str(line)))


def message(*lines: object) -> None:
    """Prints to standard error."""
    for line in lines:
        print(_printable(str(line)), file=sys.stderr)


def aligned(rows: Iterable[Iterable[object]]) -> list[str]:
    """Lays rows out in columns."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _printable(text: str) -> str:
    """An escape sequence in an id or a file name must not reach the terminal as a command."""
    return "".join(char if char.isprintable() or char.isspace() else ascii(char)[1:-1] for char in text)
