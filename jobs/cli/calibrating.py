"""`pomescope calibrate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.cli.context import study_of
from jobs.cli.options import Profile
from pomescope.terminal import message, result


def calibrate(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(metavar="[PATH]", show_default=False)] = None,
    preset: Annotated[
        Literal["paper", "none"] | None,
        typer.Option(
            help="Instead of a scan: the CT paper's values, for its scanner only, or no calibration."
        ),
    ] = None,
    profile: Profile = None,
) -> None:
    """Fit the beam-hardening correction and the density scale to a scan of juice, and use them for all scans.

    Example: pomescope calibrate /data/juice
    """
    study = study_of(context)
    if fit := study.calibrate(path, preset=preset, profile=profile):
        result(fit)
    result(f"Using {study.calibration}." if study.calibration else "The study is uncalibrated.")
    message("Scans that were reconstructed otherwise are stale until the next `pomescope run`.")
