"""The scores in an apple sheet, whose raters have a column or a row each."""

from dataclasses import dataclass, field
from statistics import median_low

from core.formats.sheets.apple_values import CellError
from core.formats.sheets.reader import Sheet
from core.formats.sheets.rows import Row
from core.formats.sheets.score_cells import (
    doubt_about_fractions,
    how_to_declare,
    is_blank,
    parse_score,
    scale_options,
)
from core.formats.sheets.score_columns import Outcomes, ScoreColumn, rater_header, stated_scale
from core.outcomes import BROWNING, Outcome
from core.trial import Rating


@dataclass(frozen=True)
class SheetScores:
    by_row: list[dict[Rating, float]]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_scores(sheet: Sheet, outcomes: Outcomes) -> SheetScores:
    """Reads all that it can, and lists what it cannot."""
    read = SheetScores([{} for _ in sheet.rows])
    for outcome in outcomes.values():
        columns: list[ScoreColumn] = []
        for column in sheet.columns:
            if isinstance(column, ScoreColumn) and column.rating.outcome == outcome.name:
                if problem := _header_problem(column, columns, outcome):
                    read.problems.append(f'{sheet.source}: column "{column.header}" {problem}')
                else:
                    columns.append(column)
        given = {column: _cells(sheet, column, outcome, read) for column in columns}
        _assign_raters(sheet, given, outcome, read)
    return read


def _header_problem(column: ScoreColumn, earlier: list[ScoreColumn], outcome: Outcome) -> str | None:
    keep = f'keep the column as your own: --map "{column.header}=extra".'
    if (stated := stated_scale(column.header)) and stated != (outcome.low, outcome.high):
        advice = how_to_declare(outcome, scale_options(*stated))
        return f"is on another scale than {outcome.scale}. First {advice}, or {keep}"
    for other in earlier:
        if other.name == column.name:
            what = "the score" if outcome.name == BROWNING.name else outcome.name
            return f'and "{other.header}" both look like {what}. Name their raters, or {keep}'
    return None


def _cells(sheet: Sheet, column: ScoreColumn, outcome: Outcome, read: SheetScores) -> dict[int, float]:
    """A column's scores by the number of their row."""
    texts = {row.number: row.by_header.get(column.header, "") for row in sheet.rows}
    scores = {}
    for row in sheet.rows:
        if not is_blank(text := texts[row.number], outcome):
            try:
                scores[row.number] = parse_score(text, outcome)
            except CellError as error:
                read.problems.append(
                    f'{sheet.place(row)}, column "{column.header}": "{text}"{_whose(row)} {error}'
                )
    place = f'{sheet.source}: column "{column.header}"'
    if nones := sum(text.casefold() == "none" and is_blank(text, outcome) for text in texts.values()):
        read.notes.append(
            f'{place} says "none" in {nones} of its rows, which is taken for no score. If those fruit were '
            f"{outcome.sound_word}, write {outcome.low}."
        )
    if doubt := doubt_about_fractions(texts.values(), outcome):
        read.problems.append(f"{place} {doubt}")
    return scores


def _assign_raters(
    sheet: Sheet, given: dict[ScoreColumn, dict[int, float]], outcome: Outcome, read: SheetScores
) -> None:
    """Drops a column that only sums up the raters', which is no further opinion."""
    plain = next((scores for column, scores in given.items() if column.name == outcome.name), {})
    raters = {column: scores for column, scores in given.items() if column.name != outcome.name}
    named = [
        {column.rating: scores[row.number] for column, scores in raters.items() if row.number in scores}
        for row in sheet.rows
    ]
    summed = [
        plain[row.number] == median_low(scores.values()) if scores and row.number in plain else None
        for row, scores in zip(sheet.rows, named, strict=True)
    ]
    headers, prefix = [column.header for column in given], rater_header(Rating(outcome.name))
    exported = outcome.name in headers and any(header.startswith(prefix) for header in headers)
    is_summary = exported or (len(headers) > 2 and False not in summed)
    if not is_summary and False in summed:
        read.problems.extend(
            f'{sheet.source}: column "{column.header}" could be a second rater\'s {outcome.title}, or '
            f'a score of something else. Say which: --map "{column.header}={column.name}" or '
            f'--map "{column.header}=extra".'
            for column in raters
            if column.rating.rater and not column.surely_names_a_rater
        )
    for row, ratings, scores, agrees in zip(sheet.rows, read.by_row, named, summed, strict=True):
        ratings.update(scores)
        if is_summary and agrees is False:
            read.problems.append(
                f'{sheet.place(row, outcome.name)}: "{plain[row.number]}"{_whose(row)} is not the lower '
                f"median of the raters' scores, {median_low(scores.values())}. Change those, or empty this "
                "cell."
            )
        elif row.number in plain and not (is_summary and agrees):
            ratings[Rating(outcome.name, str(row.cells.get("rater", "")))] = plain[row.number]


def _whose(row: Row) -> str:
    return f" for apple {row.cells['apple_id']}" if row.cells.get("apple_id") else ""
