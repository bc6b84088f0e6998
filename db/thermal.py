"""The thermal images of a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime

from core.thermal.thermogram import Unit
from db.changes import Change, change, record_changes
from db.classes import read_classes
from db.records import Connection, select, upsert
from db.removals import ANY_APPLE, remember_removal


@dataclass(frozen=True)
class ThermalImage:
    image_id: int
    file: str
    """Its path below the folder that was imported."""
    path: str
    fingerprint: str
    unit: Unit | None
    """As given at import, for files that do not say."""
    apple_id: str | None
    day: date | None
    captured: datetime | None
    grade: int | None
    imported_grade: int | None
    """What its folder or sheet said, so that importing again does not undo a correction."""
    pixels: int
    simulated: bool
    filed_as: str | None = None
    """The apple that its sheet named, for the same reason as `imported_grade`."""
    filed_class: str | None = None
    """What its folder or sheet called the class, which later imports then understand under any new name."""
    scale: float | None = None
    offset: float | None = None
    """As given at import, for whole numbers: temperature = count x scale + offset."""


def read_images(db: Connection) -> list[ThermalImage]:
    """The table holds each class's lasting id, which becomes its grade in the present order."""
    grades = {each.class_id: each.grade for each in read_classes(db)}
    return [regraded(image, grades) for image in select(db, ThermalImage, "thermal_images ORDER BY image_id")]


def save_images(db: Connection, images: Iterable[ThermalImage]) -> None:
    ids = {each.grade: each.class_id for each in read_classes(db)}
    upsert(db, "thermal_images", (regraded(image, ids) for image in images))


def regraded(image: ThermalImage, grades: Mapping[int, int]) -> ThermalImage:
    """With the grades that its own become, or None for those that are gone."""
    new = grades.get(image.grade or 0), grades.get(image.imported_grade or 0)
    if new == (image.grade, image.imported_grade):
        return image
    return replace(image, grade=new[0], imported_grade=new[1])


def delete_image(
    db: Connection, image: ThermalImage, *, only_as: Iterable[str] = (ANY_APPLE,), source: str
) -> None:
    db.execute("DELETE FROM thermal_images WHERE image_id = ?", [image.image_id])
    remember_removal(db, image.fingerprint, only_as)
    record_changes(db, [change(image.apple_id, "thermal image", image.path, None, source)])


def changes_of_image(old: ThermalImage | None, new: ThermalImage, source: str) -> list[Change]:
    if old is None:
        return [change(new.apple_id, "thermal image", None, new.path, source)]
    columns = {
        "grade": "grade",
        "apple": "apple_id",
        "date": "day",
        "place": "path",
        "contents": "fingerprint",
        "unit": "unit",
        "scale": "scale",
        "offset": "offset",
    }
    return [
        change(new.apple_id, f"{word} of {new.file}", getattr(old, column), getattr(new, column), source)
        for word, column in columns.items()
        if getattr(old, column) != getattr(new, column)
    ]
