"""Recognises camera files that hold temperatures in a form that only their maker's software reads."""

from collections import Counter

from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin

_DJI_SEGMENTS = ("APP3", "APP4")
_FEWEST_DJI_BYTES = 2 * 160 * 120
"""Two bytes for each pixel of the smallest sensor. A visible photograph has no segment of that size."""
_UNI_T_BYTES_AFTER_LEVELS = range(538, 543)
"""A palette and the range of temperatures, with or without a time."""


def unread_maker(picture: Image.Image, data: bytes) -> str | None:
    """Names the maker whose radiometric data lies behind a picture. `data` is the whole file."""
    if isinstance(picture, JpegImagePlugin.JpegImageFile):
        lengths: Counter[str] = Counter()
        for name, segment in picture.applist:
            if name == "APP2" and segment[4:10] == b"IJPEG\0":
                return "InfiRay"
            lengths[name] += len(segment)
        by_dji = str(picture.getexif().get(ExifTags.Base.Make)).startswith("DJI")
        if by_dji and any(lengths[name] >= _FEWEST_DJI_BYTES for name in _DJI_SEGMENTS):
            return "DJI"
    if isinstance(picture, BmpImagePlugin.BmpImageFile):
        # After the length that the bitmap states, UNI-T adds a byte for each pixel.
        added = len(data) - int.from_bytes(data[2:6], "little")
        if added - picture.width * picture.height in _UNI_T_BYTES_AFTER_LEVELS:
            return "UNI-T"
    return None
