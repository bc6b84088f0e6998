"""`pomescope apples`: putting whole apples right."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from jobs.cli.options import AppleId
from pomescope.terminal import result

app = command_group("Remove, rename, merge, exclude or include an apple.")


@app.command()
def remove(context: typer.Context, apple: AppleId) -> None:
    """Take an apple out of the study, with all that belongs to it. Raw files stay.

    Example: pomescope apples remove B12
    """
    study_of(context).remove_apple(apple)
    result(f"Removed apple {apple} with its scores, scans and images. `pomescope undo` brings it back.")


@app.command()
def rename(
    context: typer.Context, apple: AppleId, new: Annotated[str, typer.Argument(metavar="NEW")]
) -> None:
    """Give an apple another id. Sheets and folders may go on using the old one.

    Example: pomescope apples rename B12 B21
    """
    study_of(context).rename_apple(apple, new)
    result(f"Apple {apple} is now apple {new}.")


@app.command()
def merge(
    context: typer.Context, apple: AppleId, into: Annotated[str, typer.Argument(metavar="INTO")]
) -> None:
    """Make two apples one. Where both have a value, that of INTO stands.

    Example: pomescope apples merge 12 B12
    """
    study_of(context).merge_apple(apple, into)
    result(f"Apple {apple} is now part of apple {into}.")


@app.command()
def exclude(
    context: typer.Context, apple: AppleId, reason: Annotated[str, typer.Argument(metavar="REASON")]
) -> None:
    """Leave an apple out of all results, for a reason that the report shows.

    Example: pomescope apples exclude B12 "rot at the stem"
    """
    study_of(context).exclude(apple, reason)
    result(f"Apple {apple} is excluded.")


@app.command()
def include(context: typer.Context, apple: AppleId) -> None:
    """Take an excluded apple back into the results.

    Example: pomescope apples include B12
    """
    study_of(context).include(apple)
    result(f"Apple {apple} is included.")
