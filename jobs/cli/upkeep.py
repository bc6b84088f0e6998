"""The commands that keep a study safe: `check`, `backup`, `relink` and `clean`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.context import study_of
from jobs.cli.options import DryRun
from pomescope.terminal import result


def check(context: typer.Context) -> None:
    """Find missing, corrupt and stale results, and queue their repair. Exits with 1 if anything is damaged.

    Example: pomescope check
    """
    report = study_of(context).check()
    result(*report.lines())
    if not report.sound:
        raise typer.Exit(1)


def backup(context: typer.Context, out: Annotated[Path, typer.Argument(metavar="OUT")]) -> None:
    """Copy all that cannot be computed again to a new folder, or a .zip. The copy is itself a study.

    Example: pomescope backup /safe/braeburn-2027-01-15
    """
    study_of(context).backup(out)
    result(
        f"Backed up the records, settings, photographs and masks to {out}. Raw scans and results are not in "
        "it."
    )


def relink(
    context: typer.Context,
    old: Annotated[Path, typer.Argument(metavar="OLD")],
    new: Annotated[Path, typer.Argument(metavar="NEW")],
) -> None:
    """Tell the study that raw data has moved. Nothing is computed again.

    Example: pomescope relink /media/old-disk/scans /data/scans
    """
    result(f"Relinked {study_of(context).relink(old, new)} paths.")


def clean(
    context: typer.Context,
    networks: Annotated[
        bool, typer.Option("--networks", help="Also delete superseded trained networks.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Delete results that newer inputs or settings have superseded, and list them. Trained networks stay.

    Example: pomescope clean --dry-run
    """
    cleared = study_of(context).clean(networks=networks, dry_run=dry_run)
    result(*cleared.lines())
    result(
        f"{'Would delete' if dry_run else 'Deleted'} {cleared.results} results ({cleared.size_gb:.2f} GB)."
    )
