"""What lies at a path that is to be graded: its kind, and what becomes of each file."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from core.errors import MENDABLE, InputError, require_path
from core.formats.hidden_files import is_hidden
from core.formats.pictures.radiograph import read_radiograph
from core.formats.projections.reader import are_bare_views
from core.formats.projections.view_files import longest_run
from core.formats.thermal.reader import FRAMES_SUFFIX
from core.formats.trees.scan_tree import FoundScan, NoScansFound, ScanTree, find_scans
from core.formats.volumes.folder import VOLUME_SUFFIX, folder_contents, is_dicom
from core.formats.volumes.reader import volume_source
from core.formats.volumes.tiff import TIFF_SUFFIXES
from core.many_files import batches_of
from core.wording import listed
from jobs.actions.grading.file_kinds import FileKind, is_evident_scan, kind_of_file
from jobs.actions.grading.grades import Kind
from jobs.actions.grading.options import GradeOptions

MOST_FILES = 200_000
KIND_NAMES: dict[Kind, str] = {"scans": "scans", "radiographs": "radiographs", "thermal": "thermal images"}
DATA_SUFFIXES = (".raw", ".zraw", ".img")
"""Of the file that a volume's header points to."""
MAY_BE_THERMAL = (
    "is not clearly a radiograph of a fruit, and may hold temperatures or a slice. If it is one, give "
    "--kind radiographs."
)


@dataclass(frozen=True)
class Inputs:
    """Each file is in one of these, or belongs to one of the scans."""

    kind: Kind
    scans: list[FoundScan]
    images: list[Path]
    refused: dict[Path, str]
    """Those that may be fruit, and cannot be graded with the rest."""
    skipped: dict[Path, str]


def find_inputs(options: GradeOptions, *, usable: Collection[Kind], known_ids: Collection[str]) -> Inputs:
    """`usable` holds the kinds that there are models for. With only one, no other is meant by a file that
    could be either.
    """
    path, stated = options.path, options.kind or ("thermal" if options.conversion else None)
    require_path(path)
    tree = _scan_tree(path, known_ids)
    intact = [scan for scan in tree.scans if scan.path.is_dir() or _is_volume_file(scan.path)]
    unsure = {scan: pictures for scan in intact if (pictures := _bare_pictures(scan))}
    sure = [scan for scan in intact if scan not in unsure]
    if stated is None:
        sure += [scan for scan, own in unsure.items() if is_evident_scan(scan.path, own, options.voxel_mm)]
    is_scans = stated == "scans" if stated else bool(sure)
    whole = list(tree.scans) if is_scans else sure
    loose = list(_loose_files(path, whole))
    kinds = batches_of(partial(kind_of_file, look=not (stated or is_scans)), loose)
    files = dict(zip(loose, chain.from_iterable(kinds), strict=True))
    kind = "scans" if is_scans else stated or _kind_of(path, files, usable, bool(unsure))
    if kind == "scans":
        return _as_scans(path, tree, {file: files[file] for file in _loose_files(path, tree.scans)})
    refused = {scan.path: _of_other_kind("scans", kind) for scan in sure}
    images, skipped = [], {}
    for file, own in files.items():
        if not own.possible or (kind not in own.possible and not own.evident):
            skipped[file] = f"is in no format of {KIND_NAMES[kind]}."
        elif kind == "radiographs" and own.evident == "thermal":
            refused[file] = _of_other_kind("thermal", kind)
        elif kind == "radiographs" and not (stated or own.evident):
            refused[file] = _unreadable(file) or MAY_BE_THERMAL
        else:
            images.append(file)
    return Inputs(kind, [], images, refused, skipped)


