"""A folder of numbered TIFF, PNG or BMP slices."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageMode

from core.errors import InputError
from core.formats.volumes.reconstruction_log import find_log, with_log
from core.formats.volumes.source import MIN_SLICES, NO_SPACING, VolumeSource, reading, require_bytes, stacked
from core.formats.volumes.tiff import TIFF_SUFFIXES, page_end, tiff_spacing
from core.wording import listed, shortened

SLICE_SUFFIXES = (*TIFF_SUFFIXES, ".png", ".bmp")

_PREVIEW = re.compile(r"_(spr|pp|arc)[\d_]*$|preview|thumb|screenshot|(^|[-_ ])(mask|seg)", re.IGNORECASE)


@dataclass(frozen=True)
class NumberedImages:
    """Images whose names differ in one number, in the order of that number."""

    numbers: tuple[int, ...]
    files: tuple[Path, ...]


def numbered_images(files: Sequence[Path]) -> list[NumberedImages]:
    """Finds the runs of files that could be a stack: TIFF before other kinds, then the longest."""
    alike = defaultdict(list)
    for file in files:
        if file.suffix.lower() in SLICE_SUFFIXES and not _PREVIEW.search(file.stem):
            kind = "tiff" if file.suffix.lower() in TIFF_SUFFIXES else file.suffix.lower()
            alike[kind, *re.split(r"\d+", file.stem.casefold())].append(file)
    runs = [run for names, group in alike.items() if len(names) > 2 for run in _runs(group)]
    longest = max((len(run.files) for run in runs), default=0)
    runs = [run for run in runs if len(run.files) >= max(MIN_SLICES, longest / 4)]
    tiffs = [run for run in runs if run.files[0].suffix.lower() in TIFF_SUFFIXES]
    return sorted(tiffs or runs, key=lambda run: -len(run.files))


def describe_slices(folder: Path, runs: list[NumberedImages]) -> VolumeSource:
    """Describes a folder's one stack from the headers, or raises `InputError` with all of its faults."""
    if len(runs) > 1:
        stacks = listed([f"{len(run.files)} like {run.files[0].name}" for run in runs])
        raise InputError(f"{folder}: holds several stacks: {stacks}. Give each its own folder.")
    files = runs[0].files
    log = find_log(folder, prefix=re.sub(r"\d+$", "", files[0].stem))
    problems = _numbering_problems(folder, runs[0], log.step if log else 1)
    layouts = {}
    for file in files:
        try:
            layouts[file] = _layout(file)
        except InputError as error:
            problems += error.problems
    usual = Counter(layouts.values()).most_common(1)[0][0] if layouts else ((0, 0), np.dtype(np.uint8))
    problems += [
        f"{file}: is {_layout_in_words(*layout)}, but the other slices are {_layout_in_words(*usual)}. "
        "Export it again, or remove it."
        for file, layout in layouts.items()
        if layout != usual
    ]
    if problems:
        raise InputError(*shortened(problems, rest=f"such problems in {folder}."))
    shape, spacing = (len(files), *usual[0]), NO_SPACING
    if files[0].suffix.lower() in TIFF_SUFFIXES:
        with reading(files[0]), tifffile.TiffFile(files[0]) as tiff:
            spacing = tiff_spacing(tiff)
    source = VolumeSource(
        files=files,
        shape=shape,
        load=lambda progress: stacked(lambda k: _read_slice(files[k]), shape, usual[1], progress),
        spacing_mm=spacing,
    )
    return with_log(source, log, folder)


def are_colour_pictures(run: NumberedImages) -> bool:
    """Tells numbered photographs from slices. A damaged image is left for `describe_slices` to report."""
    try:
        return _is_coloured(_pixels(run.files[len(run.files) // 2]))
    except InputError:
        return False


def _read_slice(path: Path) -> np.ndarray:
    """Grey values `[row, column]`, also from a file that stores them as three equal colours."""
    pixels = _pixels(path)
    if _is_coloured(pixels):
        raise InputError(f"{path}: is a colour picture. Export the slices in grey values.")
    return pixels if pixels.ndim == 2 else pixels[..., 0]


def _pixels(path: Path) -> np.ndarray:
    with reading(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            return tifffile.imread(path, key=0, maxworkers=1)
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB") if image.mode in ("P", "LA") else image)


def _is_coloured(pixels: np.ndarray) -> bool:
    return pixels.ndim > 2 and bool((pixels[..., :3] != pixels[..., :1]).any())


def _runs(group: list[Path]) -> list[NumberedImages]:
    """Splits names of one pattern by their other numbers, as in `apple12_0001` and `apple13_0001`."""
    fields = [tuple(map(int, re.findall(r"\d+", file.stem))) for file in group]
    distinct = [len(set(values)) for values in zip(*fields, strict=True)]
    index = max(reversed(range(len(distinct))), key=distinct.__getitem__)
    # A field that changes with every slice, such as its position or time, tells no stacks apart.
    constant = [
        at for at, count in enumerate(distinct) if at != index and count <= max(distinct[index] / 2, 1)
    ]
    members = defaultdict(list)
    for file, numbers in zip(group, fields, strict=True):
        members[tuple(numbers[at] for at in constant)].append((numbers[index], file))
    return [NumberedImages(*zip(*sorted(run), strict=True)) for run in members.values()]


def _numbering_problems(folder: Path, run: NumberedImages, logged_step: int) -> list[str]:
    steps = np.diff(run.numbers)
    step = logged_step if steps.min() == logged_step else 1
    return [
        f"{folder}: {before.name} and {after.name} have the same number. Remove one."
        if gap == 0
        else f"{folder}: slices are missing between {before.name} and {after.name}. "
        "Copy the folder again, or "
        "number the slices consecutively if none are lost."
        for (before, after), gap in zip(pairwise(run.files), steps, strict=True)
        if gap != step
    ]


def _layout(path: Path) -> tuple[tuple[int, ...], np.dtype]:
    """Rows and columns, and the type of a pixel, from the header of a file that is whole."""
    with reading(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            with tifffile.TiffFile(path) as tiff:
                page = tiff.pages.first
                require_bytes(path, page_end(page))
                return (page.imagelength, page.imagewidth), np.dtype(page.dtype)
        with Image.open(path) as image, path.open("rb") as file:
            if image.format == "BMP":
                require_bytes(path, int.from_bytes(file.read(6)[2:], "little"))
            elif image.format == "PNG" and file.seek(-12, 2) and b"IEND" not in file.read():
                raise InputError(f"{path}: is cut short. Copy it again.")
            return (image.height, image.width), np.dtype(ImageMode.getmode(image.mode).typestr)


def _layout_in_words(shape: tuple[int, ...], dtype: np.dtype) -> str:
    return f"{shape[1]} × {shape[0]} {dtype}"
