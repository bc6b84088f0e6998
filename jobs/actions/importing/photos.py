"""Importing photographs of the cut fruit, each named after its apple or lying in a folder that is."""

import hashlib
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from core.errors import MENDABLE, InputError, problems_of
from core.files import written_whole
from core.formats.pictures.photo import PHOTO_ENDINGS, check_photo
from core.formats.trees.apple_ids import match_apple_id
from db.apples import current_ids, read_apples
from db.photos import Photo
from db.study import StudyStore
from jobs.actions.importing.photo_filing import file_photos
from jobs.actions.importing.report import ImportReport


def import_photos(
    study: StudyStore, path: Path, *, apple_id: str | None, dry_run: bool, source: str
) -> ImportReport:
    with study.reading() as db:
        apples, former = read_apples(db), current_ids(db)
    if apple_id is not None and apple_id not in apples:
        raise InputError(f"The study has no apple {apple_id}. Import its sheet or its scans first.")
    report = ImportReport(what="photographs", dry_run=dry_run)
    found = survey_photos(path, {*apples, *former}, apple_id=apple_id, notes=report.notes)
    if not dry_run:
        keep_copies(study, found)
    with study.reading() if dry_run else study.writing() as db:
        file_photos(db, found, report, apple_given=apple_id is not None, source=source)
    return report


def survey_photos(
    path: Path, apples: Collection[str], *, apple_id: str | None, notes: list[str]
) -> dict[Photo, Path]:
    photos: dict[Photo, Path] = {}
    problems: list[str] = []
    for file in _pictures_in(path, notes):
        try:
            check_photo(file)
            photos[Photo(apple_id or _apple_of(file, path, apples), _stored_name(file), file.name)] = file
        except MENDABLE as error:
            problems.extend(problems_of(error))
    if problems:
        raise InputError(*problems)
    return photos


def keep_copies(study: StudyStore, photos: Mapping[Photo, Path]) -> None:
    for photo, file in photos.items():
        if not (study.photos / photo.file).exists():
            with written_whole(study.photos / photo.file) as draft:
                shutil.copyfile(file, draft)


def _pictures_in(path: Path, notes: list[str]) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    if path.is_file():
        return [path]
    visible = (
        file for file in path.rglob("*") if not any(p.startswith(".") for p in file.relative_to(path).parts)
    )
    files = sorted(file for file in visible if file.is_file())
    pictures = [file for file in files if file.suffix.lower() in PHOTO_ENDINGS]
    if not pictures:
        raise InputError(f"{path}: holds no JPEG, PNG, TIFF, BMP or WebP pictures. Check the path.")
    others = sorted(set(files) - set(pictures))
    notes.extend(f"skipped: {file}: not a JPEG, PNG, TIFF, BMP or WebP picture" for file in others)
    return pictures


def _apple_of(file: Path, root: Path, apples: Collection[str]) -> str:
    for name in _possible_ids(file, root):
        if (apple_id := match_apple_id(name, apples)) in apples:
            return apple_id
    raise InputError(
        f"{file}: its name matches no apple of the study. Start it with the apple's id, or add --apple ID."
    )


def _possible_ids(file: Path, root: Path) -> Iterator[str]:
    """The folder comes first, since in B12/1.jpg the 1 only counts the pictures."""
    if root.is_dir() and file.parent != root:
        yield file.parent.name
    name = re.sub(r"(?i)^(apple|fruit)[\s_-]+", "", file.stem)
    for stem in dict.fromkeys((file.stem, name)):
        yield stem
        yield from (
            stem[: gap.start()] for gap in reversed(list(re.finditer(r"[\s_.(-]+", stem))) if gap.start()
        )
    yield file.parent.name


def _stored_name(file: Path) -> str:
    with file.open("rb") as contents:
        digest = hashlib.file_digest(contents, "sha256").hexdigest()[:32]
    return digest + (file.suffix.lower() if file.suffix.lower() in PHOTO_ENDINGS else "")
