"""Importing the sheet of apples. What it no longer holds is listed, and stays unless it is to be dropped."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from core.errors import InputError
from core.formats.sheets.apple_sheet import (
    PAPERS_OUTCOMES,
    AppleRow,
    AppleSheet,
    FaultyRows,
    date_order_problems,
)
from core.formats.sheets.header import loosely
from core.formats.sheets.own_numbers import only_respelled
from core.formats.sheets.refusal import counted_by_column
from core.formats.sheets.score_columns import Outcomes
from core.trial import Apple, observation_problem, scan_problem
from core.wording import listed, shortened
from db.apples import (
    changes_between,
    current_ids,
    first_ids,
    mark_simulated,
    read_apples,
    remove_apple,
    rename_apple,
    save_apples,
    score_field,
)
from db.changes import OPEN_CHANGE, Change, corrections, is_typed, read_changes
from db.history import recorded
from db.observations import read_observations
from db.photos import read_photos
from db.records import Connection, next_id
from db.scans import read_scans
from db.scores import own_headers, store_own_scores, with_own_scores
from db.settings import read_settings
from db.sheets import ImportedSheet, read_sheets, save_sheet
from db.study import StudyStore
from db.thermal import read_images
from jobs.actions.importing.report import ADDED_SHOWN, ImportReport
from jobs.actions.importing.sheet_ids import match_ids
from jobs.actions.importing.sheet_losses import (
    cells_by_apple,
    described,
    find_losses,
    held_values,
    values_of,
    without,
)
from jobs.actions.importing.sheet_own_scores import with_scores_named
from jobs.actions.importing.sheet_versions import (
    NO_SHEET,
    Versions,
    by_nobody,
    find_versions,
    outcomes_among,
    quoted,
    renamed_scores,
    scores_of,
)

Corrections = Mapping[tuple[str | None, str], Change]


class SheetReport(ImportReport):
    """`missing` is what the study keeps although the sheet no longer has it, and `dropped` what went."""

    missing: list[str] = []
    dropped: list[str] = []

    def headline(self) -> str:
        counts = super().headline()
        if self.missing:
            return f"{counts} The study keeps what is no longer in the sheet. To drop it, add --drop-missing."
        if self.dropped and not self.dry_run:
            return f"{counts} What is no longer in the sheet was dropped."
        return counts

    def details(self) -> list[str]:
        rest = "(all are listed with --dry-run)"
        missing = self.missing if self.dry_run else shortened(self.missing, most=ADDED_SHOWN, rest=rest)
        return [
            *super().details(),
            *(f"dropped: {line}" for line in self.dropped),
            *(f"no longer in the sheet: {line}" for line in missing),
        ]


def import_sheet(
    study: StudyStore,
    read: Callable[..., AppleSheet],
    *,
    dry_run: bool,
    drop_missing: bool = False,
    replaces: str | None = None,
) -> SheetReport:
    """Lists what is wrong within the sheet together with what contradicts the study.

    `read` takes the study's `outcomes`.
    """
    outcomes = read_settings(study.settings_file).all_outcomes()
    add = partial(add_sheet, outcomes=outcomes, drop_missing=drop_missing, replaces=replaces)
    try:
        sheet = read(outcomes=outcomes)
        with study.writing() as db:
            return add(db, sheet, dry_run=dry_run)
    except InputError as error:
        problems = error.problems
        if isinstance(error, FaultyRows):
            try:
                with study.reading() as db:
                    add(db, error.readable, dry_run=True)
            except InputError as more:
                problems += more.problems
        raise InputError(*counted_by_column(problems)) from error


def add_sheet(
    db: Connection,
    sheet: AppleSheet,
    *,
    dry_run: bool,
    outcomes: Outcomes = PAPERS_OUTCOMES,
    drop_missing: bool = False,
    replaces: str | None = None,
) -> SheetReport:
    stored, current = with_own_scores(read_apples(db), outcomes).apples, _corrected_ids(db)
    own = own_headers(stored)
    imported = [with_scores_named(each, own, outcomes) for each in read_sheets(db)]
    sheet = sheet.spelled_like({rater for apple in stored.values() for _, rater in apple.ratings}, own)
    ids = match_ids([row.apple_id for row in sheet.rows], stored, current, cells_by_apple(imported))
    if not replaces and stored.keys().isdisjoint(ids.meant.values()):
        _check_id_columns(sheet, imported)
    stored = {ids.renamed.get(apple_id, apple_id): apple for apple_id, apple in stored.items()}
    typed = {
        (ids.renamed.get(apple_id or "", apple_id), field): entry
        for (apple_id, field), entry in corrections(db).items()
    }
    rows = _by_apple(sheet.rows, ids.meant)

    record = _record_of(db, sheet, imported)
    new = _under_ids(record, ids.meant)
    versions = find_versions(
        new,
        [_under_ids(each, match_ids(each.filled, stored, current, stored).meant) for each in imported],
        {apple_id: _given(row) for apple_id, row in rows.items()},
        {apple_id: held_values(apple) for apple_id, apple in stored.items()},
        replaces,
    )
    report = SheetReport(what="apples", dry_run=dry_run, notes=[*_column_notes(sheet), *ids.notes])
    apples = stored | _updated(stored, rows, new, versions, typed, report.notes)
    # A column that was kept as the user's own, and is now read as scores, is not kept twice.
    as_scores = {column.header for column in sheet.score_columns}
    for apple_id in rows:
        kept = {header: text for header, text in apples[apple_id].extra.items() if header not in as_scores}
        apples[apple_id] = replace(apples[apple_id], extra=kept)
        _count(report, stored.get(apple_id), apples[apple_id])

    scans, observations = read_scans(db), read_observations(db)
    belongings = scans, read_images(db), read_photos(db), observations
    with_files = {each.apple_id for files in belongings for each in files}
    with_files = {ids.renamed.get(apple_id or "", apple_id) for apple_id in with_files}
    losses = find_losses(apples.values(), new, versions, typed, with_files)
    (report.dropped if drop_missing else report.missing).extend(described(losses, new.columns))
    report.notes += _version_notes(new, versions, replaces, has_losses=bool(losses))
    dropped = losses if drop_missing else []
    apples |= {
        loss.apple_id: without(apples[loss.apple_id], loss.values) for loss in dropped if not loss.whole
    }

    scan_dates = defaultdict(set)
    for scan in scans:
        scan_dates[ids.renamed.get(scan.apple_id, scan.apple_id)].add(scan.scan_date)
    problems = [f"{sheet.source}: {problem}" for problem in ids.problems]
    as_written = {each.sheet_id: each for each in imported}
    for last in versions.earlier[-1:]:
        problems += _rows_of_other_fruit(db, record, as_written[last.sheet_id], stored, apples)
    problems += _contradictions(sheet.source, rows, apples, scan_dates)
    problems += _kept_in_vain(sheet, apples, outcomes)
    for each in observations:
        apple_id = ids.renamed.get(each.apple_id, each.apple_id)
        if apple_id in rows and (late := observation_problem(apples[apple_id], each.date)):
            problems.append(f"{sheet.source}, row {rows[apple_id].row}: {late}")
    if problems:
        raise InputError(*problems)

    if not dry_run:
        store_own_scores(db, outcomes)
        earlier = [each.sheet_id for each in versions.earlier if each.sheet_id != record.sheet_id]
        removed = [loss.apple_id for loss in dropped if loss.whole]
        _save(db, replace(record, replaces=earlier), ids.renamed, apples.values(), removed)
        if sheet.simulated:
            mark_simulated(db, sheet.source)
    return report


def _save(
    db: Connection,
    record: ImportedSheet,
    renamed: Mapping[str, str],
    apples: Iterable[Apple],
    removed: Collection[str],
) -> None:
    with recorded(db, "import sheet", record.source):
        for old_id, new_id in renamed.items():
            rename_apple(db, old_id, new_id, source=record.source)
        changed = save_apples(db, apples, source=record.source) or renamed or removed
        for apple_id in removed:
            remove_apple(db, apple_id, source=record.source)
        is_new = record.sheet_id == next_id(db, "sheets", "sheet_id")
        save_sheet(db, replace(record, change_id=OPEN_CHANGE.get()) if is_new and changed else record)


def _contradictions(
    source: str, rows: Mapping[str, AppleRow], apples: Mapping[str, Apple], scanned: Mapping[str, set[date]]
) -> Iterator[str]:
    for apple_id, row in rows.items():
        late = (scan_problem(apples[apple_id], day) for day in sorted(scanned.get(apple_id, ())))
        for problem in [*date_order_problems(apple_id, vars(apples[apple_id])), *filter(None, late)]:
            yield f"{source}, row {row.row}: {problem}"


def _kept_in_vain(sheet: AppleSheet, apples: Mapping[str, Apple], outcomes: Outcomes) -> Iterator[str]:
    """An outcome without scores would take them from an own column, against what the user has just said."""
    taken = own_headers(apples) - own_headers(with_own_scores(apples, outcomes).apples)
    for header in sorted(taken.intersection(sheet.headed)):
        yield (
            f'{sheet.source}: column "{header}" is named after an outcome that has no scores yet, so it '
            f'cannot be kept as your own. Rename it, or --map "{header}=ignore".'
        )


def _check_id_columns(sheet: AppleSheet, imported: list[ImportedSheet]) -> None:
    """Ids that are made from other columns than before would give every apple a twin."""
    headers = {loosely(column.header) for column in sheet.columns}
    for last in [each for each in imported if each.source == sheet.source][-1:]:
        before, now = ([loosely(header) for header in each.id_from] for each in (last, sheet))
        if before != now and (headers.issuperset(before) if before else last.read_from == str(sheet.path)):
            flags = " ".join(f'--id-from "{header}"' for header in last.id_from)
            raise InputError(
                f"{sheet.source} was last imported {f'with {flags}' if flags else 'without --id-from'}, and "
                "other ids would add its apples a second time. Import it in the same way or, if these are "
                f"other apples, give --replaces {NO_SHEET}."
            )


def _rows_of_other_fruit(
    db: Connection,
    new: ImportedSheet,
    last: ImportedSheet,
    stored: Mapping[str, Apple],
    updated: Mapping[str, Apple],
) -> Iterator[str]:
    """Where an id has passed to another fruit since the `last` import, an unchanged cell is not about it."""
    for apple_id, former in first_ids(db, after=last.last_change).items():
        unchanged = new.filled.get(apple_id, {}).items() & last.filled.get(apple_id, {}).items()
        if former == apple_id or apple_id not in stored or not unchanged:
            continue
        held, given = held_values(stored[apple_id]), held_values(updated[apple_id])
        if any(held.get(field) != given.get(field) for field, _ in unchanged):
            yield (
                f"{new.source}: apple {former} was renamed to {apple_id}, but the row of {apple_id} still "
                "describes the fruit that had this id before. Correct the ids in the sheet or, if the row "
                f"is right for the renamed apple, give --replaces {NO_SHEET}."
            )


def _corrected_ids(db: Connection) -> dict[str, str | None]:
    """An apple that went with its row, and not by a person's word, comes back with it."""
    removed_by = {
        entry.apple_id: entry.source
        for entry in read_changes(db)
        if entry.field == "apple_id" and entry.new_value is None
    }
    dropped = {apple_id for apple_id, source in removed_by.items() if not is_typed(source)}
    return {former: now for former, now in current_ids(db).items() if now or former not in dropped}