def _kind_of(
    path: Path, files: Mapping[Path, FileKind], usable: Collection[Kind], may_be_scans: bool
) -> Kind:
    """For files among which there is no scan for certain."""
    evident: dict[Kind, list[str]] = {}
    for file, own in files.items():
        if own.evident:
            evident.setdefault(own.evident, []).append(file.name)
    pictures = [file for file, own in files.items() if "radiographs" in own.possible]
    unclear = [file for file in pictures if not files[file].evident and _unreadable(file) is None]
    if len(unclear) > len(evident.get("radiographs", ())):
        evident.pop("radiographs", None)  # The odd slice or thermal image fades towards its edge too.
    if len(evident) > 1:
        both = " and ".join(
            f"{KIND_NAMES[kind]} ({listed(names, most=3)})" for kind, names in evident.items()
        )
        raise InputError(f"{path}: holds both {both}. Part them, or say which to grade with --kind.")
    if evident:
        return next(iter(evident))
    if not any(own.possible for own in files.values()) or (may_be_scans and set(usable) == {"scans"}):
        return "scans"  # Their readers say what is amiss.
    if set(usable) == {"thermal"} or not (may_be_scans or unclear):
        return "thermal" if "thermal" in usable or not pictures else "radiographs"
    raise InputError(
        f"{path}: its pictures could be slices, radiographs or thermal images, and their files do not say. "
        "Say which with --kind. Slices also need --voxel-mm."
    )


def _as_scans(path: Path, tree: ScanTree, files: Mapping[Path, FileKind]) -> Inputs:
    if not tree.scans:
        find_scans(path, read_dates=False)  # It says why there are none.
    reasons = {entry.path: f"{entry.reason}." for entry in tree.skipped}
    refused, skipped = {}, {}
    for file, own in files.items():
        if own.evident:
            refused[file] = _of_other_kind(own.evident, "scans")
        else:
            places = (file, *file.parents)
            skipped[file] = next(
                (reasons[each] for each in places if each in reasons), "is no part of a scan."
            )
    return Inputs("scans", list(tree.scans), [], refused, skipped)


def _of_other_kind(own: Kind, graded: Kind) -> str:
    return f"is not one of the {KIND_NAMES[graded]}. To grade the {KIND_NAMES[own]}, give --kind {own}."


def _scan_tree(path: Path, known_ids: Collection[str]) -> ScanTree:
    if path.is_dir() or VOLUME_SUFFIX.search(path.name) or is_dicom(path):
        with suppress(InputError):  # Dates only tell the stage here, so an unclear one is no obstacle.
            return find_scans(path, known_ids=known_ids)
        with suppress(NoScansFound):
            return find_scans(path, known_ids=known_ids, read_dates=False)
    return ScanTree((), ())


def _is_volume_file(file: Path) -> bool:
    """A damaged file says nothing about the kind of those beside it."""
    with suppress(*MENDABLE):
        return bool(volume_source(file))
    return False


def _bare_pictures(scan: FoundScan) -> list[Path]:
    """Those of a scan that is no more than a TIFF or numbered pictures, as other kinds of input are too."""
    if scan.kind == "projections":
        files = sorted(file for file in scan.path.iterdir() if not is_hidden(file.name))
        return longest_run(files) if are_bare_views(files) else []
    if not scan.path.is_dir():
        return [scan.path] if scan.path.suffix.lower() in TIFF_SUFFIXES else []
    contents = folder_contents(scan.path)
    return [] if contents.dicom else [file for run in contents.slices for file in run.files]


def _loose_files(path: Path, scans: Collection[FoundScan]) -> Iterator[Path]:
    """All that belongs to none of the scans and is not hidden. A folder of frames counts as one file."""
    taken = {scan.path for scan in scans}
    taken |= {each.with_suffix(suffix) for each in taken if each.is_file() for suffix in DATA_SUFFIXES}
    seen, waiting, count = set(), [path], 0
    while waiting:
        if (entry := waiting.pop()) in taken:
            continue
        if not entry.is_dir() or entry.name.lower().endswith(FRAMES_SUFFIX):
            yield entry
        elif entry.resolve() not in seen:
            seen.add(entry.resolve())
            shown = [each for each in entry.iterdir() if not is_hidden(each.name)]
            waiting += sorted(shown, reverse=True)
            if (count := count + len(shown)) > MOST_FILES:
                raise InputError(f"{path}: holds over {MOST_FILES:,} files. Give the fruit's own folder.")


def _unreadable(file: Path) -> str | None:
    try:
        read_radiograph(file)
    except InputError as error:
        return str(error).removeprefix(f"{file}: ")
    return None
