"""`pomescope classes`: the names, number and order of the study's thermal classes."""

from typing import Annotated

import typer

from core.thermal.classes import assumed_order_flag
from jobs.cli.context import command_group, study_of
from pomescope.terminal import message, result

app = command_group("List, order, rename or merge the classes of thermal images.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command("list")
def list_classes(context: typer.Context) -> None:
    """List the classes, the best first, with their numbers of images.

    Example: pomescope classes list
    """
    classes = study_of(context).list_classes()
    for each in classes:
        result(f"{each.grade}  {each.name}  ({each.n_images} images)")
    if classes[0].order_assumed:
        message(assumed_order_flag(each.name for each in classes))


@app.command("set")
def set_classes(
    context: typer.Context, names: Annotated[list[str], typer.Argument(metavar="NAME...")]
) -> None:
    """List all the classes, the best first. Images stay with their class, and new names add classes.

    If every name is new, they rename the classes in their order.

    Example: pomescope classes set Extra "Class I" "Class II"
    """
    study_of(context).set_classes(*names)
    list_classes(context)


@app.command()
def rename(context: typer.Context, name: Name, new: Annotated[str, typer.Argument(metavar="NEW")]) -> None:
    """Give a class another name. Folders and sheets may go on using the old one.

    Example: pomescope classes rename bad bruised
    """
    study_of(context).rename_class(name, new)
    list_classes(context)


@app.command()
def merge(context: typer.Context, name: Name, into: Annotated[str, typer.Argument(metavar="INTO")]) -> None:
    """Put a class's images into another, and drop it.

    Example: pomescope classes merge "Very Poor" Poor
    """
    study_of(context).merge_class(name, into)
    list_classes(context)
