"""Making a study, and asking what it holds."""

from pathlib import Path
from typing import Annotated

import typer

import pomescope
from jobs.cli.context import study_of
from pomescope.terminal import result


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a study.

    Example: pomescope init braeburn-2026
    """
    result(f"Made a study in {pomescope.create(folder).folder}. Next: go there, and use `pomescope import`.")


def status(context: typer.Context) -> None:
    """Say what the study holds, and what to do next.

    Example: pomescope --study braeburn-2026 status
    """
    result(study_of(context).status())
