"""Writes a simulated scan as the FleX-ray scanner would, marked as simulated."""

import io
from datetime import date
from pathlib import Path

import numpy as np
import tifffile

from core.ct.geometry import ConeGeometry
from core.formats.projections.flexray import DARK, FLAT, VIEW
from core.formats.projections.flexray_profiles import SIMULATED_SCANNER, profile_on, roi_shift_mm
from core.formats.projections.flexray_settings import SCAN_SETTINGS


def write_flexray_scan(
    folder: Path,
    counts: np.ndarray,
    dark: np.ndarray,
    flat: np.ndarray,
    geometry: ConeGeometry,
    scan_date: date,
) -> None:
    """Writes a folder from uint16 `counts[view, row, column]`. Rows rise with z, as in `dark` and `flat`.

    The angles must be evenly spaced. A full turn gets one more file, which repeats the first.
    The files cannot hold `centre_z_mm`, which reads back as 0.
    """
    shape = (geometry.rows, geometry.columns)
    if counts.shape != (geometry.views, *shape):
        raise ValueError(
            f"views of shape {counts.shape} do not fit the geometry's {(geometry.views, *shape)}"
        )
    angles = list(geometry.angles_deg)
    step = (angles[-1] - angles[0]) / (len(angles) - 1)
    if not np.allclose(np.diff(angles), step, atol=1e-6):
        raise ValueError("a FleX-ray folder can only hold evenly spaced angles")
    if np.isclose(abs(step) * len(angles), 360):
        angles.append(angles[0] + np.copysign(360, step))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SCAN_SETTINGS).write_text(_settings(geometry, angles, scan_date), newline="\r\n")
    header = _tiff_header(shape)
    images = {f"{DARK}000000": dark, f"{FLAT}000000": flat}
    images |= {f"{VIEW}{view:06}": counts[view % len(counts)] for view in range(len(angles))}
    for name, image in images.items():
        top_first = np.broadcast_to(image, shape)[::-1].astype("<u2")
        (folder / f"{name}.tif").write_bytes(header + top_first.tobytes())


def _tiff_header(shape: tuple[int, int]) -> bytes:
    """All that precedes the pixels. Making it once is ten times as fast as writing each small TIFF anew."""
    blank, file = np.zeros(shape, "<u2"), io.BytesIO()
    tifffile.imwrite(file, blank, metadata=None, photometric="minisblack")
    return file.getvalue()[: -blank.nbytes]


def _settings(geometry: ConeGeometry, angles: list[float], scan_date: date) -> str:
    profile = profile_on(scan_date)
    roi = (0, 0, geometry.columns - 1, geometry.rows - 1)
    shift_x, shift_z = roi_shift_mm(roi)
    perpendicular_column = geometry.columns / 2 - geometry.detector_x_mm / geometry.pixel_mm
    entries = {
        "date": f"{scan_date:%d/%m/%Y}; time: 12:00:00",
        "COR": perpendicular_column + geometry.axis_offset_mm / geometry.voxel_mm,
        "VC": geometry.rows / 2 + geometry.detector_z_mm / geometry.pixel_mm,
        "HC": perpendicular_column,
        "SDD": geometry.source_to_detector_mm,
        "SOD": geometry.source_to_axis_mm,
        "Voxel size": geometry.voxel_mm * 1000,
        "Magnification": geometry.magnification,
        "Scanner name": SIMULATED_SCANNER,
        "Detector roll": geometry.roll_deg,
        "Original pixel size": geometry.pixel_mm,
        "Binning value": 1,
        "Binned pixel size": geometry.pixel_mm,
        "ROI (LTRB)": ",".join(map(str, roi)),
        "ver_tube": -profile.source_z_mm,
        "ver_det": geometry.detector_z_mm + shift_z,  # Rows run downwards.
        "tra_obj": geometry.axis_offset_mm - profile.axis_x_mm,
        "tra_tube": 0.0,
        "tra_det": geometry.detector_x_mm - shift_x - profile.detector_x_mm,
    }
    summary = {"# projections": len(angles), "Start angle": angles[0], "Last angle": angles[-1]}
    lines = ["".join(f"{key} : {value}\n" for key, value in part.items()) for part in (entries, summary)]
    return "\nScript summary:\n".join(lines)
