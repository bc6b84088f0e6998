"""`pomescope outcomes`, `scores` and `raters`: what the lab scores, on which scale, and single scores."""

from typing import Annotated

import typer

from jobs.cli.context import command_group, study_of
from jobs.cli.options import AppleId
from pomescope.terminal import aligned, result

outcomes = command_group("Declare what your lab scores, and its scale.")
scores = command_group("Set or remove a score.")
raters = command_group("Remove a rater.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Rater = Annotated[str | None, typer.Option(metavar="NAME", help="Whose score it is.")]
OutcomeName = Annotated[
    str | None, typer.Option(metavar="NAME", help="What was scored, if not the first of `outcomes list`.")
]


@outcomes.command("list")
def list_outcomes(context: typer.Context) -> None:
    """List the outcomes and their scales. The first is meant where none is named.

    Example: pomescope outcomes list
    """
    study = study_of(context).frozen()
    apples = study.apples.by_id.values()
    rows = [
        (
            each.name,
            f"{each.description}; {sum(a.score(each.name) is not None for a in apples)} apples scored",
        )
        for each in study.list_outcomes()
    ]
    for line in [*aligned(rows), *study.status().score_flags]:
        result(line)


@outcomes.command("set")
def set_outcome(
    context: typer.Context,
    name: Name,
    low: Annotated[int | None, typer.Option(metavar="N", help="The best score.")] = None,
    high: Annotated[
        int | None, typer.Option(metavar="N", help="The worst score; 100 for a percentage.")
    ] = None,
    disordered_from: Annotated[
        str | None, typer.Option(metavar="SCORE", help="The lowest score that counts as disordered.")
    ] = None,
    step: Annotated[float | None, typer.Option(metavar="X", help="0.5 allows half steps.")] = None,
    words: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="A word for each whole number, the best first.")
    ] = None,
) -> None:
    """Declare an outcome, or change its scale. A sheet's column of that name holds its scores.

    Example: pomescope outcomes set browning_score --low 0 --high 3 --disordered-from 1
    """
    outcome = study_of(context).set_outcome(
        name, low=low, high=high, disordered_from=disordered_from, step=step, words=words
    )
    result(f"{outcome.name} runs from {outcome.description}.")


@outcomes.command("remove")
def remove_outcome(context: typer.Context, name: Name) -> None:
    """Take back the declaration of an outcome. browning_score returns to the paper's scale, 1 to 4.

    Example: pomescope outcomes remove cavities
    """
    study_of(context).remove_outcome(name)
    result(f"{name} is no longer declared.")


@scores.command("set")
def set_score(
    context: typer.Context,
    apple: AppleId,
    score: Annotated[str, typer.Argument(metavar="SCORE")],
    rater: Rater = None,
    outcome: OutcomeName = None,
) -> None:
    """Give an apple a score. Without --rater it is its only rater's, or else the unnamed rater's.

    Example: pomescope scores set B12 3 --rater Anna
    """
    study = study_of(context)
    name = study.apples.outcome(outcome).name
    number = study.set_score(apple, score, rater=rater, outcome=name)
    held = study.apples.by_id[apple]
    count = len(held.scores_by_rater(name))
    counted = f" Of its {count} raters' scores, {held.score(name)} counts." if count > 1 else ""
    which = f" for {name}" if len(study.list_outcomes()) > 1 else ""
    result(f"Apple {apple} is scored {number}{which}.{counted}")


@scores.command("remove")
def remove_score(
    context: typer.Context, apple: AppleId, rater: Rater = None, outcome: OutcomeName = None
) -> None:
    """Remove one score of an apple.

    Example: pomescope scores remove B12 --rater Anna
    """
    removed = study_of(context).remove_score(apple, rater=rater, outcome=outcome)
    result(f"Removed the score {removed} of apple {apple}.")


@raters.command("remove")
def remove_rater(
    context: typer.Context,
    name: Name,
    outcome: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the scores of this outcome.")
    ] = None,
) -> None:
    """Remove every score by one rater. The unnamed rater is "".

    Example: pomescope raters remove Anna
    """
    result(f"Removed {study_of(context).remove_rater(name, outcome=outcome)} scores.")
