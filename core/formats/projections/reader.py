"""Recognises and reads a folder of projections, whichever way it is described."""

from dataclasses import replace
from pathlib import Path

from core.ct.projection_scan import ProjectionScan
from core.errors import InputError
from core.formats.projections.flexray import is_flexray_folder, read_flexray_scan
from core.formats.projections.flexray_profiles import PROFILE_NAMES

__all__ = ["PROFILE_NAMES", "ProjectionScan", "is_projection_folder", "read_projection_scan"]

SCANNER_TOML = "scanner.toml"


def is_projection_folder(folder: Path) -> bool:
    """True for a half-copied one too, so that reading it can say what is missing."""
    if not folder.is_dir():
        return False
    files = _files_in(folder)
    return _description_among(files) is not None or is_flexray_folder(files)


def read_projection_scan(folder: Path, *, profile: str | None = None) -> ProjectionScan:
    """Checks all that can be checked without reading every pixel, and raises `InputError` with what it finds.

    `profile` is one of `PROFILE_NAMES`; without it a FleX-ray scan takes the one of its date.
    """
    if profile is not None and profile not in PROFILE_NAMES:
        raise InputError(f"There is no profile '{profile}'. Choose from {', '.join(PROFILE_NAMES)}.")
    scan = _scan_in(folder, profile)
    if scan.images.air == 1:
        return scan
    note = f"Air in the views is {scan.images.air:.0%} as bright as the flat, which was scaled to match."
    return replace(scan, notes=(*scan.notes, note))


def _scan_in(folder: Path, profile: str | None) -> ProjectionScan:
    files = _files_in(folder)
    if (description := _description_among(files)) is None:
        return read_flexray_scan(folder, files, profile)
    from core.formats.projections.scanner_toml import (
        read_described_scan,  # Spares other folders the import of pydantic.
    )

    scan = read_described_scan(description, files)
    unused = (f"The profile {profile} was not used, as {description.name} gives the geometry.",)
    return replace(scan, notes=unused) if profile else scan


def _files_in(folder: Path) -> list[Path]:
    try:
        names = sorted(file.name for file in folder.iterdir())
    except OSError as error:
        advice = "Check that the drive is connected and the path is right."
        raise InputError(f"{folder}: cannot be opened: {error.strerror}. {advice}") from error
    return [folder / name for name in names if not name.startswith(".")]


def _description_among(files: list[Path]) -> Path | None:
    return next((file for file in files if file.name.lower() == SCANNER_TOML), None)
