"""`pomescope compare`, `risk` and `power`: the trial's questions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jobs.cli.context import command_group, study_of
from pomescope.terminal import aligned, result

if TYPE_CHECKING:
    import pandas as pd

app = command_group("List and remove the comparisons that are saved for the report.")

OutcomeName = Annotated[str, typer.Argument(metavar="OUTCOME")]
By = Annotated[str, typer.Option(metavar="COLUMN", help="The column with the groups, such as the treatment.")]
Adjust = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Allow for this too. Repeat for more.")
]
Within = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The unit that was treated, such as a container or a tree."),
]
Reference = Annotated[str | None, typer.Option(metavar="GROUP", help="To compare with. Else the first.")]
Score = Annotated[
    str | None, typer.Option(metavar="NAME", help="Whose incidence, if there are several scores.")
]
Phase = Annotated[
    Literal["storage", "shelf"] | None,
    typer.Option(help="Which dated values count. Else storage, unless only shelf life follows the fruit."),
]
AtWeek = Annotated[
    float | None, typer.Option(metavar="X", help="When levels are compared. Else the first week.")
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table as .csv, .parquet or .xlsx.")]


def compare(
    context: typer.Context,
    outcome: OutcomeName,
    by: By,
    adjust: Adjust = None,
    within: Within = None,
    reference: Reference = None,
    score: Score = None,
    phase: Phase = None,
    at_week: AtWeek = None,
    unreliable: Annotated[
        bool, typer.Option("--unreliable", help="Count scans whose numbers may be wrong.")
    ] = False,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Keep it for the report.")] = None,
    out: Out = None,
) -> None:
    """Compare groups of fruit. OUTCOME is incidence, a score, a measurement or an observation.

    Example: pomescope compare incidence --by treatment --adjust orchard --within container --save Browning
    """
    table = study_of(context).compare(
        outcome,
        by=by,
        adjust=adjust or (),
        within=within,
        reference=reference,
        score=score,
        phase=phase,
        at_week=at_week,
        unreliable=unreliable,
        save=save,
        out=out,
    )
    _show(table.sentence[table.term == table.term[0]], table.loc[:, :"n_apples"], out)


def risk(
    context: typer.Context,
    measure: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Try only this. Repeat for more.")
    ] = None,
    adjust: Adjust = None,
    within: Within = None,
    score: Score = None,
    out: Out = None,
) -> None:
    """Find which measures from before storage foretell the disorder.

    Example: pomescope risk --adjust treatment --adjust storage_weeks
    """
    table = study_of(context).risk(
        measure=measure or (), adjust=adjust or (), within=within, score=score, out=out
    )
    _show(table.sentence.tail(1), table.loc[:, :"n_apples"], out)


def power(
    context: typer.Context,
    outcome: OutcomeName,
    by: By,
    difference: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="To be shown. For incidence or a score, a change in the disordered share."
        ),
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="X", help="Or: half the width of the interval.")
    ] = None,
    chance: Annotated[float, typer.Option(metavar="X", help="Of showing the difference: the power.")] = 0.8,
    rate: Annotated[bool, typer.Option("--rate", help="Plan for the weekly change, not the level.")] = False,
    per_unit: Annotated[
        int | None, typer.Option(metavar="N", help="Fruit in a unit. Else as in this study.")
    ] = None,
    adjust: Adjust = None,
    within: Within = None,
    reference: Reference = None,
    score: Score = None,
    phase: Phase = None,
    at_week: AtWeek = None,
    out: Out = None,
) -> None:
    """Say how many fruit the next trial needs, from how those of this one varied.

    Example: pomescope power incidence --by treatment --within container --difference -0.2
    """
    table = study_of(context).power(
        outcome,
        by=by,
        difference=difference,
        margin=margin,
        chance=chance,
        rate=rate,
        per_unit=per_unit,
        adjust=adjust or (),
        within=within,
        reference=reference,
        score=score,
        phase=phase,
        at_week=at_week,
        out=out,
    )
    _show(table.sentence.dropna(), table.loc[:, :"margin"].dropna(how="all", axis=1), out)


@app.command("list")
def list_comparisons(context: typer.Context) -> None:
    """List the saved comparisons.

    Example: pomescope comparisons list
    """
    saved = study_of(context).list_comparisons()
    result(
        *aligned([("name", "compares"), *saved.items()])
        if saved
        else ["None is saved. Add --save NAME to `compare`."]
    )


@app.command("remove")
def remove_comparison(context: typer.Context, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Take a saved comparison out of the report.

    Example: pomescope comparisons remove Browning
    """
    study_of(context).remove_comparison(name)
    result(f"Removed the comparison {name!r}.")


def _show(sentences: "pd.Series", table: "pd.DataFrame", out: Path | None) -> None:
    cells = table.astype(object).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell)
    rows = [table.columns, *cells.where(table.notna(), "").to_numpy()]
    result(*sentences, "", *([f"Wrote {len(table)} rows to {out}."] if out else aligned(rows)))
