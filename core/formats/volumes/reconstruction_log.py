"""What a SkyScan log or a Nikon `.xtekct` says about the slices that lie with it."""

import re
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.dates import certain_date
from core.formats.hidden_files import is_hidden
from core.formats.ini import read_ini
from core.formats.sheets.reader import parse_number
from core.formats.volumes.source import AGREEMENT, NO_SPACING, Spacing, VolumeSource


@dataclass(frozen=True)
class ReconstructionLog:
    """Shapes are (rows, columns), and 0 where the log is silent. `step` is that of the slices' numbers."""

    path: Path
    spacing_mm: Spacing
    slice_shape: tuple[int, int]
    detector_shape: tuple[int, int]
    projections: int
    step: int = 1
    scan_date: date | None = None
    grey_range: tuple[float, float] | None = None
    """The attenuation per mm of black and of white."""

    def describes_projections(self, shape: tuple[int, ...]) -> bool:
        return shape == (self.projections, *self.detector_shape)


def find_log(scan: Path, *, prefix: str = "") -> ReconstructionLog | None:
    """Finds the log in a slice folder, else beside the folder or stack. `prefix` starts the slices' names."""
    scan = scan.absolute()
    for folder in (scan, scan.parent) if scan.is_dir() else (scan.parent,):
        entries = [entry for entry in folder.iterdir() if not is_hidden(entry.name)]
        files = sorted(entry for entry in entries if entry.suffix.lower() in (".log", ".xtekct"))
        own = [file for file in files if _subject(file.stem) in (_subject(scan.name), _subject(prefix))]
        if folder != scan:
            neighbours = {
                _subject(entry.name) for entry in entries if entry.is_dir() or entry.suffix == scan.suffix
            }
            files = [file for file in files if _subject(file.stem) not in neighbours]
        logs = [log for file in own or files if (log := _read_log(file))]
        logs = [log for log in logs if log.spacing_mm != NO_SPACING] or logs
        if logs:
            # Logs that disagree settle nothing.
            agree = len({log.spacing_mm for log in logs}) == 1
            # A series shares its voxel size, but each reconstruction has a grey range of its own.
            is_own = (bool(own) or folder == scan) and len({log.grey_range for log in logs}) == 1
            log = logs[0] if is_own else replace(logs[0], grey_range=None)
            return log if agree else replace(log, spacing_mm=NO_SPACING, scan_date=None)
    return None


def with_log(
    source: VolumeSource, log: ReconstructionLog | None, scan: Path, dtype: np.dtype
) -> VolumeSource:
    """Adds the log's date. Its voxel size and grey range hold unless slices were resized or saved anew."""
    if log is None:
        return source
    if log.describes_projections(source.shape):
        raise InputError(
            f"{scan}: these are the projections that {log.path.name} describes, not slices. Import the "
            "reconstructed slices."
        )
    source = replace(source, scan_date=log.scan_date)
    own, logged = source.spacing_mm[0], log.spacing_mm[0]
    if own and logged and abs(own / logged - 1) > AGREEMENT:
        note = (
            f"The images' own pixel size, {own:.6g} mm, is used, not the {logged:.6g} mm of {log.path.name}."
        )
        return replace(source, notes=(*source.notes, note))
    if logged is None or all(source.spacing_mm):
        return source
    rows, columns = source.shape[1:]
    sizes = f"{log.path.name} describes slices of {log.slice_shape[1]} × {log.slice_shape[0]} pixels"
    if any(
        (log.slice_shape[0] // factor, log.slice_shape[1] // factor) == (rows, columns)
        for factor in (2, 3, 4, 8)
    ):
        return replace(
            source, notes=(*source.notes, f"{sizes}, so these were binned, and its size does not hold.")
        )
    note = f"The voxel size is from {log.path.name}."
    if all(log.slice_shape) and log.slice_shape != (rows, columns):
        note = f"{sizes}, and these are {columns} × {rows}. Its voxel size holds unless they were resized."
    source = replace(
        source, spacing_mm=log.spacing_mm, files=(*source.files, log.path), notes=(*source.notes, note)
    )
    return _with_grey_range(source, log, dtype)


def _with_grey_range(source: VolumeSource, log: ReconstructionLog, dtype: np.dtype) -> VolumeSource:
    if (
        log.grey_range is None
        or dtype.kind != "u"
        or dtype.itemsize > 2
        or (source.scale, source.offset) != (1, 0)
    ):
        return source
    black, white = log.grey_range
    note = f"By {log.path.name}, the grey values span an attenuation of {black:g} to {white:g} per mm."
    scale = (white - black) / np.iinfo(dtype).max
    return replace(source, to_attenuation=(scale, black), units="attenuation", notes=(*source.notes, note))


def _subject(name: str) -> str:
    return re.sub(r"([-_ ]*rec(on)?)?[-_ ]*(\.tiff?)?$", "", name.casefold())


def _read_log(path: Path) -> ReconstructionLog | None:
    """None for some other program's log."""
    ini = read_ini(path)

    def number(section: str, key: str) -> float:
        return parse_number(ini.text(section, key)) or 0.0

    def shape(section: str, rows: str, columns: str) -> tuple[int, int]:
        return int(number(section, rows)), int(number(section, columns))

    if ini.has_section("xtekct"):
        x, y, z = (number("xtekct", f"voxelsize{axis}") or None for axis in "xyz")
        return ReconstructionLog(
            path,
            (x, y, z),
            shape("xtekct", "voxelsy", "voxelsx"),
            shape("xtekct", "detectorpixelsy", "detectorpixelsx"),
            int(number("xtekct", "projections")),
        )
    if not (ini.has_section("acquisition") or ini.has_section("reconstruction")):
        return None
    pixel_mm = number("reconstruction", "pixel size (um)") / 1000
    step = int(number("reconstruction", "section to section step")) or 1
    # The step counts detector rows, and undersampling has already widened the pixel by its factor.
    pitch_mm = pixel_mm * max(step / (number("reconstruction", "undersampling factor") or 1), 1)
    black, white = (
        number("reconstruction", f"{end} for cs to image conversion") for end in ("minimum", "maximum")
    )
    return ReconstructionLog(
        path,
        (pixel_mm, pixel_mm, pitch_mm) if pixel_mm > 0 else NO_SPACING,
        shape("reconstruction", "result image height (pixels)", "result image width (pixels)"),
        shape("acquisition", "number of rows", "number of columns"),
        int(number("acquisition", "number of files")),
        step,
        certain_date(ini.text("acquisition", "study date and time")),
        (black, white) if white > black else None,
    )
