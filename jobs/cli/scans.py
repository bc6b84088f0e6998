"""`pomescope scans`: putting single scans right."""

from typing import TYPE_CHECKING, Annotated

import typer

from jobs.cli.context import command_group, plan_of, result, study_of
from jobs.cli.options import AppleId, Day, typed_date

if TYPE_CHECKING:
    from db.scans import Scan
    from jobs.planning.plan import Plan

app = command_group("Accept, move, choose or remove a scan.")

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
    from db.changes import COMMAND_LINE
    from pomescope.editing import accept_scan

    plan, scan = _named(context, apple, day)
    accept_scan(plan, scan, not undo, source=COMMAND_LINE)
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
    from db.changes import COMMAND_LINE
    from pomescope.editing import move_scan

    plan, scan = _named(context, apple, day, scan_id)
    move_scan(plan.snapshot.study, scan.scan_id, to, swap=swap, source=COMMAND_LINE)
    result(f"The scan of {scan.title} is now apple {to}'s{', and the other way round' if swap else ''}.")


@app.command()
def choose(context: typer.Context, apple: AppleId, day: Day, scan_id: ScanId = None) -> None:
    """Say which scan counts, when an apple was scanned twice in a day.

    Example: pomescope scans choose B12 2023-01-30 --scan-id 41
    """
    from db.changes import COMMAND_LINE
    from pomescope.editing import choose_scan

    plan, scan = _named(context, apple, day, scan_id)
    choose_scan(plan.snapshot.study, scan.scan_id, source=COMMAND_LINE)
    result(f"Scan {scan.scan_id} counts for {scan.title}.")


@app.command()
def remove(context: typer.Context, apple: AppleId, day: Day, scan_id: ScanId = None) -> None:
    """Take a scan out of the study. Its raw files stay.

    Example: pomescope scans remove B12 2023-01-30
    """
    from db.changes import COMMAND_LINE
    from pomescope.editing import remove_scan

    plan, scan = _named(context, apple, day, scan_id)
    remove_scan(plan.snapshot.study, scan.scan_id, source=COMMAND_LINE)
    result(f"Removed the scan of {scan.title}. Its files stay at {scan.path}.")


def _named(context: typer.Context, apple: str, day: str, scan_id: int | None = None) -> "tuple[Plan, Scan]":
    from pomescope.editing import find_scan

    plan = plan_of(study_of(context))
    return plan, find_scan(plan.snapshot, apple, typed_date(day), scan_id)
