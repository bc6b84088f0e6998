"""The scientist's sheet of apples, storage conditions and scores."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.formats.dates import DateOrder
from core.formats.sheets.apple_columns import DATE_COLUMNS, KNOWN_COLUMNS, SCORE
from core.formats.sheets.apple_values import (
    QUANTITIES,
    CellError,
    header_unit,
    parse_quantity,
    parse_switch,
)
from core.formats.sheets.cells import DateCell
from core.formats.sheets.header import IGNORE, Column, loosely
from core.formats.sheets.joined_ids import advice_on_joining, with_joined_ids
from core.formats.sheets.reader import NO_MAPPING, Sheet, parse_number, read_sheet
from core.formats.sheets.rows import Row
from core.formats.sheets.score_columns import Outcomes, ScoreColumn, names_another_outcome, with_ratings
from core.formats.sheets.sheet_scores import read_scores
from core.outcomes import BROWNING
from core.trial import Rating
from core.wording import listed

PAPERS_OUTCOMES: Outcomes = {BROWNING.name: BROWNING}
_OXYGEN_IN_AIR = 0.21
_EVENTS = dict(
    zip(DATE_COLUMNS, ("harvest", "the start of storage", "the end of storage", "the cut"), strict=True)
)


@dataclass(frozen=True)
class AppleRow:
    """All that the sheet says of one apple. `fields` holds only what it fills; `row` is its first row."""

    row: int
    apple_id: str
    fields: dict[str, Any]
    ratings: dict[Rating, float]
    extra: dict[str, str]


@dataclass(frozen=True)
class AppleSheet:
    """`simulated` is true for a table that was exported from a simulated study."""

    source: str
    path: Path
    rows: tuple[AppleRow, ...]
    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    simulated: bool
    id_from: tuple[str, ...] = ()

    @property
    def score_columns(self) -> list[ScoreColumn]:
        return [column for column in self.columns if isinstance(column, ScoreColumn)]

    @property
    def headed(self) -> list[str]:
        """The fields and own columns that have a header, filled or not. Scores are not among them."""
        unkept = ("apple_id", "rater", "simulated", IGNORE)
        kept = [
            each for each in self.columns if each.name not in unkept and not isinstance(each, ScoreColumn)
        ]
        return [column.name or column.header for column in kept]

    @property
    def ratings(self) -> set[Rating]:
        """For each outcome, the raters who gave a score or, before anybody has, those who have a column."""
        given = {rating for row in self.rows for rating in row.ratings}
        scored = {rating.outcome for rating in given}
        headed = (column.rating for column in self.score_columns)
        return given | {rating for rating in headed if rating.rater or rating.outcome not in scored}

    def spelled_like(self, raters: Set[str], headers: Set[str]) -> "AppleSheet":
        """With those raters and own columns in place of any that differ from them only in case."""
        rater = _spelling(raters, {rating.rater for rating in self.ratings})
        header = _spelling(headers, self.headed)
        rows = [
            replace(
                row,
                ratings={
                    Rating(outcome, rater(name)): score for (outcome, name), score in row.ratings.items()
                },
                extra={header(name): text for name, text in row.extra.items()},
            )
            for row in self.rows
        ]
        columns = [
            column.by(rater(column.rating.rater))
            if isinstance(column, ScoreColumn) and column.rating.rater
            else replace(column, header=column.header if column.name else header(column.header))
            for column in self.columns
        ]
        return replace(self, rows=tuple(rows), columns=tuple(columns))


def _spelling(known: Set[str], written: Collection[str]) -> Callable[[str], str]:
    usual = {name.casefold(): name for name in sorted(known) if name not in written}
    return lambda name: name if name in known else usual.get(name.casefold(), name)


class FaultyRows(InputError):
    """`readable` lacks the faulty cells. It lets a caller list its own problems with these."""

    def __init__(self, *problems: str, readable: AppleSheet) -> None:
        super().__init__(*problems)
        self.readable = readable


def preview_apple_sheet(
    path: Path,
    *,
    mapping: Mapping[str, str] = NO_MAPPING,
    worksheet: str | None = None,
    id_from: Sequence[str] = (),
    outcomes: Outcomes = PAPERS_OUTCOMES,
) -> Sheet:
    """Reads headers, what each is taken for, and the cells as text, even of a sheet that would be refused."""
    # The vocabulary takes any outcome for the score, and `with_ratings` then tells them apart.
    as_score = {
        header: SCORE for header, target in mapping.items() if names_another_outcome(target, outcomes)
    }
    sheet = read_sheet(
        path,
        dict(KNOWN_COLUMNS) | {name: () for name in outcomes if name != SCORE},
        mapping={**mapping, **as_score},
        worksheet=worksheet,
        repeatable=[*outcomes, "apple_id"] if id_from else list(outcomes),
        worded=list(outcomes),
    )
    targets = {loosely(header): mapping[header] for header in as_score}
    columns = [
        replace(each, mapped_to=targets.get(loosely(each.header), each.mapped_to)) for each in sheet.columns
    ]
    sheet = replace(sheet, columns=with_ratings(columns, outcomes))
    return with_joined_ids(sheet, id_from) if id_from else sheet


def read_apple_sheet(
    path: Path,
    *,
    mapping: Mapping[str, str] = NO_MAPPING,
    date_order: DateOrder | None = None,
    worksheet: str | None = None,
    id_from: Sequence[str] = (),
    outcomes: Outcomes = PAPERS_OUTCOMES,
) -> AppleSheet:
    """Reads one row per apple, or raises `InputError` with every problem.

    `mapping` is from header to column. `id_from` has the headers of the columns that make up the id.
    """
    sheet = preview_apple_sheet(
        path, mapping=mapping, worksheet=worksheet, id_from=id_from, outcomes=outcomes
    )
    problems = sheet.column_problems(required=[] if id_from else ["apple_id"])
    if not id_from and all(column.name != "apple_id" for column in sheet.columns):
        raise InputError(*problems, advice_on_joining(sheet))
    if not sheet.rows:
        raise InputError(
            *problems or [f"{sheet.source}: there are no apples below the header. Add a row for each."]
        )
    parsers = _parsers(sheet, problems)
    dates, date_problems = sheet.dates(DATE_COLUMNS, date_order)
    entries = [_entry(sheet, row, parsers, dates, problems) for row in sheet.rows]
    scores = read_scores(sheet, outcomes)
    problems += date_problems + scores.problems
    by_apple = defaultdict(list)
    for entry, ratings in zip(entries, scores.by_row, strict=True):
        by_apple[entry.apple_id].append(replace(entry, ratings=ratings))
    by_apple.pop("", None)
    clashes: dict[str, str] = {}
    apples = [_merged(sheet, rows, clashes) for rows in by_apple.values()]
    if clashes:
        problems.append(
            f"{sheet.source}: rows with the same id disagree: "
            f"{listed(list(clashes.values()), most=2, separator='; ')}. Correct them or, if they are by "
            f"different raters, add a rater column. {advice_on_joining(sheet)}"
        )
    for apple in apples:
        place = f"{sheet.source}, row {apple.row}"
        problems += [f"{place}: {problem}" for problem in date_order_problems(apple.apple_id, apple.fields)]
    flags = [apple.fields.pop("simulated", False) for apple in apples]
    notes = (*sheet.notes, *scores.notes)
    read = AppleSheet(
        sheet.source, path.resolve(), tuple(apples), sheet.columns, notes, any(flags), tuple(id_from)
    )
    if problems:
        raise FaultyRows(*problems, readable=read)
    return read


def date_order_problems(apple_id: str, fields: Mapping[str, Any]) -> list[str]:
    """Lists the given dates that break the order: harvest, start of storage, end of storage, cut."""
    events = [(name, fields[name]) for name in DATE_COLUMNS if fields.get(name)]
    blamed: set[str] = set()
    problems = []
    # Neighbours first, and each date once, so that one wrong date makes one message.
    for (earlier, first), (later, second) in sorted(
        combinations(events, 2), key=lambda pair: events.index(pair[1]) - events.index(pair[0])
    ):
        if second < first and not blamed & {earlier, later}:
            blamed |= {earlier, later}
            problems.append(
                f"apple {apple_id} has {_EVENTS[later]} ({later} {second}) before {_EVENTS[earlier]} "
                f"({earlier} {first}). Correct one of the two."
            )
    return problems


Parser = Callable[[str], Any]


def _parsers(sheet: Sheet, problems: list[str]) -> dict[Column, Parser]:
    """How to read each column, other than ids, dates, scores and the user's own."""
    parsers: dict[Column, Parser] = {}
    for column in sheet.columns:
        try:
            if column.name in QUANTITIES:
                quantity = QUANTITIES[column.name]
                unit = header_unit(column.header, quantity)
                if sheet.formats_unknown and quantity.unit == "kPa":
                    _refuse_hidden_percentages(sheet, column)
                parsers[column] = partial(parse_quantity, quantity=quantity, unit=unit)
            elif column.name in ("excluded", "simulated"):
                parsers[column] = parse_switch
            elif column.name in ("cultivar", "orchard", "exclusion_reason"):
                parsers[column] = str
        except CellError as error:
            problems.append(f'{sheet.source}: column "{column.header}" {error}')
    return parsers


