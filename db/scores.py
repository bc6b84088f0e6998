"""The stored scores as the declared scales read them, since `study.toml` can change at any time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from core.outcomes import BROWNING, Outcome
from core.trial import Apple
from core.wording import listed
from db.apples import read_apples, save_apples
from db.history import recorded
from db.records import Connection

if TYPE_CHECKING:
    from core.formats.sheets.score_columns import ScoreColumn

SOURCE = "study.toml"
"""Of the change that makes scores of own columns. Nobody typed those scores, so a sheet can correct them."""


@dataclass(frozen=True)
class Scored:
    apples: dict[str, Apple]
    flags: list[str]
    """A sentence for each kind of score that is stored and does not count."""


def counting_scores(stored: Mapping[str, Apple], outcomes: Mapping[str, Outcome]) -> Scored:
    """Gives the apples with just the scores that count. The others stay stored, until they are corrected."""
    adopted = with_own_scores(stored, outcomes)
    apples, strays = dict(adopted.apples), defaultdict(list)
    for apple_id, apple in adopted.apples.items():
        ratings = apple.ratings
        for rating, score in apple.ratings.items():
            if rating.outcome not in outcomes or not outcomes[rating.outcome].allows(score):
                strays[rating.outcome].append(f"{apple_id} ({ratings.pop(rating)})")
                apples[apple_id] = apple.with_ratings(ratings)
    flags = [
        f"Scores of {name} are off its scale, {outcomes[name].scale}, and do not count: apple "
        f"{listed(whose)}. Correct the scale, or import scores that are on it. The other scores may be on "
        "the old scale too."
        if name in outcomes
        else f"The study has {len(whose)} scores of {name}, which is not declared, so they do not count. "
        f"Declare it again with `pomescope outcomes set {name}`."
        for name, whose in strays.items()
    ]
    return Scored(apples, adopted.flags + flags)


def with_own_scores(stored: Mapping[str, Apple], outcomes: Mapping[str, Outcome]) -> Scored:
    """An outcome that has no scores yet takes them from the own columns that are named after it."""
    scored = {rating.outcome for apple in stored.values() for rating in apple.ratings}
    unscored = [name for name, outcome in outcomes.items() if outcome != BROWNING and name not in scored]
    apples, flags = dict(stored), []
    if unscored:
        from core.formats.sheets.own_scores import score_columns_among

        found = score_columns_among(sorted(own_headers(stored)), outcomes)
        for name in unscored:
            columns = [column for column in found if column.rating.outcome == name]
            if problem := next(_obstacles(apples, columns, outcomes[name]), None):
                flags.append(f"{problem} Until the scale or the sheet is corrected, {name} has no scores.")
            elif columns:
                apples = {key: _adopted(apple, columns, outcomes) for key, apple in apples.items()}
    return Scored(apples, flags)


def own_headers(apples: Mapping[str, Apple]) -> set[str]:
    return {header for apple in apples.values() for header in apple.extra}


def store_own_scores(db: Connection, outcomes: Mapping[str, Outcome]) -> None:
    """A change of its own, made before any score is written, which would leave those columns behind."""
    stored = read_apples(db)
    adopted = with_own_scores(stored, outcomes).apples
    if adopted != stored:
        with recorded(db, "take own columns as scores", SOURCE):
            save_apples(db, adopted.values(), source=SOURCE)


def _obstacles(apples: Mapping[str, Apple], columns: list["ScoreColumn"], outcome: Outcome) -> Iterator[str]:
    from core.formats.sheets.apple_values import CellError
    from core.formats.sheets.own_scores import scores_in
    from core.formats.sheets.score_cells import doubt_about_fractions
    from core.formats.sheets.score_columns import stated_scale

    first: dict[object, str] = {}
    for column in columns:
        if (other := first.setdefault(column.rating, column.header)) != column.header:
            yield f'The columns "{other}" and "{column.header}" both look like {outcome.name}.'
        if stated_scale(column.header) not in (None, (outcome.low, outcome.high)):
            yield f'The column "{column.header}" is on another scale than {outcome.scale}.'
        if doubt := doubt_about_fractions(
            (each.extra.get(column.header, "") for each in apples.values()), outcome
        ):
            yield f'The column "{column.header}" {doubt}'
        for apple in apples.values():
            try:
                scores_in(apple.extra, [column], {outcome.name: outcome})
            except CellError as error:
                cell = apple.extra[column.header]
                yield f'Column "{column.header}": "{cell}" for apple {apple.apple_id} {error}'


def _adopted(apple: Apple, columns: list["ScoreColumn"], outcomes: Mapping[str, Outcome]) -> Apple:
    from core.formats.sheets.own_scores import scores_in

    headers = {column.header for column in columns}
    scored = apple.with_ratings(apple.ratings | scores_in(apple.extra, columns, outcomes))
    return replace(scored, extra={name: text for name, text in apple.extra.items() if name not in headers})
