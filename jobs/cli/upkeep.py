"""The commands that keep a study safe: `check`, `backup`, `relink` and `clean`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.context import message, plan_of, result, study_of
from jobs.cli.options import DryRun


def check(context: typer.Context) -> None:
    """Find missing, corrupt and stale results, and queue their repair. Exits with 1 if anything is damaged.

    Example: pomescope check
    """
    from jobs.actions.check import check_of, findings
    from jobs.cli.progress import progress_bar
    from jobs.queue.control import request_stages
    from jobs.stages.catalogue import PLANNED

    study = study_of(context)
    with progress_bar() as progress:
        summary = check_of(plan_of(study), PLANNED.values()).examine(study.folder, study.results, progress)
    result(*findings(summary))
    if summary["repair"]:
        request_stages(study, summary["repair"])
        message("`pomescope run` carries the repair out, unless a worker or the dashboard already does.")
    if summary["damaged"] or summary["lost"]:
        raise typer.Exit(1)


def backup(context: typer.Context, out: Annotated[Path, typer.Argument(metavar="OUT")]) -> None:
    """Copy all that cannot be computed again to a new folder, or a .zip. The copy is itself a study.

    Example: pomescope backup /safe/braeburn-2027-01-15
    """
    from db.backup import back_up

    back_up(study_of(context), out)
    result(f"Backed up the records, settings and photographs to {out}. Raw scans and results are not in it.")


def relink(
    context: typer.Context,
    old: Annotated[Path, typer.Argument(metavar="OLD")],
    new: Annotated[Path, typer.Argument(metavar="NEW")],
) -> None:
    """Tell the study that raw data has moved. Nothing is computed again.

    Example: pomescope relink /media/old-disk/scans /data/scans
    """
    from db.changes import COMMAND_LINE
    from pomescope import upkeep

    result(f"Relinked {upkeep.relink(study_of(context), old, new, source=COMMAND_LINE)} paths.")


def clean(context: typer.Context, dry_run: DryRun = False) -> None:
    """Delete results that newer inputs or settings have superseded.

    Example: pomescope clean --dry-run
    """
    from pomescope.upkeep import clear_superseded

    cleared = clear_superseded(study_of(context), dry_run=dry_run)
    result(
        f"{'Would delete' if dry_run else 'Deleted'} {cleared.results} results ({cleared.size_gb:.2f} GB)."
    )
