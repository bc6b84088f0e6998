"""Checking a survey of thermal images against the study, and writing it."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from core.errors import InputError
from core.formats.trees.apple_ids import match_apple_id
from core.thermal.grades import GRADE_NAMES
from core.thermal.thermogram import Unit
from db.apples import add_unknown_apples, read_apples
from db.changes import change, record_changes
from db.history import unused_id
from db.records import Connection
from db.thermal import (
    ThermalImage,
    read_grade_names,
    read_images,
    save_grade_names,
    save_images,
)
from jobs.actions.importing.report import ImportReport
from jobs.planning.work import Summary


class SurveyedImage(BaseModel):
    file: str
    path: str
    fingerprint: str
    unit: Unit | None
    apple_id: str | None
    day: date | None
    captured: datetime | None
    grade: int | None
    pixels: int
    simulated: bool
    has_temperatures: bool


class ThermalSurvey(Summary):
    images: list[SurveyedImage]
    grade_names: dict[int, str]
    notes: list[str]


def add_images(db: Connection, survey: ThermalSurvey, *, dry_run: bool, source: str) -> ImportReport:
    held, apples, free_id = read_images(db), read_apples(db), unused_id(db, "thermal_images")
    own_names = {grade: name for grade, name in survey.grade_names.items() if name != GRADE_NAMES[grade]}
    held_names = read_grade_names(db)
    regraded = _by_held_names(own_names, held_names, any(image.grade for image in held))
    by_path = {image.path: image for image in held}
    by_contents = {(image.file, image.fingerprint): image for image in held}
    report = ImportReport(what="thermal images", dry_run=dry_run, notes=survey.notes)
    changed, changes = [], []
    for found in survey.images:
        old = by_path.get(found.path) or by_contents.get((found.file, found.fingerprint))
        apple_id = found.apple_id and match_apple_id(found.apple_id, apples)
        grade = found.grade and regraded.get(found.grade, found.grade)
        new = _merged(
            old, found.model_copy(update={"apple_id": apple_id, "grade": grade}), free_id + len(report.added)
        )
        if new == old:
            report.unchanged += 1
            continue
        (report.updated if old else report.added).append(
            new.file + (f", grade {new.grade}" if new.grade else "")
        )
        changed.append(new)
        if old and old.grade != new.grade:
            changes.append(change(new.apple_id, f"grade of {new.file}", old.grade, new.grade, source))
    if pictures := sum(not image.has_temperatures for image in survey.images):
        report.notes.append(f"{pictures} are false-colour pictures, which have no temperatures.")
    if not dry_run:
        add_unknown_apples(db, (image.apple_id for image in changed if image.apple_id), source=source)
        save_images(db, changed)
        save_grade_names(db, {} if held_names else own_names)
        record_changes(db, changes)
    return report


def _by_held_names(own: dict[int, str], held: dict[int, str], has_grades: bool) -> dict[int, int]:
    """Class folders with names of their own are numbered per import, and must agree with the study's."""
    grades = {name.casefold(): grade for grade, name in held.items()}
    if unknown := [name for name in own.values() if name.casefold() not in grades and (held or has_grades)]:
        known = ", ".join(f"{grade} {name}" for grade, name in (held or GRADE_NAMES).items())
        raise InputError(
            f'The class folder "{unknown[0]}" is none of the study\'s grades ({known}). '
            "Rename it, or give the grades with --labels."
        )
    return {grade: grades[name.casefold()] for grade, name in own.items() if held}


def _merged(old: ThermalImage | None, found: SurveyedImage, free_id: int) -> ThermalImage:
    """What this import does not say stays as it was."""
    values = found.model_dump(exclude={"has_temperatures"})
    if old is None:
        values["day"] = found.day or (found.captured and found.captured.date())
        return ThermalImage(free_id, **values, imported_grade=found.grade)
    said: dict[str, Any] = {name: value for name, value in values.items() if value is not None} | {
        "file": old.file
    }
    if found.grade not in (None, old.imported_grade):
        said["imported_grade"] = found.grade
    else:
        said.pop("grade", None)
    if Path(old.path).exists():
        said["path"] = old.path
    return replace(old, **said)
