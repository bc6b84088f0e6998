"""Importing photographs of the cut fruit, each named after its apple or lying in a folder that is."""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from core.errors import MENDABLE, InputError, problems_of, require_path
from core.files import written_whole
from core.formats.hidden_files import is_hidden
from core.formats.pictures.photo import PHOTO_ENDINGS, check_photo
from core.formats.trees.apple_ids import KnownIds, match_apple_id
from core.formats.trees.layout import APPLE, Layout, NameReading, Names
from core.formats.trees.name_words import split_at_date
from core.formats.trees.photo_names import ids_in_photo, leading_id
from core.wording import counted_together
from db.apples import current_ids, read_apples
from db.photos import Photo
from db.sources import remember_sources
from db.study import StudyStore
from jobs.actions.importing.photo_filing import file_photos
from jobs.actions.importing.report import ImportPreview, ImportReport, PathReading
from jobs.actions.importing.sources import source_at


def import_photos(
    study: StudyStore, path: Path, *, apple_id: str | None, layout: str | None, dry_run: bool, source: str
) -> ImportReport:
    with study.reading() as db:
        apples, former = read_apples(db), current_ids(db)
    if apple_id is not None and apple_id not in apples:
        raise InputError(f"The study has no apple {apple_id}. Import its sheet or its scans first.")
    report = ImportReport(what="photographs", dry_run=dry_run)
    found = survey_photos(
        path, KnownIds.with_former(apples, former), apple_id=apple_id, layout=layout, notes=report.notes
    )
    if dry_run:
        report.readings = [
            _reading(file, path, former.get(photo.apple_id) or photo.apple_id)
            for photo, file in found.items()
        ]
    else:
        keep_copies(study, found)
    with study.reading() if dry_run else study.writing() as db:
        file_photos(db, found, report, apple_given=apple_id is not None, source=source)
        if not dry_run:
            remember_sources(db, (source_at(file, uploaded=source == "dashboard") for file in found.values()))
    return report


def preview_photos(path: Path, known: KnownIds, *, layout: str | None) -> ImportPreview:
    """Reads the names alone, without opening a picture."""
    files = _pictures_in(path, [])
    named, problems = _apples_of(files, path, known, layout)
    readings = [
        _reading(file, path, known.present_id(named[file]) if file in named else None) for file in files
    ]
    inside = (problem.removeprefix(f"{path}{os.sep}") for problem in problems)
    return ImportPreview(readings=readings, problems=counted_together(inside))


def survey_photos(
    path: Path, known: KnownIds, *, apple_id: str | None, layout: str | None = None, notes: list[str]
) -> dict[Photo, Path]:
    files = _pictures_in(path, notes)
    named, problems = (
        (dict.fromkeys(files, apple_id), []) if apple_id else _apples_of(files, path, known, layout)
    )
    for file in files:
        try:
            check_photo(file)
        except MENDABLE as error:
            problems.extend(problems_of(error))
    if problems:
        raise InputError(*counted_together(problems))
    return {Photo(apple, _stored_name(file), file.name): file for file, apple in named.items()}


def keep_copies(study: StudyStore, photos: Mapping[Photo, Path]) -> None:
    for photo, file in photos.items():
        if not (study.photos / photo.file).exists():
            with written_whole(study.photos / photo.file) as draft:
                shutil.copyfile(file, draft)


def _pictures_in(path: Path, notes: list[str]) -> list[Path]:
    require_path(path)
    if path.is_file():
        return [path]
    visible = (file for file in path.rglob("*") if not any(map(is_hidden, file.relative_to(path).parts)))
    files = sorted(file for file in visible if file.is_file())
    pictures = [file for file in files if file.suffix.lower() in PHOTO_ENDINGS]
    if not pictures:
        raise InputError(f"{path}: holds no JPEG, PNG, TIFF, BMP or WebP pictures. Check the path.")
    others = sorted(set(files) - set(pictures))
    notes.extend(f"skipped: {file}: not a JPEG, PNG, TIFF, BMP or WebP picture" for file in others)
    return pictures


def _apples_of(
    files: list[Path], root: Path, known: KnownIds, layout: str | None
) -> tuple[dict[Path, str], list[str]]:
    """The apple of each file whose names give one, and what is wrong with the others."""
    outside, counts = len(root.absolute().parts), Counter(file.parent for file in files)
    paths = [(*file.absolute().parent.parts, file.stem) for file in files]
    readings = Layout.parse(layout).read_all(paths, known, outside=outside) if layout else None
    named, problems = {}, []
    for number, file in enumerate(files):
        try:
            if readings:
                named[file] = _by_layout(readings[number], known)
            else:
                names = ids_in_photo(file.absolute(), known, pictures_in_folder=counts[file.parent])
                named[file] = _only_apple(names, paths[number][outside:] or (file.stem,), known)
        except InputError as error:
            problems.append(f"{file}: {error}")
    return named, problems


def _by_layout(reading: NameReading, known: KnownIds) -> str:
    if reading.apple_id is None:
        raise InputError(reading.doubt or "the layout does not say where its id is. Add {apple} to it.")
    if not (name := leading_id(reading.apple_id, known)):
        raise InputError(f'the study has no apple "{reading.apple_id}". Import its sheet or its scans first.')
    return match_apple_id(name, known)


def _only_apple(ids: list[str], names: Names, known: KnownIds) -> str:
    """Refuses none or two, with the layout that would settle it. `names` are the path inside the folder."""
    apples, folders = [match_apple_id(name, known) for name in ids], ["*/"] * (len(names) - 1)
    if len(set(apples)) == 1:
        return apples[0]
    if apples:
        raise InputError(
            f'its folder and its name give different apples. Give --layout "{"".join(folders[1:])}{APPLE}/*" '
            f'for apple {apples[0]}, or --layout "{"".join(folders)}{APPLE}" for apple {apples[1]}.'
        )
    advice = "Start it with the apple's id, or add --apple ID."
    last = re.search(r"([ _-])([^ _-]+)$", names[-1])
    if last and known.finds(last[2]) and not ((dated := split_at_date(names[-1])) and not dated[2]):
        advice = f'If "{last[2]}" is the apple, give --layout "{"".join(folders)}*{last[1]}{APPLE}".'
    raise InputError(f"its name matches no apple of the study. {advice}")


def _reading(file: Path, root: Path, apple_id: str | None) -> PathReading:
    return PathReading(
        path=file.name if file == root else file.relative_to(root).as_posix(), apple_id=apple_id
    )


def _stored_name(file: Path) -> str:
    with file.open("rb") as contents:
        digest = hashlib.file_digest(contents, "sha256").hexdigest()[:32]
    return digest + (file.suffix.lower() if file.suffix.lower() in PHOTO_ENDINGS else "")
