"""Telling what kind of thing is to be graded, when no model says so."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import ndimage

from core.errors import InputError
from core.formats.pictures.radiograph import RADIOGRAPH_SUFFIXES, read_radiograph
from core.formats.projections.reader import is_projection_folder
from core.formats.thermal.collection import find_thermal_images
from core.formats.thermal.reader import read_thermal
from core.formats.trees.scan_tree import find_scans
from core.formats.volumes.folder import VOLUME_SUFFIX
from core.formats.volumes.reader import describe_ready_volume
from core.learning.inputs.silhouette import coarse
from core.name_order import natural_order

Kind = Literal["scans", "radiographs", "thermal"]
MOST_FILES = 200_000
FEWEST_SLICES = 8
FRUIT_C = (5.0, 60.0)
"""Below this lie line integrals and transmission, and above it counts."""
ALIKE = 2.5
"""Radiographs of fruit absorb within this factor of each other. A stack's end slices hold far less."""
FLAT_TOP = 0.9
"""Of a fruit's area, the share near its full level: about 1 in a slice, and 0.6 to 0.8 in a radiograph."""


def kind_of(path: Path, *, thermal: bool, radiographs: bool) -> Kind:
    """The flags say which models there are, which settles a picture that could be either."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    pictures = pictures_in(path)
    if pictures and not _holds_other_scans(path, pictures):
        ((fullest, _),) = Counter(file.parent for file in pictures).most_common(1)
        files = [file for file in pictures if file.parent == fullest]
        if thermal and (not radiographs or _holds_temperatures(files[0])) and not _is_volume(files[0]):
            return "thermal"
        if _are_radiographs(files):
            return "thermal" if _holds_temperatures(files[0]) else "radiographs"
        return "scans"
    if path.is_file():
        return "scans" if VOLUME_SUFFIX.search(path.name) or _is_volume(path) else "thermal"
    with suppress(InputError):
        find_scans(path, read_dates=False)
        return "scans"
    with suppress(InputError):
        find_thermal_images(path)
        return "thermal"
    raise InputError(f"{path}: holds no scans, radiographs or thermal images. Check the path.")


def pictures_in(path: Path) -> list[Path]:
    files = [path] if path.is_file() else list(islice(path.rglob("*"), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise InputError(f"{path}: holds over {MOST_FILES:,} files. Give the fruit's own folder.")
    pictures = (
        file for file in files if file.suffix.lower() in RADIOGRAPH_SUFFIXES and not file.name.startswith(".")
    )
    return sorted((file for file in pictures if file.is_file()), key=lambda file: natural_order(str(file)))


def _holds_other_scans(path: Path, pictures: list[Path]) -> bool:
    """Projections, or volumes that are not made of these pictures, which are then only previews."""
    folders = {file.parent for file in pictures}
    if path.is_dir() and any(map(is_projection_folder, folders)):
        return True
    with suppress(InputError):
        return bool({scan.path for scan in find_scans(path, read_dates=False).scans} - {*folders, *pictures})
    return False


def _is_volume(file: Path) -> bool:
    with suppress(InputError):
        return not _holds_temperatures(file) and bool(describe_ready_volume(file, voxel_mm=0.1))
    return False


def _holds_temperatures(file: Path) -> bool:
    with suppress(InputError):
        read = read_thermal(file)
        return read.has_temperatures and FRUIT_C[0] < float(np.nanmedian(read.still)) < FRUIT_C[1]
    return False


def _are_radiographs(files: list[Path]) -> bool:
    """As against the slices of one volume, or volumes in files of their own."""
    if _is_volume(files[0]):
        return False
    if len(files) < FEWEST_SLICES:
        return True
    first, middle, last = (
        next(_above_air(part), None) for part in (files, files[len(files) // 2 :], files[::-1])
    )
    if first is None or middle is None or last is None:
        return True
    has_empty_ends = abs(middle.mean()) > ALIKE * max(abs(first.mean()), abs(last.mean()))
    are_flat = sum(map(_is_flat_topped, (first, middle, last))) > 1
    return not has_empty_ends and (not are_flat or _holds_temperatures(files[0]))


def _above_air(files: list[Path]) -> Iterator[np.ndarray]:
    """Small copies of those among the first few that can be read."""
    for file in files[:FEWEST_SLICES]:
        with suppress(InputError):
            small = coarse(np.nan_to_num(read_radiograph(file), posinf=0, neginf=0))[0]
            yield small - np.median(small[:, [0, -1]])


def _is_flat_topped(picture: np.ndarray) -> bool:
    """A slice steps up at the skin, while a radiograph rises with the fruit's thickness."""
    solid = ndimage.grey_opening(picture, size=5)  # without noise, or a cup's wall
    high, low = (ndimage.binary_fill_holes(solid > level * solid.max()).sum() for level in (0.7, 0.3))
    return bool(picture.mean() > 0 and high > FLAT_TOP * low)