def _refuse_hidden_percentages(sheet: Sheet, column: Column) -> None:
    numbers = [parse_number(row.by_header.get(column.header, "")) or 0 for row in sheet.rows]
    if 0 < max(numbers) <= _OXYGEN_IN_AIR:
        raise CellError(
            f"goes no higher than {max(numbers):g}, which may be shown as a percentage. This kind of file "
            "does not say, so save it as .xlsx."
        )


def _entry(
    sheet: Sheet,
    row: Row,
    parsers: Mapping[Column, Parser],
    dates: Mapping[tuple[int, str], date],
    problems: list[str],
) -> AppleRow:
    """One row of the sheet, without its scores."""
    apple_id = row.cells.get("apple_id", "")
    if not apple_id:
        found = next(iter(row.by_header.values()), "")
        problems.append(
            f'{sheet.place(row)}: the row with "{found}" has no apple id. Add one, or delete the row.'
        )
    elif isinstance(apple_id, DateCell):
        problems.append(
            f'{sheet.place(row, "apple_id")}: Excel has turned the id into the date "{apple_id}". '
            "Format the column as text, and type it again."
        )
    fields: dict[str, Any] = {
        name: dates[row.number, name] for name in DATE_COLUMNS if (row.number, name) in dates
    }
    for column, parse in parsers.items():
        if text := row.by_header.get(column.header):
            try:
                fields[str(column.name)] = parse(text)
            except CellError as error:
                whose = f" for apple {apple_id}" if apple_id else ""
                problems.append(f'{sheet.place(row)}, column "{column.header}": "{text}"{whose} {error}')
    extra = {
        c.header: str(row.by_header[c.header])
        for c in sheet.columns
        if not c.name and c.header in row.by_header
    }
    return AppleRow(row.number, " ".join(apple_id.split()), fields, {}, extra)


