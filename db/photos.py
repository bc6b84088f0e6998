"""Photographs of cut fruit. They are small and cannot be taken again, so the study keeps its own copies."""

from collections.abc import Iterable
from dataclasses import dataclass

from db.changes import change, record_changes
from db.records import Connection, insert, select
from db.removals import remember_removal


@dataclass(frozen=True)
class Photo:
    apple_id: str
    file: str
    """In the study's photos folder, named by its contents."""
    name: str


def read_photos(db: Connection) -> list[Photo]:
    return select(db, Photo, "photos ORDER BY name")


def add_photos(db: Connection, photos: Iterable[Photo], *, source: str) -> list[Photo]:
    """Returns those that were new."""
    known = {(photo.apple_id, photo.file) for photo in read_photos(db)}
    new = [photo for key, photo in {(p.apple_id, p.file): p for p in photos}.items() if key not in known]
    insert(db, "photos", new)
    record_changes(db, [change(photo.apple_id, "photograph", None, photo.name, source) for photo in new])
    return new


def delete_photo(db: Connection, photo: Photo, *, lasting: bool = True, source: str) -> None:
    """If it is `lasting`, later imports leave it out."""
    db.execute("DELETE FROM photos WHERE apple_id = ? AND file = ?", [photo.apple_id, photo.file])
    if lasting:
        remember_removal(db, photo.file, [photo.apple_id])
    record_changes(db, [change(photo.apple_id, "photograph", photo.name, None, source)])
