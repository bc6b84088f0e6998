"""The checks of the size that a header claims, which come before anything is unpacked."""

import gzip
import math
import zlib
from pathlib import Path

from core.errors import InputError
from core.formats.volumes.source import reading

MAX_VOXELS = 2**32
MAX_SIDE_VOXELS = 10_000
BEST_DEFLATE_RATIO = 1032
"""The most that zlib, gzip or PNG can pack into a byte."""

_PIECE_BYTES = 2**15


def require_within_limits(path: Path, shape: tuple[int, ...]) -> None:
    """Refuses a volume or a slice that is too large."""
    if math.prod(shape) > MAX_VOXELS or max(shape) > MAX_SIDE_VOXELS:
        raise InputError(
            f"{path}: {' × '.join(map(str, shape[::-1]))} voxels are over the limit of {MAX_VOXELS:,} in all "
            f"or {MAX_SIDE_VOXELS:,} a side. Crop or bin the volume."
        )


def require_bytes(path: Path, needed: int, found: int | None = None) -> None:
    """Refuses a file that is shorter than its header promises."""
    found = path.stat().st_size if found is None else found
    if found < needed:
        raise InputError(f"{path}: is cut short, with {found:,} of {needed:,} bytes. Copy it again.")


def require_room(path: Path, needed: int, *, best_ratio: int = BEST_DEFLATE_RATIO) -> None:
    """Refuses a file that could not hold `needed` bytes, however well they were packed."""
    if (size := path.stat().st_size) * best_ratio < needed:
        raise InputError(
            f"{path}: is cut short, or its header is wrong: {size:,} bytes cannot unpack to the {needed:,} "
            "that it claims. Copy or export it again."
        )


def require_gzip_bytes(path: Path, needed: int, *, start: int = 0) -> None:
    """Refuses gzip data, from `start` to the end of the file, that unpacks to fewer bytes than needed."""
    require_room(path, needed)
    with path.open("rb") as file, reading(path):
        file.seek(-4, 2)
        if int.from_bytes(file.read(4), "little") == needed % 2**32:
            return
        # The length in the trailer is only that of the last member, so a mismatch needs a count.
        file.seek(start)
        try:
            require_bytes(path, needed, gzip.GzipFile(fileobj=file).seek(needed))
        except EOFError as error:
            raise InputError(f"{path}: is cut short within its compressed data. Copy it again.") from error


def inflated_bytes(path: Path, *, start: int, wbits: int, enough: int) -> int:
    """Counts what a deflated stream unpacks to, without keeping it, and stops once it has `enough`."""
    unpacker, count = zlib.decompressobj(wbits), 0
    with reading(path), path.open("rb") as file:
        file.seek(start)
        while count < enough and not unpacker.eof and (piece := file.read(_PIECE_BYTES)):
            count += len(unpacker.decompress(piece))
    return count