def _merged(sheet: Sheet, rows: list[AppleRow], clashes: dict[str, str]) -> AppleRow:
    """An apple's rows as one. The first cell that they fill differently goes into `clashes`, by id."""

    def agreed(part: str, label: Callable[[Any], str]) -> dict[Any, Any]:
        first: dict[Any, tuple[int, Any]] = {}
        for row in rows:
            for name, value in getattr(row, part).items():
                number, earlier = first.setdefault(name, (row.row, value))
                if value != earlier:
                    clashes.setdefault(
                        row.apple_id,
                        f"apple {row.apple_id} in rows {number} and {row.row} about {label(name)}, "
                        f'"{earlier}" against "{value}"',
                    )
        return {name: value for name, (_, value) in first.items()}

    fields = agreed("fields", str)
    scores = agreed("ratings", _in_words)
    if "exclusion_reason" in fields:
        fields.setdefault("excluded", True)
    by_raters = len({rater for _, rater in scores}) > 1 and any(
        column.name == "rater" for column in sheet.columns
    )
    extra = _comments_joined(rows) if by_raters else agreed("extra", lambda header: f'"{header}"')
    return AppleRow(rows[0].row, rows[0].apple_id, fields, scores, extra)


def _in_words(rating: Rating) -> str:
    whose = f"{rating.rater}'s score" if rating.rater else "the score"
    return whose if rating.outcome == SCORE else f"{whose} of {rating.outcome}"


def _comments_joined(rows: list[AppleRow]) -> dict[str, str]:
    """Raters' rows differ in their comments, and all are kept."""
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for header, text in row.extra.items():
            texts[header][text] = None
    return {header: "; ".join(distinct) for header, distinct in texts.items()}
