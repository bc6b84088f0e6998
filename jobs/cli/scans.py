"""`pomescope scans`: putting single scans right."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from jobs.cli.options import AppleId, Day
from pomescope.terminal import result

app = command_group("Accept, move, choose, remove or correct a scan.")

ScanId = Annotated[
    int | None, typer.Option("--scan-id", metavar="N", help="Which of that day's scans; see the scans table.")
]


@app.command()
def accept(
    context: typer.Context,
    apple: AppleId,
    day: Day,
    undo: Annotated[bool, typer.Option("--undo", help="Keep it out of the results again.")] = False,
) -> None:
    """Let a scan whose registration is flagged into the results.

    Example: pomescope scans accept B12 2023-01-30
    """
    scan = study_of(context).accept_scan(apple, day, undo=undo)
    result(f"The scan of {scan.title} is {'flagged again' if undo else 'accepted'}.")


@app.command()
def move(
    context: typer.Context,
    apple: AppleId,
    day: Day,
    to: Annotated[str, typer.Option(metavar="APPLE", help="The apple that the scan really shows.")],
    swap: Annotated[
        bool, typer.Option("--swap", help="Also bring that apple's scan of the day here.")
    ] = False,
    scan_id: ScanId = None,
) -> None:
    """File a mislabelled scan under another apple.

    Example: pomescope scans move B12 2023-01-30 --to B13 --swap
    """
    scan = study_of(context).move_scan(apple, day, to=to, swap=swap, scan_id=scan_id)
    result(f"The scan of {scan.title} is now apple {to}'s{', and the other way round' if swap else ''}.")


@app.command()
def choose(context: typer.Context, apple: AppleId, day: Day, scan_id: ScanId = None) -> None:
    """Say which scan counts, when an apple was scanned twice in a day.

    Example: pomescope scans choose B12 2023-01-30 --scan-id 41
    """
    scan = study_of(context).choose_scan(apple, day, scan_id=scan_id)
    result(f"Scan {scan.scan_id} counts for {scan.title}.")


@app.command()
def remove(context: typer.Context, apple: AppleId, day: Day, scan_id: ScanId = None) -> None:
    """Take a scan out of the study. Its raw files stay.

    Example: pomescope scans remove B12 2023-01-30
    """
    scan = study_of(context).remove_scan(apple, day, scan_id=scan_id)
    result(f"Removed the scan of {scan.title}. Its files stay at {scan.path}.")


@app.command()
def reject(
    context: typer.Context,
    apple: AppleId,
    day: Day,
    patch: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only this patch; see the patches table.")
    ] = None,
    borrow: Annotated[
        bool, typer.Option("--borrow", help="Let another scan of the fruit correct the outline.")
    ] = False,
) -> None:
    """Reject a scan's outline, which leaves the scan out, or one of its patches.

    Example: pomescope scans reject B12 2023-01-30 --patch 2
    """
    scan = study_of(context).reject_scan(apple, day, patch=patch, borrow=borrow)
    result(f"Rejected {f'patch {patch}' if patch else 'the outline'} of {scan.title}.")


@app.command()
def undo(context: typer.Context, apple: AppleId, day: Day) -> None:
    """Take back a scan's last imported mask, or rejected patch or outline.

    Example: pomescope scans undo B12 2023-01-30
    """
    result(f"Took back the {study_of(context).undo_correction(apple, day)}.")
