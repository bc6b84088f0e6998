"""Bringing a sheet's observations into the study, as one change."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from math import isclose
from statistics import fmean

from core.errors import InputError
from core.formats.sheets.observation_columns import same_unit
from core.formats.sheets.observation_sheet import ObservationSheet, SheetReading
from core.formats.sheets.refusal import counted_by_column
from core.formats.trees.apple_ids import KnownIds, match_apple_id
from core.trial import Apple, observation_problem
from core.wording import listed
from db.apples import current_ids, first_ids, mark_simulated, read_apples
from db.history import recorded
from db.observations import (
    ObservationKey,
    StoredObservation,
    delete_observations,
    read_stored_observations,
    save_observations,
)
from db.records import Connection
from jobs.actions.importing.sheet import SheetReport

Stored = Mapping[ObservationKey, StoredObservation]
IDS_SUGGESTED = 20
"""Looking for the most similar id is slow, and a message shows only a few."""


def add_observations(
    db: Connection,
    sheet: ObservationSheet,
    *,
    reserved: Collection[str],
    skip_bad: bool,
    drop_missing: bool,
    dry_run: bool,
) -> SheetReport:
    """Adds and updates observations. `reserved` has the names that mean something else in the study."""
    apples, stored = read_apples(db), read_stored_observations(db)
    report = SheetReport(what="observations", dry_run=dry_run, notes=list(sheet.notes))
    problems = list(sheet.problems)
    readings = _of_known_apples(
        sheet, apples, current_ids(db), first_ids(db).values(), problems, report.notes
    )
    if problems and not skip_bad:
        raise InputError(*counted_by_column(problems), "To import the rest, add --skip-bad.")
    if problems and drop_missing:
        raise InputError(*counted_by_column(problems), "Nothing is dropped while these are skipped.")
    report.notes += [f"Skipped: {line}" for line in counted_by_column(problems)]

    given = _observations(_named_as_before(readings, stored, reserved), sheet.source)
    lost = _lost(given, stored, sheet.source)
    kept = {key: each for key, each in stored.items() if not (drop_missing and key in lost)}
    changed = _changed(_in_one_unit(given, kept, readings, report.notes), stored, report)
    (report.dropped if drop_missing else report.missing).extend(map(_described, lost.values()))
    report.notes += _remarks(given.values(), apples)
    if not dry_run:
        with recorded(db, "import observations", sheet.source):
            delete_observations(db, list(lost.values()) if drop_missing else [], source=sheet.source)
            save_observations(db, changed, source=sheet.source)
            if sheet.simulated:
                mark_simulated(db, sheet.source)
    return report


def _of_known_apples(
    sheet: ObservationSheet,
    apples: Mapping[str, Apple],
    former: Mapping[str, str | None],
    renamed: Collection[str],
    problems: list[str],
    notes: list[str],
) -> list[SheetReading]:
    """The readings under their apples' present ids. An observation never makes an apple."""
    if not apples:
        raise InputError("The study has no apples yet. Import their sheet or their scans first.")
    known, meant = KnownIds.with_former(apples, former), {}
    twins = set()
    first_rows: dict[str, str] = {}
    for each in sheet.readings:
        first_rows.setdefault(each.apple_id, each.row)
    for written, place in first_rows.items():
        try:
            if known.finds(written):
                found = match_apple_id(written, known)
                meant[written] = former.get(found, found)
                if found in former and found not in renamed:
                    twins.add(written)
            else:
                like = known.most_like(written) if len(problems) < IDS_SUGGESTED else None
                hint = f' (the nearest is "{like}")' if like else ""
                problems.append(
                    f'{place}: the study has no apple "{written}"{hint}. '
                    "Correct the id, or import a sheet of apples that has it first."
                )
        except InputError:
            problems.append(f'{place}: "{written}" could be several apples. Write the whole id.')
    remarks = {
        "Ids that the study spells otherwise": [
            f"{old} is {new}" for old, new in meant.items() if new and new != old
        ],
        "Apples that were removed from the study stay out of it": [old for old in meant if not meant[old]],
    }
    notes += [f"{remark}: {listed(ids)}." for remark, ids in remarks.items() if ids]
    # As in the merge itself, the values of the apple that was merged into stand.
    own = {
        (meant.get(each.apple_id), each.day, each.name)
        for each in sheet.readings
        if each.apple_id not in twins
    }
    readings = []
    for each in sheet.readings:
        apple_id = meant.get(each.apple_id)
        if not apple_id or (each.apple_id in twins and (apple_id, each.day, each.name) in own):
            continue
        if problem := observation_problem(apples[apple_id], each.day):
            problems.append(f"{each.row}: {problem}")
        else:
            readings.append(replace(each, apple_id=apple_id))
    return readings


