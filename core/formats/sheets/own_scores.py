"""Scores among the user's own columns, which came before their outcome was declared."""

from collections.abc import Iterable, Mapping
from statistics import median_low

from core.formats.sheets.apple_columns import KNOWN_COLUMNS, SCORE
from core.formats.sheets.header import Column, Vocabulary
from core.formats.sheets.score_cells import is_blank, parse_score
from core.formats.sheets.score_columns import Outcomes, ScoreColumn, with_ratings
from core.trial import Rating


def score_columns_among(headers: Iterable[str], outcomes: Outcomes) -> list[ScoreColumn]:
    """Those that an import would read as scores, but for doubtful raters beside a plain column."""
    vocabulary = Vocabulary({SCORE: KNOWN_COLUMNS[SCORE]}, {}, ())
    columns = with_ratings([Column(header, vocabulary.recognise(header)[0]) for header in headers], outcomes)
    found = [column for column in columns if isinstance(column, ScoreColumn)]
    plain = {column.name for column in found}
    return [
        column
        for column in found
        if not column.rating.rater or column.surely_names_a_rater or column.rating.outcome not in plain
    ]


def scores_in(
    cells: Mapping[str, str], columns: Iterable[ScoreColumn], outcomes: Outcomes
) -> dict[Rating, float]:
    """From one apple's cells, by header. Raises `CellError` for one that is off its scale."""
    scores = {
        column.rating: parse_score(text, outcomes[column.rating.outcome])
        for column in columns
        if not is_blank(text := cells.get(column.header, ""), outcomes[column.rating.outcome])
    }
    for name in outcomes:
        named = [score for (outcome, rater), score in scores.items() if outcome == name and rater]
        if len(named) > 1 and scores.get(Rating(name)) == median_low(named):
            del scores[Rating(name)]  # It only sums the raters up.
    return scores
