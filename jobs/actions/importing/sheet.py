"""Importing the sheet of apples. An empty cell leaves what the study holds as it is."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from core.errors import InputError
from core.formats.sheets.apple_sheet import AppleRow, AppleSheet, FaultyRows, date_order_problems
from core.formats.trees.apple_ids import match_apple_id
from core.trial import Apple, scan_problem
from db.apples import changes_between, mark_simulated, read_apples, rename_apple, save_apples, score_field
from db.changes import Change, corrections
from db.records import Connection
from db.scans import read_scans
from db.study import StudyStore
from jobs.actions.importing.report import ImportReport


def import_sheet(study: StudyStore, read: Callable[[], AppleSheet], *, dry_run: bool) -> ImportReport:
    """Lists what is wrong within the sheet together with what contradicts the study."""
    try:
        sheet = read()
    except FaultyRows as faults:
        try:
            with study.reading() as db:
                add_sheet(db, faults.readable, dry_run=True)
        except InputError as more:
            raise InputError(*dict.fromkeys(faults.problems + more.problems)) from faults
        raise
    with study.writing() as db:
        return add_sheet(db, sheet, dry_run=dry_run)


def add_sheet(db: Connection, sheet: AppleSheet, *, dry_run: bool) -> ImportReport:
    stored = read_apples(db)
    former_ids = _former_ids(stored, [row.apple_id for row in sheet.rows])
    scan_dates = defaultdict(set)
    for scan in read_scans(db):
        scan_dates[scan.apple_id].add(scan.scan_date)
    corrected = corrections(db)
    report = ImportReport(what="apples", dry_run=dry_run, notes=list(sheet.notes))
    if renamed := [column for column in sheet.columns if column.header != column.name]:
        report.notes.append(
            "Columns: " + "; ".join(f"{each.header} is {each.name or 'your own'}" for each in renamed)
        )
    apples = []
    problems: list[str] = []
    for row in sheet.rows:
        old = stored.get(former_ids.get(row.apple_id, row.apple_id))
        new = _merged(old or Apple(row.apple_id), row, corrected, report.notes)
        late = [scan_problem(new, day) for day in sorted(scan_dates[old.apple_id])] if old else []
        found = [*date_order_problems(new.apple_id, vars(new)), *filter(None, late)]
        problems.extend(f"{sheet.source}, row {row.row}: {problem}" for problem in found)
        apples.append(new)
        _count(report, old, new)
    if problems:
        raise InputError(*problems)
    if not dry_run:
        for new_id, old_id in former_ids.items():
            rename_apple(db, old_id, new_id, source=sheet.source)
        save_apples(db, apples, source=sheet.source)
        if sheet.simulated:
            mark_simulated(db, sheet.source)
    return report


def _former_ids(stored: Mapping[str, Apple], sheet_ids: list[str]) -> dict[str, str]:
    """Scans that were imported before the sheet made apples such as 12, which the sheet calls B12."""
    listed = set(sheet_ids)
    new_ids = [apple_id for apple_id in sheet_ids if apple_id not in stored]
    candidates = defaultdict(list)
    for apple in stored.values():
        if new_ids and apple.apple_id not in listed and apple == Apple(apple.apple_id):
            with suppress(InputError):  # Several match, so it stays an apple of its own.
                candidates[match_apple_id(apple.apple_id, new_ids)].append(apple.apple_id)
    return {new: old[0] for new, old in candidates.items() if new in listed and len(old) == 1}


def _merged(
    old: Apple, row: AppleRow, corrected: Mapping[tuple[str | None, str], Change], notes: list[str]
) -> Apple:
    def news(
        cells: Mapping[str, Any], held: Mapping[str, Any], field: Callable[[str], str] = str
    ) -> dict[str, Any]:
        """A cell that still says what a person later corrected does not undo the correction."""
        outdated = {
            name: "the dashboard" if typed.source == "dashboard" else typed.source
            for name, value in cells.items()
            if (typed := corrected.get((old.apple_id, field(name))))
            and typed.old_value == str(value)
            and held.get(name) != value
        }
        notes.extend(
            f"Row {row.row}: apple {row.apple_id}'s {field(name)} was changed from {cells[name]} to "
            f"{held.get(name, 'nothing')} in {place}, and that stands."
            for name, place in outdated.items()
        )
        return {name: value for name, value in cells.items() if name not in outdated}

    new = replace(
        old,
        apple_id=row.apple_id,
        scores={**old.scores, **news(row.scores, old.scores, score_field)},
        extra={**old.extra, **row.extra},
        **news(row.fields, vars(old)),
    )
    return replace(new, exclusion_reason=None) if old.excluded and not new.excluded else new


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