def _named_as_before(
    readings: list[SheetReading], stored: Stored, reserved: Collection[str]
) -> list[SheetReading]:
    """Names that differ only in case are one. Within the sheet, a name must have one unit."""
    spelling = {each.name.casefold(): each.name for each in stored.values() if not each.removed}
    first_with_unit: dict[str, SheetReading] = {}
    for each in readings:
        name = spelling.setdefault(each.name.casefold(), each.name)
        if name in reserved:
            raise InputError(
                f'{each.place}: "{name}" already means something else in the study. Give the column another '
                'name, or leave it out: --map "HEADER=ignore".'
            )
        if each.unit and not same_unit(each.unit, (first := first_with_unit.setdefault(name, each)).unit):
            raise InputError(
                f'{each.place}: {name} is in "{each.unit}" here, and in "{first.unit}" at {first.place}. '
                "Convert them to one unit or, if they are different things, give them different names."
            )
    units = {name: first.unit for name, first in first_with_unit.items()}
    names = (spelling[each.name.casefold()] for each in readings)
    return [
        replace(each, name=name, unit=units.get(name, "")) for each, name in zip(readings, names, strict=True)
    ]


def _observations(readings: list[SheetReading], source: str) -> dict[ObservationKey, StoredObservation]:
    given: dict[ObservationKey, StoredObservation] = {}
    for each in readings:
        key = each.apple_id, each.day, each.name
        given.setdefault(key, StoredObservation(*key, [], each.unit, source)).readings.append(each.value)
    return given


def _lost(given: Stored, stored: Stored, source: str) -> dict[ObservationKey, StoredObservation]:
    """What earlier versions of the sheet held and it does not.

    An earlier version has the same name, or most of its observations are in this one.
    """
    held = Counter(each.source for each in stored.values())
    shared = Counter(each.source for key, each in stored.items() if key in given)
    versions = {source, *(name for name in held if 2 * shared[name] > held[name])}
    return {
        key: each
        for key, each in stored.items()
        if each.source in versions and key not in given and not each.removed
    }


def _in_one_unit(
    given: Stored, stored: Stored, readings: list[SheetReading], notes: list[str]
) -> list[StoredObservation]:
    """The sheet's observations, and the study's that gain a unit from it.

    A name's unit can change only if the sheet replaces all of its values.
    """
    units = {each.name: each.unit for each in given.values()}
    others = [
        each for key, each in stored.items() if key not in given and each.name in units and not each.removed
    ]
    held = {each.name: each.unit for each in stored.values() if each.name in units and not each.removed}
    for name, unit in held.items():
        if same_unit(unit, units[name]) or not units[name]:
            if unit and not units[name]:
                notes.append(f"{name} has no unit here, and is taken to be in {unit} as before.")
            units[name] = unit
        elif unit and any(each.name == name for each in others):
            place = next(each.place for each in readings if each.name.casefold() == name.casefold())
            raise InputError(
                f'{place}: {name} is in "{units[name]}" here, and in "{unit}" in the study. Convert the '
                "sheet, give the column another name, or take the study's out first with "
                "`pomescope observations remove`."
            )
    gaining = [each for each in others if each.unit != units[each.name]]
    return [replace(each, unit=units[each.name]) for each in (*given.values(), *gaining)]


def _changed(
    observations: list[StoredObservation], stored: Stored, report: SheetReport
) -> list[StoredObservation]:
    """Those that differ from the study's. It counts them all in the report."""
    changed, left_out = [], []
    for new in observations:
        old = stored.get(new.key)
        if old and _same_readings(old, new) and old.removed:
            left_out.append(old)
        elif old and _same_readings(old, new):
            report.unchanged += 1
        elif old and not old.removed:
            report.updated.append(f"{_described(old)} to {new.in_words}")
            changed.append(replace(new, source=old.source))
        else:
            report.added.append(_described(new))
            changed.append(new)
    if left_out:
        report.notes.append(
            f"Observations that were removed from the study stay out of it: {_some(left_out)}. "
            "To get them back, undo their removal."
        )
    return changed


def _same_readings(old: StoredObservation, new: StoredObservation) -> bool:
    """An exported table has only the mean of replicates, and importing it must not replace them."""
    is_their_mean = len(new.readings) == 1 and isclose(new.readings[0], fmean(old.readings), rel_tol=1e-12)
    return old.unit == new.unit and (is_their_mean or sorted(old.readings) == sorted(new.readings))


def _remarks(given: Iterable[StoredObservation], apples: Mapping[str, Apple]) -> list[str]:
    found = defaultdict(list)
    for each in given:
        if len(each.readings) > 1:
            found["Several readings on one day are replicates, and their mean counts"].append(each)
        if (harvest := apples[each.apple_id].harvest_date) and each.date < harvest:
            found["Check the dates of observations from before the harvest"].append(each)
    return [f"{remark}: {_some(some)}." for remark, some in found.items()]


def _described(each: StoredObservation) -> str:
    return f"apple {each.apple_id}, {each.date}, {each.name} {each.in_words}"


def _some(observations: list[StoredObservation]) -> str:
    return listed(list(map(_described, observations)), most=2, separator="; ")
