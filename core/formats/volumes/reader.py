"""Volumes that were reconstructed elsewhere: folders of slices, and the files of `file_formats`."""

import math
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import psutil

from core.ct.volume import Units, Volume
from core.errors import InputError, require_path
from core.formats.volumes.axes import cubic_side_mm, is_cubic, nearest_axes, resampled, turned
from core.formats.volumes.file_formats import DICOM, FILE_FORMATS, format_by_name
from core.formats.volumes.folder import folder_contents, is_dicom
from core.formats.volumes.sizes import require_within_limits
from core.formats.volumes.slices import describe_slices
from core.formats.volumes.source import MIN_SLICES, VolumeSource
from core.formats.volumes.spacing import settled_spacing, sides_in_words
from core.parallel import in_threads
from core.progress import Progress, no_progress, progress_between

_NAMES = [known.name for known in FILE_FORMATS]
FORMATS = f"TIFF, PNG or BMP slices, {', '.join(_NAMES[:-1])} or {_NAMES[-1]}"


@dataclass(frozen=True)
class ReadyVolume:
    """`files` are all that the volume is read from. `shape` and `voxel_mm` are those that reading gives."""

    files: tuple[Path, ...]
    shape: tuple[int, ...]
    voxel_mm: float
    scan_date: date | None
    simulated: bool
    notes: tuple[str, ...]
    units: Units


def describe_ready_volume(
    path: Path, *, voxel_mm: float | None = None, overrule: bool = False
) -> ReadyVolume:
    """Checks a file or folder from its headers alone.

    `voxel_mm` supplies a size that the files lack. One that they state wins, with a note, unless `overrule`
    is set: then `voxel_mm` becomes the pixel size within a slice, and the other sides keep their ratio to it.
    """
    source = volume_source(path)
    spacing_mm, notes = settled_spacing(path, source, voxel_mm, overrule)
    side_mm = cubic_side_mm(source.shape, spacing_mm)
    if not is_cubic(spacing_mm):
        notes.append(f"Voxels of {sides_in_words(spacing_mm)} are resampled to cubes of {side_mm:.4g} mm.")
    slant = np.degrees(
        np.arccos(min(np.sum(nearest_axes(source.direction) * source.direction, axis=0).min(), 1))
    )
    if slant > 1:
        notes.append(f"The slices lie {slant:.0f}° off the scanner's axes, and are kept as they were cut.")
    counts = np.array(source.shape[::-1])
    counts = counts if is_cubic(spacing_mm) else np.maximum(np.rint(counts * spacing_mm / side_mm), 1)
    shape = tuple(int(count) for count in (np.abs(nearest_axes(source.direction)) @ counts)[::-1])
    return ReadyVolume(
        source.files,
        shape,
        side_mm,
        source.scan_date,
        source.simulated,
        (*source.notes, *notes),
        source.units,
    )


def read_ready_volume(
    path: Path,
    *,
    voxel_mm: float | None = None,
    units: Units = "grey",
    overrule: bool = False,
    progress: Progress = no_progress,
) -> Volume:
    """Reads a volume into our axes and cubic voxels, as uint16 where that is exact and else as float32.

    Pass the `voxel_mm` and `overrule` that `describe_ready_volume` was given. NaN and infinity become air.
    """
    source = volume_source(path)
    if units == "attenuation" and source.to_attenuation:
        source = replace(source, scale=source.to_attenuation[0], offset=source.to_attenuation[1])
    spacing_mm, _ = settled_spacing(path, source, voxel_mm, overrule)
    side_mm = cubic_side_mm(source.shape, spacing_mm)
    if (needed := 4 * math.prod(source.shape)) > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"{path}: needs {needed / 1e9:.0f} GB of memory, and this computer has {memory / 1e9:.0f} GB. "
            "Crop or bin the volume."
        )
    voxels = source.load(progress_between(progress, 0, 0.8))
    progress(0.8, "arranging voxels")
    if voxels.dtype.kind == "f":
        _fill_blanks(path, voxels, zero=-source.offset / (source.scale or 1))
    axes = nearest_axes(source.direction)
    voxels, offset = turned(voxels, axes), source.offset
    if not is_cubic(spacing_mm):
        voxels = resampled(voxels, (np.abs(axes) @ spacing_mm)[::-1], side_mm)
    elif voxels.dtype.kind == "i":
        voxels = voxels.astype(np.int16, order="C", copy=False).view(np.uint16)
        voxels += np.uint16(2**15)
        offset -= 2**15 * source.scale
    else:
        voxels = np.ascontiguousarray(voxels, np.uint16 if voxels.dtype.kind == "u" else np.float32)
    centre_mm = source.origin_mm + source.direction @ (spacing_mm * (np.array(source.shape[::-1]) - 1) / 2)
    x, y, z = np.nan_to_num(centre_mm - side_mm * (np.array(voxels.shape[::-1]) - 1) / 2).round(6).tolist()
    progress(1.0, "read")
    return Volume(voxels, side_mm, units, (x, y, z), source.scale, offset)


def volume_source(path: Path) -> VolumeSource:
    """Describes a file or folder in its own axes, and refuses what is no volume or too large."""
    require_path(path)
    source = _folder_source(path) if path.is_dir() else _file_source(path)
    size = " × ".join(map(str, source.shape[::-1]))
    if min(source.shape) < MIN_SLICES:
        raise InputError(
            f"{path}: {size} voxels are no volume. For slices in separate files, give their folder."
        )
    require_within_limits(path, source.shape)
    if not abs(np.linalg.det(source.direction)) > 0:
        raise InputError(f"{path}: its direction matrix does not give three axes. Export it again.")
    if not np.allclose(source.direction.T @ source.direction, np.eye(3), atol=0.01):
        raise InputError(
            f"{path}: its axes are not at right angles (gantry tilt?). Resample it to a square grid."
        )
    return source


def _folder_source(folder: Path) -> VolumeSource:
    contents = folder_contents(folder)
    if contents.dicom:
        from core.formats.volumes.dicom import describe_dicom

        return describe_dicom(folder, contents.dicom)
    if contents.slices:
        return describe_slices(folder, contents.slices)
    if len(contents.volumes) == 1:
        return _file_source(contents.volumes[0])
    found = f"{len(contents.volumes)} volume files" if contents.volumes else "no volume"
    raise InputError(f"{folder}: holds {found}. Give one scan: {FORMATS}.")


def _file_source(path: Path) -> VolumeSource:
    if known := format_by_name(path):
        return known.describe(path)
    if is_dicom(path):
        return DICOM.describe(path)
    raise InputError(f"{path}: is no kind of volume that can be read. Give {FORMATS}.")


def _fill_blanks(path: Path, voxels: np.ndarray, *, zero: float) -> None:
    """Air is zero, or lower on a scale such as Hounsfield's. The minimum would be an outlier of the noise."""
    blank = np.flatnonzero(in_threads(lambda plane: not np.isfinite(plane).all(), voxels))
    if not len(blank):
        return
    sample = voxels[:: max(len(voxels) // 32, 1)]
    finite = sample[np.isfinite(sample)]
    if not finite.size:
        raise InputError(f"{path}: holds only NaN or infinity. Export it again.")
    air = min(zero, float(np.quantile(finite, 0.01)))
    in_threads(lambda k: np.nan_to_num(voxels[k], copy=False, nan=air, posinf=air, neginf=air), blank)
