"""A sheet's problems as a message that fits a screen."""

import re
from collections import defaultdict
from collections.abc import Iterable

from core.wording import listed, shortened

MOST_LINES = 16
EXAMPLES = 3
"""Of each kind of problem, while there is room."""
_LONGEST_QUOTE = 80


def counted_by_column(problems: Iterable[str]) -> list[str]:
    """Problems are alike if they are in one column and end in the same remedy."""
    kinds = defaultdict(list)
    for problem in dict.fromkeys(map(_on_one_line, problems)):
        column = re.search(r'row \d+, column ("[^"]*")', problem)
        remedy = re.sub(r'"[^"]*"|\d+', "", problem).rpartition(". ")[2]
        kinds[column and column[1], remedy].append(problem)
    lines = [line for alike in kinds.values() for line in _examples(alike)]
    if len(lines) <= MOST_LINES:
        return lines
    lines = [f"{first} {_count_of(rest)}" if rest else first for first, *rest in kinds.values()]
    return shortened(lines, most=MOST_LINES - 1, rest="kinds of problem.")


def _examples(alike: list[str]) -> list[str]:
    return alike if len(alike) <= EXAMPLES + 1 else [*alike[:EXAMPLES], _count_of(alike[EXAMPLES:])]


def _count_of(rest: list[str]) -> str:
    rows = list(dict.fromkeys(row[1] for problem in rest if (row := re.search(r", rows? (\d+)", problem))))
    where = f", in row{'s' if len(rows) > 1 else ''} {listed(rows)}" if rows else ""
    return f"And {len(rest)} more like this{where}."


def _on_one_line(problem: str) -> str:
    """A cell can hold many lines."""
    parts = " ".join(problem.splitlines()).split('"')
    parts[1::2] = [
        part if len(part) <= 3 * _LONGEST_QUOTE else f"{part[:_LONGEST_QUOTE]}…" for part in parts[1::2]
    ]
    return '"'.join(parts)