def _given(row: AppleRow) -> dict[str, object]:
    return values_of(row.fields, row.ratings, row.extra)


def _by_apple(rows: Iterable[AppleRow], meant: Mapping[str, str | None]) -> dict[str, AppleRow]:
    """The row of an apple that was merged into another only fills what that one's row leaves empty."""
    found: dict[str, AppleRow] = {}
    for row in sorted(rows, key=lambda row: meant[row.apple_id] == row.apple_id):
        if apple_id := meant[row.apple_id]:
            other = found.get(apple_id, row)
            found[apple_id] = AppleRow(
                row.row,
                apple_id,
                other.fields | row.fields,
                other.ratings | row.ratings,
                other.extra | row.extra,
            )
    return dict(sorted(found.items(), key=lambda entry: entry[1].row))


def _record_of(db: Connection, sheet: AppleSheet, imported: list[ImportedSheet]) -> ImportedSheet:
    """It keeps the number of the last import of this name, if that said the same."""
    filled = {row.apple_id: {name: str(value) for name, value in _given(row).items()} for row in sheet.rows}
    columns = sorted({*sheet.headed, *map(score_field, sheet.ratings)}.union(*filled.values()))
    number, last_change = next_id(db, "sheets", "sheet_id"), next_id(db, "history", "change_id") - 1
    record = ImportedSheet(
        number, sheet.source, str(sheet.path), columns, filled, [], list(sheet.id_from), last_change
    )
    for last in [each for each in imported if each.source == sheet.source][-1:]:
        if (last.columns, last.filled) == (columns, filled):
            return replace(record, sheet_id=last.sheet_id, change_id=last.change_id)
    return record


