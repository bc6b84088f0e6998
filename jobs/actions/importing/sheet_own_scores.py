"""The record of a sheet that was imported before one of its outcomes was declared."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from core.formats.sheets.apple_values import CellError
from core.formats.sheets.own_scores import score_columns_among, scores_in
from core.formats.sheets.score_columns import Outcomes
from db.apples import rating_in, score_field
from db.sheets import ImportedSheet


def with_scores_named(sheet: ImportedSheet, still_own: Container[str], outcomes: Outcomes) -> ImportedSheet:
    """As if it had come afterwards, so that its next version shows which of those scores it has lost."""
    headers = [header for header in sheet.columns if header not in still_own and not rating_in(header)]
    columns = score_columns_among(headers, outcomes)
    if not columns:
        return sheet
    taken = {column.header for column in columns}
    filled = {}
    for apple_id, cells in sheet.filled.items():
        filled[apple_id] = {name: text for name, text in cells.items() if name not in taken}
        with suppress(CellError):  # Such a cell never became a score.
            scores = scores_in(cells, columns, outcomes)
            filled[apple_id] |= {score_field(rating): str(score) for rating, score in scores.items()}
    fields = set(sheet.columns) - taken | {score_field(column.rating) for column in columns}
    return replace(sheet, columns=sorted(fields), filled=filled)
