"""Checking a survey of thermal images against the study, and writing it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from core.thermal.classes import ThermalClass, spelling_of
from core.thermal.thermogram import Unit
from core.wording import listed
from db.apples import add_unknown_apples
from db.changes import record_changes
from db.classes import read_classes, save_classes
from db.history import FreeIds, recorded
from db.records import Connection
from db.thermal import (
    ThermalImage,
    changes_of_image,
    delete_image,
    read_images,
    regraded,
    save_images,
)
from jobs.actions.importing.earlier_corrections import EarlierCorrections
from jobs.actions.importing.recognising import Sighting, recognise
from jobs.actions.importing.report import ImportReport
from jobs.planning.raw_image import RawImage
from jobs.planning.work import Summary

if TYPE_CHECKING:
    from core.formats.thermal.filing import Filing


class SurveyedImage(BaseModel):
    file: str
    path: str
    fingerprint: str
    unit: Unit | None
    apple_id: str | None
    day: date | None
    captured: datetime | None
    written_class: str | None
    pixels: int
    simulated: bool
    has_temperatures: bool
    has_colours: bool = True
    unread_maker: str | None = None
    options_used: tuple[str, ...] = ()
    scale: float | None = None
    offset: float | None = None
    grade: int | None = None
    filed_class: str | None = None
    """Both are known once it has been filed under the study's classes."""


_NOT_STORED = {"has_temperatures", "has_colours", "unread_maker", "options_used", "written_class"}


class ThermalSurvey(Summary):
    images: list[SurveyedImage]
    root: str
    """The name of the imported folder."""
    notes: list[str]


def add_images(db: Connection, survey: ThermalSurvey, *, dry_run: bool, source: str) -> ImportReport:
    classes, before = read_classes(db), {image.image_id: image for image in read_images(db)}
    filing = _filing(survey, classes, list(before.values()))
    grades = {name: grade for grade, name in enumerate(filing.classes.names, start=1)}
    by_spelling = {spelling_of(each.name): each for each in classes}
    was = {name: each for name in grades if (each := by_spelling.get(spelling_of(name)))}
    new_grades = {each.grade: grades[name] for name, each in was.items()}
    held = {number: regraded(image, new_grades) for number, image in before.items()}
    earlier, ids = EarlierCorrections(db), FreeIds(db, "thermal_images")
    images = [
        found.model_copy(
            update={
                "apple_id": found.apple_id and earlier.id_written_as(found.apple_id),
                "grade": grades.get(filing.class_of.get(found.file, "")),
                "filed_class": filing.word_of.get(found.file),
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
    report = ImportReport(what="thermal images", dry_run=dry_run, notes=[*filing.notes, *survey.notes])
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
        if new != old:
            changed.append(new)
            changes += changes_of_image(old, new, source)
        if old and replace(new, filed_class=old.filed_class) == before[old.image_id]:
            report.unchanged += 1
        else:
            (report.updated if old else report.added).append(
                new.file
                + (f", grade {new.grade} ({filing.classes.names[new.grade - 1]})" if new.grade else "")
            )
    present = {held[number].fingerprint for number in in_place}
    lost = [
        image
        for number, image in held.items()
        if number not in in_place and image.fingerprint in present and not Path(image.path).exists()
    ]
    if lost:
        report.notes.append(
            f"Removed, as copies whose files are gone: {listed([each.file for each in lost])}."
        )
    report.notes += [
        *_notes_on_copies(copies, [new for new in changed if new.image_id not in held]),
        *earlier.notes(),
    ]
    report.notes += _notes_on_temperatures(
        survey.images, [*(held | {new.image_id: new for new in changed}).values()]
    )
    if not dry_run:
        with recorded(db, "import thermal images", source):
            named = [(was[name].class_id if name in was else None, name) for name in grades]
            save_classes(db, named, order_assumed=filing.classes.order_assumed, source=source)
            add_unknown_apples(db, (image.apple_id for image in changed if image.apple_id), source=source)
            save_images(db, changed)
            record_changes(db, changes)
            for image in lost:
                delete_image(db, image, only_as=(), source=source)
    return report


def _notes_on_temperatures(found: list[SurveyedImage], held: list[ThermalImage]) -> Iterator[str]:
    lacking = [image for image in found if not (image.has_temperatures or image.unread_maker)]
    if pictures := sum(image.has_colours for image in lacking):
        yield f"{pictures} are false-colour pictures, which have no temperatures."
    converted = {image.fingerprint for image in held if _conversion_of(image)}
    if counts := sum(not image.has_colours and image.fingerprint not in converted for image in lacking):
        yield (
            f"{counts} hold whole numbers, which are taken as grey levels. If they count degrees, import "
            "them again with --scale and --unit, such as 0.01 and K for hundredths of a kelvin."
        )


def _conversion_of(image: SurveyedImage | ThermalImage) -> dict[str, Any]:
    """Unit, scale and offset, if any of them was given. They only make sense together."""
    given = {"unit": image.unit, "scale": image.scale, "offset": image.offset}
    return given if set(given.values()) != {None} else {}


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


def _filing(survey: ThermalSurvey, classes: Sequence[ThermalClass], held: list[ThermalImage]) -> "Filing":
    from core.formats.thermal.filing import FoundImage, KnownClasses, file_by_class

    names = {each.grade: each.name for each in classes}
    filed = [(image, names[image.imported_grade]) for image in held if image.imported_grade]
    known = KnownClasses(
        tuple(names.values()),
        classes[0].order_assumed,
        {image.filed_class: name for image, name in filed if image.filed_class},
        frozenset(names[grade] for image in held for grade in (image.grade, image.imported_grade) if grade),
    )
    held_classes = {image.fingerprint: name for image, name in filed}
    found = [
        FoundImage(each.file, each.written_class, held_classes.get(each.fingerprint))
        for each in survey.images
    ]
    return file_by_class(found, known, root=survey.root)


def _added(image_id: int, found: SurveyedImage, earlier: EarlierCorrections) -> ThermalImage:
    values = found.model_dump(exclude=_NOT_STORED)
    values["day"] = found.day or (found.captured and found.captured.date())
    values["apple_id"] = found.apple_id and earlier.follow(found.apple_id)
    return ThermalImage(image_id, **values, imported_grade=found.grade, filed_as=found.apple_id)


def _updated(old: ThermalImage, found: SurveyedImage, earlier: EarlierCorrections) -> ThermalImage:
    """What this import does not say, or says as the last one did, stays as it was."""
    new = replace(
        old,
        **found.model_dump(
            exclude=_NOT_STORED | {"file", "grade", "filed_class", "apple_id"}, exclude_none=True
        ),
    )
    new = replace(new, **_conversion_of(found))
    if not Path(found.path).as_posix().endswith(f"/{old.file}") and found.path != old.path:
        new = replace(new, file=found.file)
    if found.grade not in (None, old.imported_grade):
        new = replace(new, grade=found.grade, imported_grade=found.grade, filed_class=found.filed_class)
    elif found.written_class:  # Its numbers must still be understood after the classes change places.
        new = replace(new, filed_class=found.filed_class)
    if (
        found.apple_id
        and found.apple_id != old.filed_as
        and not earlier.is_removed(earlier.present_id(found.apple_id))
    ):
        new = replace(new, apple_id=earlier.follow(found.apple_id), filed_as=found.apple_id)
    return new
