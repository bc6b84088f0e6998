"""What all commands share: the study that they work on."""

from pathlib import Path

import typer

import pomescope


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


def study_of(context: typer.Context) -> "pomescope.Study":
    return pomescope.open(study_folder(context)).used_from("command line")
