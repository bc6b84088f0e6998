"""`pomescope changes` and `pomescope undo`: what was done to a study, and taking it back."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from pomescope.terminal import aligned, result

app = command_group("List what was imported and corrected.")


@app.command("list")
def list_changes(
    context: typer.Context,
    apple: Annotated[str | None, typer.Option(metavar="ID", help="Only the changes to this apple.")] = None,
) -> None:
    """List the changes, one for each command or import. The changes table has their values.

    Example: pomescope changes list --apple B12
    """
    rows: list[tuple[object, ...]] = [("change", "when", "undone by", "what")]
    for each in study_of(context).list_changes(apple=apple):
        rows.append((each.change_id, each.changed_at, each.undone_by, f"{each.what} ({each.source})"))
    result(*aligned(rows))


def undo(
    context: typer.Context,
    change: Annotated[int | None, typer.Argument(metavar="[CHANGE]", show_default=False)] = None,
) -> None:
    """Take back a change, by default the latest that still stands. Undoing an undo makes it again.

    Example: pomescope undo 14
    """
    undone = study_of(context).undo(change)
    result(f"Undid change {undone.change_id} ({undone.what}).")
