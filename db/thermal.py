"""The thermal images of a study, and what its grades are called."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from core.thermal.thermogram import Unit
from db.changes import Change, change, record_changes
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


@dataclass(frozen=True)
class _GradeName:
    grade: int
    name: str


def read_images(db: Connection) -> list[ThermalImage]:
    return select(db, ThermalImage, "thermal_images ORDER BY image_id")


def save_images(db: Connection, images: Iterable[ThermalImage]) -> None:
    upsert(db, "thermal_images", images)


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
    }
    return [
        change(new.apple_id, f"{word} of {new.file}", getattr(old, column), getattr(new, column), source)
        for word, column in columns.items()
        if getattr(old, column) != getattr(new, column)
    ]


def read_grade_names(db: Connection) -> dict[int, str]:
    """Only the user's own; the paper's names stand for the other grades."""
    return {entry.grade: entry.name for entry in select(db, _GradeName, "grade_names ORDER BY grade")}


def save_grade_names(db: Connection, names: Mapping[int, str]) -> None:
    upsert(db, "grade_names", [_GradeName(*entry) for entry in names.items()])
