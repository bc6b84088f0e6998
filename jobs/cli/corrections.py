"""`pomescope scores`, `raters`, `thermal` and `photos`: putting single records right."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from jobs.cli.options import AppleId
from pomescope.terminal import result

scores = command_group("Set or remove a browning score.")
raters = command_group("Remove a rater.")
thermal = command_group("Remove a thermal image.")
photos = command_group("Remove a photograph.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Rater = Annotated[str | None, typer.Option(metavar="NAME", help="Whose score it is.")]


@scores.command("set")
def set_score(
    context: typer.Context,
    apple: AppleId,
    score: Annotated[int, typer.Argument(metavar="SCORE")],
    rater: Rater = None,
) -> None:
    """Give an apple a browning score. Without --rater it is its only rater's, or else the unnamed rater's.

    Example: pomescope scores set B12 3 --rater Anna
    """
    study = study_of(context)
    study.set_score(apple, score, rater=rater)
    held = study.apples.by_id[apple]
    counted = (
        f" Of its {len(held.scores)} raters' scores, {held.browning_score} counts."
        if len(held.scores) > 1
        else ""
    )
    result(f"Apple {apple} is scored {score}.{counted}")


@scores.command("remove")
def remove_score(context: typer.Context, apple: AppleId, rater: Rater = None) -> None:
    """Remove one score of an apple.

    Example: pomescope scores remove B12 --rater Anna
    """
    result(f"Removed the score {study_of(context).remove_score(apple, rater=rater)} of apple {apple}.")


@raters.command("remove")
def remove_rater(context: typer.Context, name: Name) -> None:
    """Remove every score by one rater. The unnamed rater is "".

    Example: pomescope raters remove Anna
    """
    result(f"Removed {study_of(context).remove_rater(name)} scores.")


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
