"""A folder as Bruker's SkyScan scanners write it: a `.log` and flat-corrected TIFFs.

Bruker does not publish the log's conventions. They are read as TIGRE's `BrukerDataLoader` reads them, and
what that leaves open or other readers dispute is passed on as `Alternatives`, for the views to settle.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.ct.geometry import ConeGeometry
from core.ct.projection_scan import Alternatives, ProjectionScan
from core.errors import InputError
from core.formats.dates import certain_date
from core.formats.ini import IniFile, read_ini
from core.formats.projections.checks import check_geometry
from core.formats.projections.corrected_views import checked_views, first_index, not_supported, stepped_angles
from core.formats.projections.detector_images import number_of, renumbered
from core.formats.projections.raw_images import RawImages
from core.formats.projections.skyscan_shifts import with_shifts
from core.formats.projections.view_files import has_bright_sides, longest_run, views_named
from core.wording import listed

SECTION = "Acquisition"
PIXELS_AGREE = 0.05
"""The camera's nominal pixel gives the calibrated one to about 1%; another binning misses it by half."""
SQUARE = 0.01
_SIGN_OF_DIRECTION = {"CC": 1, "CCW": 1, "CW": -1}
_PART = re.compile(r"(.*~\d\d)\d+\.tiff?", re.IGNORECASE)


def recognises(files: Sequence[Path]) -> bool:
    """Tells whether a SkyScan log lies with views. Reconstructed slices have a copy of that log too."""
    if not (logs := _logs_among(files)):
        return False
    return any(_named_views(log, files) for log in logs) or has_bright_sides(longest_run(files))


def read_scan(folder: Path, files: Sequence[Path], profile: str | None) -> ProjectionScan:
    """Reads a SkyScan folder. Its log gives the geometry, so no profile is used."""
    log, views = _log_and_views(folder, files)
    _refuse_other_kinds(log, files)
    images = _images(log, views)
    geometry = _geometry(log, images)
    check_geometry(geometry, log.path)
    roll_deg = log.number(SECTION, "Image Rotation", 0)
    alternatives = Alternatives(
        other_way=True, roll_deg=(roll_deg, -roll_deg), detector_z_mm=(-geometry.detector_z_mm,)
    )
    scan = ProjectionScan(
        folder,
        geometry,
        images,
        (log.path,),
        certain_date(log.text(SECTION, "Study Date and Time")),
        notes=_notes(log, views),
        axis_stated=False,
        correct_cone=True,
        alternatives=alternatives,
    )
    applied = bool(log.text(SECTION, "TS modified at") or log.text(SECTION, "TS modified according to"))
    return with_shifts(scan, files, binning=_binning(log) or 1, applied=applied)


def _logs_among(files: Sequence[Path]) -> list[IniFile]:
    logs = (read_ini(file) for file in files if file.suffix.lower() == ".log")
    return [log for log in logs if log.has_section(SECTION)]


def _named_views(log: IniFile, files: Sequence[Path]) -> list[Path]:
    prefix = log.text(SECTION, "Filename Prefix")
    return views_named(files, prefix) if prefix else []


def _log_and_views(folder: Path, files: Sequence[Path]) -> tuple[IniFile, list[Path]]:
    """Of several logs for the same views, the scanner's own is that without a reconstruction's keys."""
    logs = sorted(_logs_among(files), key=lambda log: len(log.fields))
    scans = [(log, views) for log in logs if (views := _named_views(log, files))]
    # A second, sparse scan of the same object serves to measure the drift.
    scans = [scan for scan in scans if 4 * len(scan[1]) > max(len(views) for _, views in scans)]
    if len({_PART.sub("", views[0].name) for _, views in scans}) > 1:
        names = listed([log.path.name for log, _ in scans])
        raise InputError(f"{folder}: holds several scans ({names}). Give each its own folder.")
    return scans[0] if scans else (logs[0], longest_run(files))


def _refuse_other_kinds(log: IniFile, files: Sequence[Path]) -> None:
    def says(key: str) -> str:
        return log.text(SECTION, key).upper()

    parts = sorted({found[1] for file in files if (found := _PART.fullmatch(file.name))})
    if len(parts) > 1:
        raise not_supported(log.path, f"a scan in stacked parts ({listed(parts)})")
    if (trajectory := says("Scanning Trajectory")) not in ("", "ROUND"):
        raise not_supported(log.path, f"a helical or other scan that is not round ({trajectory})")
    if log.number(SECTION, "Number Of Horizontal Offset Positions", 1) > 1 or says("Camera Offset") == "ON":
        raise not_supported(log.path, "a wide scan, tiled from several camera positions")
    if says("High Aspect Ratio") == "YES":
        raise not_supported(log.path, "a high aspect ratio scan, with uneven steps")
    if says("Flat Field Correction") == "OFF":
        raise InputError(
            f"{log.path}: 'Flat Field Correction' was off, so the views show the camera's own pattern. "
            "Describe the scan in a scanner.toml that names a flat."
        )


