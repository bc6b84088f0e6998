"""`pomescope calibrate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from core.errors import InputError
from jobs.cli.context import message, result, study_of
from jobs.cli.options import Profile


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
    from core.ct.density import PRESETS
    from db.calibrations import read_active_calibration, use_calibration
    from db.changes import COMMAND_LINE
    from jobs.actions.calibrate import Calibrate, cupping_in, described
    from jobs.cli.progress import progress_bar

    if (path is None) == (preset is None):
        raise InputError("Give either the folder of a juice scan, or --preset.")
    study = study_of(context)
    if path:
        work = Calibrate(path=path.expanduser().resolve(), profile=profile)
        with progress_bar() as progress:
            summary = work.fit(progress)
        result(cupping_in(summary))
    with study.writing() as db:
        if preset:
            use_calibration(db, preset, PRESETS.get(preset), source=COMMAND_LINE)
        else:
            work.record(db, summary)
        active = read_active_calibration(db)
    result(
        f"Using {active.name}: {described(active.calibration)}." if active else "The study is uncalibrated."
    )
    message("Scans that were reconstructed otherwise are stale until the next `pomescope run`.")
