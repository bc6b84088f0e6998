"""`pomescope thermal masks`, `accept`, `redraw`, `leave-out`, `take-back` and `reset`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.context import study_of
from pomescope.terminal import result

Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="The end of a path, or an image_id.")]
REFIT = "`pomescope run thermal` brings the models up to date."


def masks(context: typer.Context) -> None:
    """Count the masks, and list those that wait for a review. The dashboard shows them.

    Example: pomescope thermal masks
    """
    study = study_of(context).frozen()
    result(
        ", ".join(f"{count} {state}" for state, count in study.thermal_masks.counts.most_common())
        or "No thermal images."
    )
    waiting = study.list_masks()
    for row in waiting.itertuples():
        result(f"{row.image_id}  {row.file}  {row.flag}")
    if len(waiting):
        result(
            "Look at them under Thermal, Masks in `pomescope dashboard`, or decide here with "
            "`pomescope thermal accept`, `redraw` or `leave-out`."
        )


def accept(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    all_doubtful: Annotated[bool, typer.Option("--all-doubtful", help="Accept every doubtful mask.")] = False,
) -> None:
    """Let images into the models with the masks that they have now.

    Example: pomescope thermal accept IR_0412.is2 IR_0413.is2
    """
    _report("Accepted", study_of(context).accept_masks(*names or (), all_doubtful=all_doubtful))


def redraw(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    file: Annotated[Path, typer.Argument(metavar="FILE")],
) -> None:
    """Replace an image's mask by a picture of the same size, with the fruit in white on black.

    Example: pomescope thermal redraw IR_0412.is2 IR_0412-mask.png
    """
    study_of(context).redraw_mask(name, file)
    _report("Redrew", 1)


def leave_out(context: typer.Context, names: Names) -> None:
    """Keep images in the study, but out of the models.

    Example: pomescope thermal leave-out IR_0412.is2
    """
    _report("Left out", study_of(context).leave_out_images(*names))


def take_back(context: typer.Context, names: Names) -> None:
    """End the leaving out of images. A doubt about a mask stays, and so does a redrawn one.

    Example: pomescope thermal take-back IR_0412.is2
    """
    _report("Took back", study_of(context).take_back_images(*names))


def reset(context: typer.Context, names: Names) -> None:
    """Take images back to the masks that were found, as if nobody had reviewed them.

    Example: pomescope thermal reset IR_0412.is2
    """
    _report("Reset", study_of(context).reset_masks(*names))


def _report(done: str, count: int) -> None:
    result(f"{done} {count} mask{'' if count == 1 else 's'}. {REFIT}" if count else "Nothing had to change.")


COMMANDS = (masks, accept, redraw, leave_out, take_back, reset)
