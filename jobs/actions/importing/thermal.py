"""Checking a survey of thermal images against the study, and writing it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from pydantic import BaseModel

from core.errors import InputError
from core.thermal.grades import GRADE_NAMES
from core.thermal.thermogram import Unit
from core.wording import listed
from db.apples import add_unknown_apples
from db.changes import record_changes
from db.history import FreeIds, recorded
from db.records import Connection
from db.thermal import (
    ThermalImage,
    changes_of_image,
    read_grade_names,
    read_images,
    save_grade_names,
    save_images,
)
from jobs.actions.importing.earlier_corrections import EarlierCorrections
from jobs.actions.importing.recognising import Sighting, recognise
from jobs.actions.importing.report import ImportReport
from jobs.planning.raw_image import RawImage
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
    unread_maker: str | None = None


class ThermalSurvey(Summary):
    images: list[SurveyedImage]
    grade_names: dict[int, str]
    notes: list[str]


def add_images(db: Connection, survey: ThermalSurvey, *, dry_run: bool, source: str) -> ImportReport:
    held = {image.image_id: image for image in read_images(db)}
    earlier, ids = EarlierCorrections(db), FreeIds(db, "thermal_images")
    own_names = {grade: name for grade, name in survey.grade_names.items() if name != GRADE_NAMES[grade]}
    held_names = read_grade_names(db)
    regraded = _by_held_names(own_names, held_names, any(image.grade for image in held.values()))
    images = [
        found.model_copy(
            update={
                "apple_id": found.apple_id and earlier.id_written_as(found.apple_id),
                "grade": found.grade and regraded.get(found.grade, found.grade),
            }
        )
        for found in survey.images
    ]
    known = recognise(
        [Sighting(each.path, each.fingerprint, (each.grade, each.apple_id)) for each in images],
        {
            number: Sighting(each.path, each.fingerprint, (each.imported_grade, each.filed_as))
            for number, each in held.items()
        },
        lambda number: RawImage.model_validate(held[number]).verify(),
    )
    report = ImportReport(what="thermal images", dry_run=dry_run, notes=survey.notes)
    changed, changes, copies = [], [], []
    numbers, in_place = known.same | known.copies | known.rewritten, set(known.same.values())
    for position, found in enumerate(images):
        apple_id = found.apple_id and earlier.present_id(found.apple_id)
        if position not in known.same and earlier.leaves_out(found.file, found.fingerprint, apple_id):
            continue
        old = held.get(numbers.get(position, 0))
        if old and position in known.copies and old.file == found.file and old.image_id not in in_place:
            found = found.model_copy(update={"path": old.path})  # A copy of the whole tree.
        elif position in known.copies or position in known.repeated:
            copies.append(found.file)
            continue
        new = _updated(old, found, earlier) if old else _added(ids.take(found.fingerprint), found, earlier)
        if new == old:
            report.unchanged += 1
            continue
        (report.updated if old else report.added).append(
            new.file + (f", grade {new.grade}" if new.grade else "")
        )
        changed.append(new)
        changes += changes_of_image(old, new, source)
    report.notes += [
        *_notes_on_copies(copies, [new for new in changed if new.image_id not in held]),
        *earlier.notes(),
    ]
    if pictures := sum(not (image.has_temperatures or image.unread_maker) for image in survey.images):
        report.notes.append(f"{pictures} are false-colour pictures, which have no temperatures.")
    if changed and not dry_run:
        with recorded(db, "import thermal images", source):
            add_unknown_apples(db, (image.apple_id for image in changed if image.apple_id), source=source)
            save_images(db, changed)
            save_grade_names(db, {} if held_names else own_names)
            record_changes(db, changes)
    return report


def _notes_on_copies(left_out: list[str], added: list[ThermalImage]) -> Iterator[str]:
    if left_out:
        yield (
            f"Left out, as copies of other images: {listed(left_out)}. If one belongs here instead, delete "
            "the other copy and import again."
        )
    uses = Counter(image.fingerprint for image in added)
    if twins := sorted((image.fingerprint, image.file) for image in added if uses[image.fingerprint] > 1):
        yield (
            f"Identical files have different grades or apples: {listed([file for _, file in twins])}. "
            "Remove the wrong ones with `pomescope thermal remove`."
        )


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


def _added(image_id: int, found: SurveyedImage, earlier: EarlierCorrections) -> ThermalImage:
    values = found.model_dump(exclude={"has_temperatures", "unread_maker"})
    values["day"] = found.day or (found.captured and found.captured.date())
    values["apple_id"] = found.apple_id and earlier.follow(found.apple_id)
    return ThermalImage(image_id, **values, imported_grade=found.grade, filed_as=found.apple_id)


def _updated(old: ThermalImage, found: SurveyedImage, earlier: EarlierCorrections) -> ThermalImage:
    """What this import does not say, or says as the last one did, stays as it was."""
    new = replace(
        old,
        **found.model_dump(
            exclude={"has_temperatures", "unread_maker", "file", "grade", "apple_id"}, exclude_none=True
        ),
    )
    if not Path(found.path).as_posix().endswith(f"/{old.file}") and found.path != old.path:
        new = replace(new, file=found.file)
    if found.grade not in (None, old.imported_grade):
        new = replace(new, grade=found.grade, imported_grade=found.grade)
    if (
        found.apple_id
        and found.apple_id != old.filed_as
        and not earlier.is_removed(earlier.present_id(found.apple_id))
    ):
        new = replace(new, apple_id=earlier.follow(found.apple_id), filed_as=found.apple_id)
    return new
