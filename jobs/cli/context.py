"""What all commands share: the study that they work on, and the two output streams."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from db.study import StudyStore
    from jobs.planning.plan import Plan

STUDY_VARIABLE = "POMESCOPE_STUDY"
NO_WORKER = "No worker is running. They start with `pomescope worker`, `dashboard` or `run`."


def command_group(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def study_folder(context: typer.Context) -> Path:
    return Path(context.obj)


def study_of(context: typer.Context) -> "StudyStore":
    from db.study import open_study

    return open_study(study_folder(context))


def plan_of(study: "StudyStore") -> "Plan":
    from db.snapshot import take_snapshot
    from jobs.planning.plan import Plan

    return Plan(take_snapshot(study))


def result(*lines: str) -> None:
    for line in lines:
        print(_printable(line))


def message(*lines: str) -> None:
    for line in lines:
        print(_printable(line), file=sys.stderr)


def aligned(rows: Iterable[Iterable[object]]) -> list[str]:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _printable(text: str) -> str:
    """An escape sequence in an id or a file name must not reach the terminal as a command."""
    return "".join(char if char.isprintable() or char.isspace() else ascii(char)[1:-1] for char in text)
