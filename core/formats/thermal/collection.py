"""The thermal images under a folder, with the grades, apples and dates that go with them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from core.errors import InputError, require_path
from core.formats.dates import DateOrder
from core.formats.hidden_files import is_hidden
from core.formats.sheets.reader import NO_MAPPING
from core.formats.thermal.label_sheet import Label, read_labels
from core.formats.thermal.reader import FRAMES_SUFFIX, reason_to_skip
from core.name_order import natural_order
from core.wording import shortened

MOST_FILES = 200_000


@dataclass(frozen=True)
class ThermalFile:
    """`name` is the path below the searched folder, with forward slashes. The rest is the sheet's."""

    path: Path
    name: str
    written_class: str | None
    apple_id: str | None
    date: date | None


@dataclass(frozen=True)
class ThermalCollection:
    """`skipped` gives reasons by name. `root` is the name of the searched folder."""

    files: tuple[ThermalFile, ...]
    root: str
    skipped: dict[str, str]
    notes: tuple[str, ...]


def find_thermal_images(
    path: Path,
    *,
    labels: Path | None = None,
    mapping: Mapping[str, str] = NO_MAPPING,
    date_order: DateOrder | None = None,
    worksheet: str | None = None,
) -> ThermalCollection:
    """Lists one image, or a tree of them, without decoding any. The other options are for the label sheet."""
    require_path(path)
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would rename a linked file)
    root = path.parent if _is_image(path) else path
    names, skipped = ([path.name], {}) if root != path else _search(root, labels)
    if not names:
        examples = shortened(
            [f"{name}: {reason}." for name, reason in skipped.items()], most=3, rest="were skipped."
        )
        raise InputError(
            f"{path}: holds no thermal images. Choose the folder with the camera's files.", *examples
        )

    by_sheet: dict[str, Label] = {}
    notes: list[str] = []
    if labels:
        # One image may be imported with the sheet of its whole folder.
        listed = names if root == path else sorted({*names, *_search(root, labels)[0]})
        by_sheet, sheet_notes = read_labels(
            labels, listed, root=root, mapping=mapping, date_order=date_order, worksheet=worksheet
        )
        notes += sheet_notes
        if absent := [name for name in names if name not in by_sheet]:
            notes.append(f"{labels.name} has no row for {len(absent)} of the images, such as {absent[0]}.")
    files = []
    for name in names:
        label = by_sheet.get(name, Label())
        files.append(ThermalFile(root / name, name, label.grade, label.apple_id, label.day))
    return ThermalCollection(tuple(files), root.name, skipped, tuple(notes))


def _is_image(path: Path) -> bool:
    return not path.is_dir() or path.name.lower().endswith(FRAMES_SUFFIX)


def _search(root: Path, labels: Path | None) -> tuple[list[str], dict[str, str]]:
    names, skipped = [], {}
    for count, path in enumerate(_walk(root, set())):
        if count == MOST_FILES:
            raise InputError(
                f"{root}: holds over {MOST_FILES:,} files. Choose the folder with the images alone."
            )
        name = path.relative_to(root).as_posix()
        if labels and path.name == labels.name and path.samefile(labels):
            continue
        if (
            reason := None
            if path.is_dir()
            else reason_to_skip(path)
            if path.is_file()
            else "not a readable file"
        ):
            skipped[name] = reason
        else:
            names.append(name)
    return names, skipped


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links once, and passes over what operating systems and archivers hide among files."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if is_hidden(path.name):
            continue
        if _is_image(path):
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)
