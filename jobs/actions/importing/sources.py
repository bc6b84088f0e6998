"""Describing what an import read, so that it is never overwritten."""

from pathlib import Path

from db.sources import ImportedSource
from jobs.planning.fingerprint import fingerprint


def source_at(path: Path, *, uploaded: bool = False) -> ImportedSource:
    """Describes a file, or a folder that is raw data as a whole.

    Of an upload, only the name means anything.
    """
    location = path.name if uploaded else str(path.resolve())
    return ImportedSource(location, fingerprint([path]) if path.is_file() else None)