def _under_ids(sheet: ImportedSheet, meant: Mapping[str, str | None]) -> ImportedSheet:
    """As in `_by_apple`, an apple's own row has the last word."""
    filled: dict[str, dict[str, str]] = defaultdict(dict)
    for written in sorted(sheet.filled, key=lambda written: meant[written] == written):
        if apple_id := meant[written]:
            filled[apple_id].update(sheet.filled[written])
    return replace(sheet, filled=dict(filled))


def _updated(
    stored: Mapping[str, Apple],
    rows: Mapping[str, AppleRow],
    new: ImportedSheet,
    versions: Versions,
    typed: Corrections,
    notes: list[str],
) -> dict[str, Apple]:
    """The apples of the rows. A score under a new header takes the place of that under the old one."""
    successors = renamed_scores(new, versions.earlier)
    before, elsewhere = cells_by_apple(versions.earlier), cells_by_apple(versions.others)
    carried = {gone: _carried_over(gone, versions.earlier, stored) for gone in successors}
    apples = {}
    standing: list[str] = []
    for apple_id, row in rows.items():
        old, given, said = stored.get(apple_id, Apple(apple_id)), _given(row), before.get(apple_id, {})
        # A rater who has another sheet still counts. The unnamed one is nobody in particular.
        own = said.keys() - (elsewhere.get(apple_id, {}).keys() - by_nobody(said))
        # A score that a person typed into an empty place never came from the sheet.
        own -= {gone for gone in successors if (entry := typed.get((apple_id, gone))) and not entry.old_value}
        renamed = {
            gone: come
            for gone, come in successors.items()
            if gone in own and come in given and apple_id not in carried[gone]
        }
        held, outdated = values_of(vars(old), old.ratings, old.extra), set()
        for field, name in ({name: name for name in given} | renamed).items():
            correction = typed.get((apple_id, field))
            last_said = said.get(name, said.get(field))
            if correction and _is_outdated(given[name], last_said, held.get(field), correction):
                outdated.add(name)
                standing.append(_stands(row, correction, held.get(field)))
        replaced = [gone for gone, come in renamed.items() if come not in outdated]
        apples[apple_id] = _merged(without(old, replaced), row, outdated)
    notes += shortened(standing, rest="corrections stand.")
    return apples


