"""One radiograph as a picture file, with nothing else known about it."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from core.errors import InputError
from core.formats.projections.detector_images import MOST_PIXELS_A_SIDE

RADIOGRAPH_SUFFIXES = (".tif", ".tiff", ".png")
FEWEST_PIXELS_A_SIDE = 24


def read_radiograph(path: Path) -> np.ndarray:
    """Reads a TIFF or PNG as float32 `[row, column]` on the file's own scale, with rows rising upwards."""
    if path.suffix.lower() not in RADIOGRAPH_SUFFIXES:
        raise InputError(f"{path}: is not a TIFF or PNG. Save the radiograph as one of those.")
    try:
        pixels = _png(path) if path.suffix.lower() == ".png" else _tiff(path)
    except InputError:
        raise
    except Exception as error:  # A damaged picture can fail in any way.
        cause = getattr(error, "strerror", None) or "it is empty, truncated or not a picture"
        raise InputError(f"{path}: cannot be read: {cause}. Copy it again.") from error
    if pixels.ndim == 3:
        if pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any():
            raise InputError(f"{path}: is a colour picture. Use the detector's own grey image.")
        pixels = pixels[..., 0]
    return pixels[::-1].astype(np.float32)


def _png(path: Path) -> np.ndarray:
    with Image.open(path, formats=["PNG"]) as image:
        _check_size(path, image.height, image.width)
        return np.asarray(image.convert("RGBA") if image.mode == "P" else image)


def _tiff(path: Path) -> np.ndarray:
    with tifffile.TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.pages.first
        if series.size > page.size or page.imagedepth > 1 or page.samplesperpixel > 4:
            raise InputError(f"{path}: is a stack of images, not one radiograph. Grade it as a volume.")
        _check_size(path, page.imagelength, page.imagewidth)
        return np.moveaxis(page.asarray(), 0, -1) if page.axes == "SYX" else page.asarray()


def _check_size(path: Path, rows: int, columns: int) -> None:
    if min(rows, columns) < FEWEST_PIXELS_A_SIDE or max(rows, columns) > MOST_PIXELS_A_SIDE:
        raise InputError(
            f"{path}: is {rows} x {columns} pixels. Use a radiograph with {FEWEST_PIXELS_A_SIDE} to "
            f"{MOST_PIXELS_A_SIDE} a side."
        )
