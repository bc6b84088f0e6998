"""Photographs of cut fruit."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps

from core.errors import InputError

PHOTO_ENDINGS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
MOST_BYTES = 200 * 2**20
MOST_PIXELS = 150_000_000


def check_photo(path: Path) -> None:
    """Raises `InputError` unless the file is a picture that can be shown."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: is larger than {MOST_BYTES >> 20} MB. Save a smaller copy.")
    photo_jpeg(path, side=64)


def photo_jpeg(path: Path, *, side: int) -> bytes:
    """Encodes a photograph as a JPEG that every browser shows: upright, and at most `side` pixels across."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=PHOTO_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((side, side))
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: has over {MOST_PIXELS:,} pixels. Save a smaller copy.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{path}: is damaged or not a picture. Copy it again, or save it as JPEG."
        ) from error
    jpeg = io.BytesIO()
    upright.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()