def _carried_over(gone: str, earlier: list[ImportedSheet], stored: Mapping[str, Apple]) -> set[str]:
    """The apples whose score an earlier import has already moved from that column to its successor."""
    last = earlier[-1]
    come = renamed_scores(last, [each for each in earlier if each.sheet_id in last.replaces]).get(gone)
    return {
        apple_id
        for apple_id, cells in last.filled.items()
        if come in cells and apple_id in stored and come in held_values(stored[apple_id])
    }


def _is_outdated(given: object, last_said: str | None, held: object, correction: Change) -> bool:
    """A cell that still says what a person typed over does not undo that. Once the two agreed, it counts."""
    return given != held and last_said != str(held) and str(given) in (last_said, correction.old_value)


def _stands(row: AppleRow, correction: Change, value: object) -> str:
    place = "the dashboard" if correction.source == "dashboard" else correction.source
    return (
        f"Row {row.row}: apple {row.apple_id}'s {correction.field} was changed from {correction.old_value} "
        f"to {'nothing' if value is None else value} in {place}, and that stands."
    )


def _merged(old: Apple, row: AppleRow, outdated: Collection[str]) -> Apple:
    def news(cells: Mapping[Any, Any], field: Callable[[Any], str] = str) -> dict[Any, Any]:
        return {name: value for name, value in cells.items() if field(name) not in outdated}

    extra = {name: text for name, text in row.extra.items() if not only_respelled(old.extra.get(name), text)}
    new = replace(
        old.with_ratings(old.ratings | news(row.ratings, score_field)),
        apple_id=row.apple_id,
        extra={**old.extra, **news(extra)},
        **news(row.fields),
    )
    return replace(new, exclusion_reason=None) if old.excluded and not new.excluded else new


def _column_notes(sheet: AppleSheet) -> Iterator[str]:
    yield from sheet.notes
    if renamed := [column for column in sheet.columns if column.header != column.name]:
        yield "Columns: " + "; ".join(f"{each.header} is {each.name or 'your own'}" for each in renamed)


def _version_notes(
    new: ImportedSheet, versions: Versions, replaces: str | None, *, has_losses: bool
) -> Iterator[str]:
    """Says what was concluded where the user may know better."""
    if replaces:
        return
    sources = [each.source for each in reversed(versions.earlier) if each.source != new.source]
    if sources and (has_losses or renamed_scores(new, versions.earlier)):
        yield (
            f"{new.source} is taken for a new version of {listed(list(dict.fromkeys(sources)))}. If it is a "
            f"separate sheet, undo any import of it, and give --replaces {NO_SHEET}."
        )
    unknown = set(new.columns).difference(*(each.columns for each in (*versions.earlier, *versions.others)))
    scored = [
        each
        for each in versions.others
        if outcomes_among(each.columns) & outcomes_among(unknown) and each.filled.keys() & new.filled.keys()
    ]
    if scored and (added := scores_of(outcomes_among(scored[-1].columns), unknown)):
        yield (
            f"The {listed(sorted(added))} counts beside the scores of {scored[-1].source}. If it takes their "
            f"place, give --replaces {quoted(scored[-1].source)}."
        )


def _count(report: ImportReport, old: Apple | None, new: Apple) -> None:
    if old is None:
        report.added.append(f"apple {new.apple_id}")
    elif old == new:
        report.unchanged += 1
    else:
        differences = (
            f"{entry.field} {entry.old_value or 'empty'} to {entry.new_value or 'empty'}"
            for entry in changes_between(old, new, "")
            if entry.old_value is not None or old != Apple(old.apple_id)
        )
        report.updated.append(f"apple {new.apple_id}: {', '.join(differences) or 'described'}")
