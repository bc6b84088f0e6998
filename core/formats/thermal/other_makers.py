"""Recognises camera files that hold temperatures in a form that only their maker's software reads."""

from collections import Counter

from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin

MAKERS_BY_SUFFIX = {
    ".bmt": "Testo",
    ".irb": "InfraTec",
    ".irg": "InfiRay",
    ".ravi": "Optris",
    ".is3": "Fluke",
    ".fpf": "FLIR",
    ".sfmov": "FLIR",
    ".ats": "FLIR",
}
"""Radiometric files that are no ordinary pictures either."""

_HIKMICRO_BLOCK, _END_OF_JPEG = b"HDRI", b"\xff\xd9"
_DJI_SEGMENTS = ("APP3", "APP4")
_FEWEST_DJI_BYTES = 2 * 160 * 120
"""Two bytes for each pixel of the smallest sensor. A visible photograph has no segment of that size."""
_UNI_T_BYTES_AFTER_LEVELS = range(538, 543)
"""A palette and the range of temperatures, with or without a time."""


def why_unread(suffix: str) -> str | None:
    """Says what to do about another maker's radiometric file, in words that follow its name."""
    if maker := MAKERS_BY_SUFFIX.get(suffix):
        return (
            f"is a radiometric {maker} file, which Pomescope cannot read. Export its temperatures as text "
            f"with {maker}'s software."
        )
    return None


def _has_hikmicro_block(data: bytes) -> bool:
    """After the picture comes a block that states a width and a height, and has two bytes for each pixel."""
    start = data.find(_HIKMICRO_BLOCK, data.find(_END_OF_JPEG))
    width, height = (int.from_bytes(data[start + at : start + at + 4], "little") for at in (12, 16))
    return start > 0 and 0 < 2 * width * height <= len(data) - start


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
        if _has_hikmicro_block(data):
            return "HIKMICRO"
    if isinstance(picture, BmpImagePlugin.BmpImageFile):
        # After the length that the bitmap states, UNI-T adds a byte for each pixel.
        added = len(data) - int.from_bytes(data[2:6], "little")
        if added - picture.width * picture.height in _UNI_T_BYTES_AFTER_LEVELS:
            return "UNI-T"
    return None
