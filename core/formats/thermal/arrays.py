"""Images and stacks in general containers: TIFF, NumPy, MATLAB and ordinary pictures.

Floats are temperatures. Whole numbers are grey levels, unless the file or its user says how to convert them.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps

from core.formats.thermal.conversion import Conversion
from core.formats.thermal.imagej import imagej_calibrated, imagej_unit
from core.formats.thermal.limits import (
    MOST_PIXELS,
    MOST_SEQUENCE_BYTES,
    NARROWEST_SENSOR,
    check_bytes,
    check_size,
)
from core.formats.thermal.other_makers import unread_maker
from core.formats.thermal.units import unit_in
from core.formats.thermal.unreadable import UnreadableError, damaged
from core.thermal.thermogram import Thermogram, Unit

_MATLAB_HEADER_BYTES, _MATLAB_COMPRESSED = 128, 15
_LONGEST_HEADER = 4000


def read_tiff(path: Path, given: Conversion) -> Thermogram:
    """Reads an image or a stack."""
    with tifffile.TiffFile(path) as tiff:
        pages = [page for page in tiff.pages if not page.aspage().is_reduced]
        if not pages:
            raise damaged("it holds no image")
        # At a link to a page that is not there, tifffile just stops.
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise damaged(f"it breaks off after page {len(pages)}")
        first = pages[0].aspage()
        imagej = tiff.imagej_metadata or {}
        # ImageJ saves calibrated counts with the palette that they were shown in.
        is_coloured = first.photometric != tifffile.PHOTOMETRIC.MINISBLACK and first.bitspersample <= 8
        if is_coloured and not ("c1" in imagej and first.samplesperpixel == 1):
            return read_picture(path.read_bytes(), given)
        check_size(len(pages) * first.samplesperpixel, first.imagelength, first.imagewidth)
        if any(page.shape != first.shape for page in pages):
            raise UnreadableError(
                "has pages of different sizes. Save one image, or one sequence, in each file."
            )
        described = (tiff.shaped_metadata or ({},))[0]
        frames = np.stack([page.asarray() for page in pages])
        if first.axes == "YXS":
            frames = np.moveaxis(frames, -1, 1)
        frames = frames.reshape(-1, first.imagelength, first.imagewidth)
        promised = imagej.get("images") or np.prod(described.get("shape", 0)) // frames[0].size
        if promised > len(frames):
            raise damaged(f"{len(frames)} of its {promised} frames are there")
        captured = _exif_time(first.tags.valueof("DateTime"))
        header = f"unit: {described.get('unit')}" if described or imagej or tiff.is_ome else first.description
    frames, calibrated = imagej_calibrated(frames, imagej)
    stated = imagej_unit(imagej) or unit_in(header[:_LONGEST_HEADER])
    rate_hz = _positive(described.get("frame_rate_hz"))
    return replace(
        _from_values(frames, given, stated=stated, calibrated=calibrated),
        times_s=np.arange(len(frames)) / rate_hz if rate_hz else None,
        captured=captured,
        distance_m=_positive(described.get("distance_m")),
        field_of_view_deg=_positive(described.get("field_of_view_deg")),
        simulated=described.get("simulated") is True,
    )


def write_tiff(path: Path, thermogram: Thermogram) -> None:
    """Writes a float TIFF in °C, with a description for `read_tiff`. Frames must be evenly timed."""
    times_s = thermogram.times_s
    described = {
        "unit": "C",
        "simulated": thermogram.simulated,
        "distance_m": thermogram.distance_m,
        "field_of_view_deg": thermogram.field_of_view_deg,
        "frame_rate_hz": None if times_s is None else 1 / float(times_s[1] - times_s[0]),
    }
    frames = thermogram.frames if thermogram.is_sequence else thermogram.still
    tifffile.imwrite(path, frames, photometric="minisblack", metadata=described, datetime=thermogram.captured)


def read_npy(path: Path, given: Conversion) -> Thermogram:
    """Reads a NumPy array `[row, column]` or `[frame, row, column]`."""
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    if values.ndim not in (2, 3) or values.dtype.kind not in "fiu":
        raise UnreadableError(
            f"holds {values.dtype} of shape {values.shape}. Save numbers as (frames,) rows, columns."
        )
    if values.ndim == 3 and values.shape[2] < NARROWEST_SENSOR:
        raise UnreadableError(
            f"has the shape {values.shape}, with frames or colours last. Save it as (frames,) rows, columns."
        )
    return _from_values(values if values.ndim == 3 else values[None], given)


def read_mat(data: bytes, given: Conversion) -> Thermogram:
    """Reads the one matrix, (row, column, frame) array or cell array of frames, however deeply nested."""
    from scipy.io import loadmat, matlab

    if data.startswith(b"MATLAB 7.3"):
        raise UnreadableError("is a MATLAB 7.3 file. Save it again with the option -v7.")
    check_bytes(_unpacked_bytes(data), MOST_SEQUENCE_BYTES, "unpacks to")
    try:
        stacks = list(_stacks(loadmat(io.BytesIO(data), simplify_cells=True)))
    except (matlab.MatReadError, TypeError, IndexError) as error:
        raise damaged(error) from error
    stacks = [stack for stack in stacks if len(stack) > 1] or stacks
    if len(stacks) != 1:
        raise UnreadableError(f"holds {len(stacks)} images or sequences. Save exactly one in each file.")
    return _from_values(stacks[0], given)


def read_picture(data: bytes, given: Conversion) -> Thermogram:
    """Reads an ordinary picture, which has no temperatures unless it is grey and holds counts."""
    try:
        picture = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise UnreadableError(
            f"has more than {MOST_PIXELS:,} pixels. Export it at the camera's own size."
        ) from error
    check_size(1, picture.height, picture.width)
    captured = _exif_time(picture.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
    upright = ImageOps.exif_transpose(picture)
    if upright.mode.startswith("I") or (upright.mode == "L" and given.of_counts):
        return replace(_from_values(np.asarray(upright)[None], given), captured=captured)
    colours = upright.convert("RGB")
    grey = np.asarray(colours.convert("L"), np.float32)
    return Thermogram(
        grey[None],
        has_temperatures=False,
        colours=np.asarray(colours),
        captured=captured,
        unread_maker=unread_maker(picture, data),
    )


def _from_values(
    frames: np.ndarray, given: Conversion, *, stated: Unit | None = None, calibrated: bool = False
) -> Thermogram:
    check_size(*frames.shape)
    with np.errstate(over="ignore"):
        values = np.array(frames, np.float32, order="C")
    if frames.dtype.kind == "f" or stated or given != Conversion():
        return given.thermogram(values, stated=stated, calibrated=calibrated)
    if frames.dtype != np.uint8:
        values = (values - values.min()) * np.float32(255 / (np.ptp(values) or 1))
    return Thermogram(values, has_temperatures=False)


def _stacks(item: Any) -> Iterator[np.ndarray]:
    if isinstance(item, dict):
        for value in item.values():
            yield from _stacks(value)
    elif isinstance(item, np.ndarray) and item.dtype.kind in "fiu":
        if item.ndim in (2, 3):
            yield np.moveaxis(np.atleast_3d(item), -1, 0)
    elif isinstance(item, list) or (isinstance(item, np.ndarray) and item.dtype == object):
        parts = [stack for element in item for stack in _stacks(element)]
        are_frames = len({part.shape for part in parts}) == 1 and len(parts[0]) == 1
        yield from [np.concatenate(parts)] if are_frames else parts


def _unpacked_bytes(data: bytes) -> int:
    """What a MAT file's variables declare, read from the first bytes of each."""
    tag = struct.Struct("<II" if data[126:128] == b"IM" else ">II")
    total, position = 0, _MATLAB_HEADER_BYTES
    while position < len(data):
        kind, size = tag.unpack_from(data, position)
        position += tag.size
        if kind == _MATLAB_COMPRESSED:
            total += tag.unpack(zlib.decompressobj().decompress(data[position : position + 1024], tag.size))[
                1
            ]
        position += size
    return total


def _exif_time(text: object) -> datetime | None:
    try:
        return datetime.strptime(str(text), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None


def _positive(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and value > 0 else None
