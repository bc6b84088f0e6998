"""`pomescope thermal`, `photos` and `observations`: putting single records right."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from jobs.cli.options import AppleId
from pomescope.terminal import result

thermal = command_group("Remove a thermal image.")
photos = command_group("Remove a photograph.")
observations = command_group("Remove observations.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@thermal.command("remove")
def remove_image(context: typer.Context, name: Name) -> None:
    """Take a thermal image out of the study, by the end of its path or its image_id. Its file stays.

    Example: pomescope thermal remove 3/IR_0412.is2
    """
    result(f"Removed the thermal image. Its file stays at {study_of(context).remove_image(name).path}.")


@photos.command("remove")
def remove_photo(context: typer.Context, apple: AppleId, name: Name) -> None:
    """Take a photograph of an apple out of the study.

    Example: pomescope photos remove B12 B12.jpg
    """
    study_of(context).remove_photo(apple, name)
    result(f"Removed the photograph {name} of apple {apple}.")


@observations.command("remove")
def remove_observations(
    context: typer.Context,
    name: Name,
    apple: Annotated[str | None, typer.Option(metavar="ID", help="Only this apple's.")] = None,
    day: Annotated[str | None, typer.Option("--date", metavar="DATE", help="Only this day's.")] = None,
) -> None:
    """Take observations out of the study: all of a name, or those of an apple or a day.

    Example: pomescope observations remove Weight --apple B12 --date 2023-01-30
    """
    count = study_of(context).remove_observations(name, apple=apple, date=day)
    result(f"Observations removed: {count}. `pomescope undo` brings them back.")
