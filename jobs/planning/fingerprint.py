"""Recognising raw files again, wherever they have been copied to."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from core.errors import InputError

BUDGET_BYTES = 32 * 2**20
"""Read per scan. A smaller scan is read whole; of a larger one, pieces spread through every file."""
PIECE_BYTES = 4096


def fingerprint(files: Collection[Path]) -> str:
    """Depends on contents and order of names, not on folders or times."""
    digests = (_digest(path, _pieces_each(files)) for path in sorted(files, key=lambda path: path.name))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:32]


def require_present(path: Path) -> None:
    if not path.exists():
        raise InputError(
            f"{path} is not there. Plug its disk in or, if it has moved, use `pomescope relink OLD NEW`."
        )


def require_unchanged(path: Path, files: Collection[Path], imported: str) -> bool:
    """Returns whether the files were read whole, as against sampled."""
    if fingerprint(files) != imported:
        raise InputError(f"{path} has changed since it was imported. Restore it, or import it again.")
    return all(file.stat().st_size <= _pieces_each(files) * PIECE_BYTES for file in files)


def _pieces_each(files: Collection[Path]) -> int:
    return max(BUDGET_BYTES // PIECE_BYTES // len(files), 3)


def _digest(path: Path, pieces: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(str(size).encode())
        if size <= pieces * PIECE_BYTES:
            digest.update(file.readall())
        else:
            for piece in range(pieces):
                file.seek(piece * (size - PIECE_BYTES) // (pieces - 1))
                digest.update(file.read(PIECE_BYTES))
    return digest.digest()
