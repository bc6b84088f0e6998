"""Finds the scans in a folder tree, and tells each one's apple and date from the names."""

import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Literal

from core.errors import InputError, require_path
from core.formats.dates import DateOrder, decide_order, find_date
from core.formats.projections.reader import is_projection_folder
from core.formats.trees.apple_ids import KnownIds
from core.formats.trees.layout import APPLE, Layout, NameReading, Names
from core.formats.trees.name_words import is_generic
from core.formats.trees.scan_names import possible_layouts
from core.formats.volumes.folder import VOLUME_SUFFIX, FolderContents, folder_contents
from core.formats.volumes.reader import FORMATS
from core.formats.volumes.slices import SLICE_SUFFIXES, are_colour_pictures
from core.wording import shortened

MAX_DEPTH = 8
MAX_FOLDERS = 50_000

Kind = Literal["projections", "volume"]

_NO_APPLE = [
    (re.compile(rf"(?<![a-z])({pattern})(?![a-z])", re.IGNORECASE), reason)
    for pattern, reason in (
        ("juice|calib(ration)?|phantom", "a calibration scan, not an apple; give it to `calibrate`"),
        ("masks?|seg|segmentations?|labels|labelmap|(?<=_)dm$", "a mask or map derived from a scan"),
        ("(?<=_)ff$", "flat-corrected radiographs, without the scanner's settings"),
        ("previews?|thumbnails?|thumbs|photos?|photographs|pictures|screenshots?", "pictures, not a scan"),
    )
]
_OTHER_DATA = (
    ".zip",
    ".7z",
    ".tar",
    ".tgz",
    ".gz",
    ".rar",
    ".raw",
    ".h5",
    ".hdf5",
    ".nxs",
    ".npy",
    ".npz",
    ".mat",
    ".txm",
    ".txrm",
    ".img",
    ".rek",
    ".isq",
)


@dataclass(frozen=True)
class FoundScan:
    """The apple and the date are None where the names give none. `label` is the rest of the dated name."""

    path: Path
    kind: Kind
    apple_id: str | None
    scan_date: date | None
    label: str
    doubt: str | None = None
    """Why the path was not read, and what to do."""


@dataclass(frozen=True)
class SkippedPath:
    path: Path
    reason: str


@dataclass(frozen=True)
class ScanTree:
    scans: tuple[FoundScan, ...]
    skipped: tuple[SkippedPath, ...]


class TooSlow(InputError):
    """A tree could not be searched in the time allowed."""


class NoScansFound(InputError):
    """A tree holds nothing that could be a scan."""


def find_scans(
    path: Path,
    *,
    known_ids: Collection[str] = (),
    layout: str | None = None,
    date_order: DateOrder | None = None,
    read_dates: bool = True,
    seconds: float = math.inf,
) -> ScanTree:
    """Finds the scan at `path`, or all scans below it, within `seconds`. Their contents are not checked.

    Turn `read_dates` off when the user gives the date, so that an ambiguous one in a name is no obstacle.
    """
    known, given = KnownIds(known_ids), Layout.parse(layout) if layout else None
    root = Path(os.path.abspath(path))  # noqa: PTH100 (resolving links would lose the names the user sees)
    require_path(root)
    if root.suffix.lower() in (".xtekct", ".log") and root.is_file():
        raise InputError(f"{path}: is a scanner's settings file. Give the folder that holds the scan.")
    walk = _Walk(root, known, time.monotonic() + seconds)
    leaves: list[tuple[Path, Kind]] = walk.leaves(root) if root.is_dir() else [(root, "volume")]
    if not leaves:
        raise NoScansFound(
            f"{path}: no scans were found. Give a folder of projections, {FORMATS}, or a tree of those.",
            *shortened(
                [f"{entry.path}: {entry.reason}." for entry in walk.skipped], most=10, rest="were skipped."
            ),
        )
    top = Path(root.anchor, *root.parts[1:2]) if given else _first_telling_folder(root, leaves)
    paths = [_names_on_path(leaf, top) for leaf, _ in leaves]
    outside = len(root.relative_to(top.parent).parts)
    names = given.read_all(paths, known, outside=outside) if given else _read_unaided(paths, known, outside)
    dated = [
        (str(leaf), name.written_date)
        for (leaf, _), name in zip(leaves, names, strict=True)
        if name.written_date
    ]
    if read_dates:
        _refuse_impossible_dates(top, paths, first=outside - 1 if given else 0)
    order = decide_order(dated, date_order) if read_dates else None
    scans = [
        FoundScan(
            leaf,
            kind,
            name.apple_id,
            name.written_date.readings[order] if name.written_date and order else None,
            name.label,
            name.doubt,
        )
        for (leaf, kind), name in zip(leaves, names, strict=True)
    ]
    copies = _reconstructions_of_others(
        scans, [name.written_date.text if name.written_date else "" for name in names]
    )
    skipped = [
        SkippedPath(scan.path, "reconstructed from projections that are imported instead") for scan in copies
    ]
    return ScanTree(tuple(scan for scan in scans if scan not in copies), (*walk.skipped, *skipped))


