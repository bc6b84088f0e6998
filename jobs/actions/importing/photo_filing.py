"""Checking photographs against those that the study holds, or held, and writing them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from core.wording import shortened
from db.history import recorded
from db.photos import Photo, add_photos, delete_photo, read_photos
from db.records import Connection
from jobs.actions.importing.earlier_corrections import EarlierCorrections
from jobs.actions.importing.report import ImportReport


def file_photos(
    db: Connection, found: Mapping[Photo, Path], report: ImportReport, *, apple_given: bool, source: str
) -> None:
    """If the apple was given, the picture is wanted there, though it is another's too or was removed."""
    earlier, held = EarlierCorrections(db), defaultdict(list)
    for photo in read_photos(db):
        held[photo.file].append(photo)
    named = {(earlier.follow(photo.apple_id), photo.file): (photo, path) for photo, path in found.items()}
    new, moved, standing = [], [], []
    for (apple_id, file), (photo, path) in named.items():
        elsewhere = [] if apple_given else [old for old in held[file] if (old.apple_id, file) not in named]
        if any(old.apple_id == apple_id for old in held[file]):
            report.unchanged += 1
        elif not apple_given and earlier.leaves_out(path, file, apple_id):
            continue
        elif elsewhere and elsewhere[0].name == photo.name:
            standing.append(
                f"{path}: the study has it as apple {elsewhere[0].apple_id}'s. To move it, remove it there "
                "and import again."
            )
        else:
            new.append(replace(photo, apple_id=apple_id))
            moved += elsewhere[:1]
            before = f", which was apple {elsewhere[0].apple_id}'s" if elsewhere else ""
            (report.updated if elsewhere else report.added).append(f"apple {apple_id} from {path}{before}")
    report.notes += [*shortened(standing, rest="like these."), *earlier.notes()]
    if not report.dry_run:
        with recorded(db, "import photographs", source):
            for photo in moved:
                delete_photo(db, photo, lasting=False, source=source)
            add_photos(db, new, source=source)
