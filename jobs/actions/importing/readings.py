"""Saying how the paths of a tree were read, and pointing out apples that the study does not have."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from core.errors import InputError
from core.formats.trees.apple_ids import KnownIds, match_apple_id
from core.wording import MOST_LISTED, shortened
from jobs.actions.importing.report import PathReading


def reading_of(
    path: Path, root: Path, name: str | None, day: date | None, known: KnownIds, *, exact: bool
) -> PathReading:
    """A `name` that could be two apples is shown as none."""
    apple_id = name if name and exact else None
    if name and not exact:
        with suppress(InputError):
            apple_id = match_apple_id(name, known)
    apple_id = apple_id and known.present_id(apple_id)
    shown = path.name if path == root else path.relative_to(root).as_posix()
    return PathReading(
        path=shown, apple_id=apple_id, day=day, is_new=bool(apple_id) and apple_id not in known
    )


def new_apple_warnings(readings: list[PathReading], known: KnownIds) -> list[str]:
    """Among known apples a new one may be a slip of the hand. In an empty study all are new."""
    first_paths: dict[str, str] = {}
    for reading in readings:
        if known and reading.apple_id and reading.is_new:
            first_paths.setdefault(reading.apple_id, reading.path)
    warnings = [
        f"NEW APPLE: {apple_id}, from {path}, is none of the study's apples."
        for apple_id, path in first_paths.items()
    ]
    for number, apple_id in enumerate(list(first_paths)[: MOST_LISTED + 1]):
        if like := known.most_like(apple_id):
            warnings[number] += f" The id most like it is {like}."
    return shortened(warnings, rest="new apples.")