@dataclass
class _Walk:
    root: Path
    known: KnownIds
    deadline: float
    skipped: list[SkippedPath] = field(default_factory=list)
    visited: int = 0

    def leaves(self, folder: Path, ancestors: tuple[Path, ...] = ()) -> list[tuple[Path, Kind]]:
        self.visited += 1
        if self.visited > MAX_FOLDERS:
            raise InputError(
                f"{self.root}: holds more than {MAX_FOLDERS:,} folders. Give the scans' own folder."
            )
        if time.monotonic() > self.deadline:
            raise TooSlow(f"{self.root}: takes long to search.")
        if folder.resolve() in ancestors:
            return []
        if len(ancestors) > MAX_DEPTH:
            return self._skip(folder, f"more than {MAX_DEPTH} folders deep")
        if is_projection_folder(folder):
            return [(folder, "projections")]
        contents = folder_contents(folder)
        if ancestors and any(file.suffix == ".duckdb" for file in contents.files):
            return self._skip(folder, "a study, not raw data")
        found: list[tuple[Path, Kind]] = [
            (file, "volume") for file in contents.volumes if self._may_be_apple(file)
        ]
        for child in filter(self._may_be_apple, contents.folders):
            found += self.leaves(child, (*ancestors, folder.resolve()))
        self._note_other_data(folder, contents, has_scans=bool(found))
        if not contents.dicom and not contents.slices:
            return found
        if any(leaf.parent != folder or len(found) > 1 for leaf, _ in found):
            return found + self._skip(folder, "loose images beside other scans")
        if not contents.dicom and are_colour_pictures(contents.slices[0]):
            return found + self._skip(folder, "colour pictures, not slices")
        for file, _ in found:
            self._skip(file, "lies among slices that are imported instead")
        return [(folder, "volume")]

    def _may_be_apple(self, path: Path) -> bool:
        if _bare_name(path) in self.known:
            return True
        reason = next((reason for pattern, reason in _NO_APPLE if pattern.search(_bare_name(path))), None)
        if reason:
            self._skip(path, reason)
        return reason is None

    def _note_other_data(self, folder: Path, contents: FolderContents, *, has_scans: bool) -> None:
        headers = {_bare_name(file) for file in contents.volumes}
        for file in contents.files:
            is_taken = file in contents.volumes or file.name.partition(".raw")[0] in headers
            if file.suffix.lower() in _OTHER_DATA and not is_taken:
                self._skip(
                    file, f"{file.suffix} files are not read; unpack it, or export it as TIFF or NIfTI"
                )
        if not (has_scans or contents.folders or contents.slices or contents.dicom):
            images = sum(
                file.suffix.lower() in (*SLICE_SUFFIXES, ".jpg", ".jpeg", ".dcm") for file in contents.files
            )
            self._skip(folder, f"its {images} image(s) are no stack of slices" if images else "holds no scan")

    def _skip(self, path: Path, reason: str) -> list[tuple[Path, Kind]]:
        self.skipped.append(SkippedPath(path, reason))
        return []


def _bare_name(path: Path) -> str:
    return VOLUME_SUFFIX.sub("", path.name)


def _first_telling_folder(root: Path, leaves: list[tuple[Path, Kind]]) -> Path:
    """Where names start to count. One scan alone borrows its apple and date from its parents."""
    top = root
    for _ in range(3 if len(leaves) == 1 else 0):
        telling = [name for name in _names_on_path(leaves[0][0], top) if not is_generic(name)]
        if len(telling) >= 2 or top.parent == top.parent.parent:
            break
        top = top.parent
    return top


def _names_on_path(leaf: Path, top: Path) -> Names:
    return (*leaf.relative_to(top.parent).parts[:-1], _bare_name(leaf))


def _read_unaided(paths: list[Names], known: KnownIds, outside: int) -> list[NameReading]:
    """Reads each path that has one possible layout, and offers the layouts of the others."""
    possible = possible_layouts(paths, known, outside=outside)
    # A folder that holds apples is named after the trial, and is no apple itself.
    holds_apples = any(APPLE in "".join(layouts[0].levels[outside:]) for layouts in possible)
    readings = []
    for names, layouts in zip(paths, possible, strict=True):
        reading, *others = options = [layout.read(names, known) or NameReading() for layout in layouts]
        if others:
            choices = ", or ".join(
                f'--layout "{layout.from_level(outside)}" for apple {option.apple_id}'
                for layout, option in zip(layouts, options, strict=True)
            )
            reading = replace(
                reading, doubt=f"more than one of its names could be the apple. Give {choices}."
            )
        is_trial = holds_apples and APPLE in layouts[0].levels[:outside]
        readings.append(replace(reading, apple_id=None) if others or is_trial else reading)
    return readings


def _refuse_impossible_dates(top: Path, paths: list[Names], *, first: int) -> None:
    typos = {
        top.parent.joinpath(*parts[: at + 1]): typo[0]
        for parts in paths
        for at, name in enumerate(parts[first:], first)
        if (typo := re.search(r"20\d\d-\d\d-\d\d|\d\d[-.]\d\d[-.]20\d\d", name)) and not find_date(typo[0])
    }
    if typos:
        raise InputError(
            *(f'{path}: "{typo}" is not a date. Correct the name.' for path, typo in typos.items())
        )


def _reconstructions_of_others(scans: list[FoundScan], dates: list[str]) -> list[FoundScan]:
    """Volumes that repeat a projection folder of the tree. Any other two scans with one name are refused."""
    namesakes = defaultdict(list)
    for scan, written in zip(scans, dates, strict=True):
        if scan.apple_id and written:
            namesakes[scan.apple_id, written, scan.label].append(scan)
    copies, problems = [], []
    for (apple_id, written, _), group in namesakes.items():
        kept = [scan for scan in group if scan.kind == "projections"] or group
        copies += [scan for scan in group if scan not in kept]
        if len(kept) > 1:
            problems.append(
                f'{kept[0].path}: it and "{kept[1].path}" are both apple {apple_id} on {written}. Import one '
                'of their folders at a time or, for a second scan, add "rescan" to its name. If that is not '
                "the apple, give --layout."
            )
    if problems:
        raise InputError(*problems)
    return copies