def _images(log: IniFile, views: list[Path]) -> RawImages:
    count = log.count(SECTION, "Number Of Files")
    first = 1 if first_index(views, count) == 1 and len(views) == count else 0
    # Some models count one file more than they have views.
    count -= len(views) == count - 1
    full_scale = 2 ** min(log.positive(SECTION, "Depth (bits)", 16), 32) - 1
    return checked_views(
        log.path,
        views,
        first=first,
        count=count,
        shape=(log.count(SECTION, "Number Of Rows"), log.count(SECTION, "Number Of Columns")),
        white_level=log.positive(SECTION, "Reference Intensity", full_scale),
    )


def _geometry(log: IniFile, images: RawImages) -> ConeGeometry:
    to_axis_mm = log.positive(SECTION, "Object to Source (mm)")
    # Older logs leave the camera's distance out. A detector at the axis sees the same rays.
    to_detector_mm = log.positive(SECTION, "Camera to Source (mm)", to_axis_mm)
    pixel_mm = _voxel_mm(log, to_detector_mm / to_axis_mm) * to_detector_mm / to_axis_mm
    rows = images.shape[0]
    source_row = log.number(SECTION, "Optical Axis (line)", rows / 2)  # Counted from the bottom.
    if not 0 <= source_row <= rows:
        raise InputError(
            f"{log.path}: 'Optical Axis (line)' is {source_row:g}, but the views have {rows} rows. Use this "
            "scan's own log or, if the images were reduced, correct it."
        )
    centred = ConeGeometry(*images.shape, pixel_mm, to_axis_mm, to_detector_mm, _angles(log, images))
    return replace(centred, detector_z_mm=(rows / 2 - source_row) * pixel_mm)


def _voxel_mm(log: IniFile, magnification: float) -> float:
    voxel_um = log.positive(SECTION, "Image Pixel Size (um)")
    camera_um = log.number("System", "Camera Pixel Size (um)", 0) * log.number(SECTION, "Resized in image", 1)
    nominal_um = camera_um * _binning(log) / magnification
    if nominal_um and magnification != 1 and abs(nominal_um / voxel_um - 1) > PIXELS_AGREE:
        raise InputError(
            f"{log.path}: 'Image Pixel Size (um)' is {voxel_um:g}, but the camera's pixel, its binning and "
            f"the distances give {nominal_um:.4g}. Correct the one that is wrong."
        )
    return voxel_um / 1000


def _binning(log: IniFile) -> int:
    """0 if the log does not say."""
    across, *others = re.findall(r"\d{1,4}", log.text(SECTION, "Camera binning")) or ["0"]
    if others and others[0] != across:
        raise not_supported(log.path, f"a scan with oblong pixels, binned {across} x {others[0]}")
    return int(across)


def _angles(log: IniFile, images: RawImages) -> tuple[float, ...]:
    count, step_deg = len(images.views), log.number(SECTION, "Rotation Step (deg)")
    direction = log.text(SECTION, "Rotation Direction") or "CC"
    if (sign := _SIGN_OF_DIRECTION.get(direction.upper())) is None:
        raise InputError(f"{log.path}: 'Rotation Direction' is '{direction}'. Write CW or CC.")
    if log.text(SECTION, "Use 360 Rotation").upper() == "YES" and abs(step_deg) * (count + 2) < 360:
        raise InputError(
            f"{log.path}: says that the scan is a full turn, but {count} views in steps of {step_deg:g} make "
            f"{count * step_deg:g} degrees. Correct 'Rotation Step (deg)' or 'Use 360 Rotation'."
        )
    return stepped_angles(log.path, count, first_deg=0, step_deg=sign * step_deg)


def _notes(log: IniFile, views: Sequence[Path]) -> tuple[str, ...]:
    notes = []
    if len(views) < (count := log.count(SECTION, "Number Of Files")):
        absent = renumbered(views[-1], number_of(views[-1]) + 1)
        notes.append(
            f"{log.path.name} counts {count} files, and {absent.name} is absent. Some models count one too "
            "many; otherwise the last view is missing."
        )
    elif len(views) > count:
        notes.append(f"{log.path.name} counts {count} files, and the folder holds one more; all are used.")
    if (parts := log.number(SECTION, "Number of connected scans", 1)) > 1:
        notes.append(
            f"This is one of {parts:g} stacked parts, and is reconstructed alone. Check that it holds the "
            "whole fruit."
        )
    ratio = log.number("System", "Camera X/Y Ratio", log.number("System", "CameraXYRatio", 1))
    if abs(ratio - 1) > SQUARE and log.text(SECTION, "Geometrical Correction").upper() != "ON":
        notes.append(
            f"Pixels are taken to be square, though the camera's X/Y ratio is {ratio:g}. Check heights and "
            "volumes on an object of known size."
        )
    return tuple(notes)
