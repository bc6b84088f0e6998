"""A DICOM series, ordered by the slices' positions. pydicom reads the headers, and ITK decodes the pixels."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pydicom

from core.errors import InputError
from core.formats.dates import parse_date
from core.formats.volumes.itk import describe_with_itk, read_with_itk
from core.formats.volumes.source import MIN_SLICES, VolumeSource, reading, require_bytes, stacked

UNEVENNESS = 0.1
"""Share of the slice distance by which a position may be off, as positions are rounded in the files."""

_GDCM = "GDCMImageIO"
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"


@dataclass(frozen=True)
class _Image:
    path: Path
    series: str
    number: int
    frames: int
    shape: tuple[int, int]
    position_mm: tuple[float, ...]
    orientation: tuple[float, ...]
    pixel_mm: tuple[float, ...]
    pitch_mm: float | None
    day: date | None


def describe_dicom_file(path: Path) -> VolumeSource:
    """Describes the volume in one multi-frame file."""
    return describe_dicom(path, [path])


def describe_dicom(scan: Path, files: Sequence[Path]) -> VolumeSource:
    """Describes the one series among `files` from their headers. `scan` is named in any refusal."""
    images, left_out = _one_series(scan, _images(files))
    first = images[0]
    notes = (f"{left_out} DICOM file(s) outside the series were left out.",) if left_out else ()
    if first.frames > 1:
        return replace(describe_with_itk(first.path, _GDCM)[0], scan_date=first.day, notes=notes)
    for image in images:
        if (image.shape, image.pixel_mm, image.orientation) != (
            first.shape,
            first.pixel_mm,
            first.orientation,
        ):
            raise InputError(
                f"{image.path}: differs in size or orientation from {first.path.name}. Export one series of "
                "parallel slices to a folder of its own."
            )
    along_row, along_column = np.reshape(first.orientation, (2, 3))
    direction = np.column_stack([along_row, along_column, np.cross(along_row, along_column)])
    placed = all(image.position_mm for image in images) and len({image.position_mm for image in images}) > 1
    steps = [
        float(np.dot(image.position_mm, direction[:, 2])) if placed else image.number for image in images
    ]
    images = [images[index] for index in np.argsort(steps)]
    pitch_mm: float | None = _even_step(scan, images, np.sort(steps), expected=None if placed else 1)
    if placed:
        across = np.subtract(images[-1].position_mm, images[0].position_mm)
        direction[:, 2] = across / np.linalg.norm(across)
    else:
        pitch_mm = first.pitch_mm
    between_rows, between_columns = first.pixel_mm or (None, None)
    shape = (len(images), *first.shape)
    return VolumeSource(
        files=tuple(image.path for image in images),
        shape=shape,
        # Slices can each have their own rescaling, so no one integer type is safe.
        load=lambda progress: stacked(
            lambda k: read_with_itk(images[k].path, _GDCM).reshape(first.shape),
            shape,
            np.dtype("f4"),
            progress,
        ),
        spacing_mm=(between_columns, between_rows, pitch_mm),
        direction=direction,
        origin_mm=images[0].position_mm or (0.0, 0.0, 0.0),
        scan_date=first.day,
        notes=notes,
    )


def _images(files: Sequence[Path]) -> list[_Image]:
    images = []
    problems: list[str] = []
    for file in files:
        try:
            images.append(_image(file))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return [image for image in images if image]


def _image(path: Path) -> _Image | None:
    """None for an index, a report or a scout view."""
    with reading(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        if "Rows" not in header:
            kind = header.file_meta.get("MediaStorageSOPClassUID")
            if kind is None or "Image Storage" in kind.name:
                raise InputError(f"{path}: is cut short, or is no DICOM image. Copy it again, or remove it.")
            return None
        if "LOCALIZER" in header.get("ImageType", ()) or header.get("SamplesPerPixel", 1) > 1:
            return None
        frames = int(header.get("NumberOfFrames") or 1)
        syntax = header.file_meta.get("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
        if syntax.is_encapsulated:
            file.seek(max(file.tell(), path.stat().st_size - 1024))
            if _END_OF_FRAGMENTS not in file.read():
                raise InputError(f"{path}: is cut short. Copy it again.")
        elif not syntax.is_deflated:
            require_bytes(
                path, file.tell() + frames * header.Rows * header.Columns * header.BitsAllocated // 8
            )
        written = (header.get(name) for name in ("AcquisitionDate", "SeriesDate", "StudyDate"))
        day = parse_date(next(filter(None, written), ""))
        return _Image(
            path=path,
            series=str(header.get("SeriesInstanceUID", "")),
            number=int(header.get("InstanceNumber") or 0),
            frames=frames,
            shape=(header.Rows, header.Columns),
            position_mm=_numbers(header.get("ImagePositionPatient")),
            orientation=_numbers(header.get("ImageOrientationPatient"), digits=4) or (1, 0, 0, 0, 1, 0),
            pixel_mm=_numbers(header.get("PixelSpacing") or header.get("NominalScannedPixelSpacing")),
            pitch_mm=abs(float(header.get("SpacingBetweenSlices") or header.get("SliceThickness") or 0))
            or None,
            day=min(day.readings.values()) if day else None,
        )


def _numbers(values: Sequence[float] | None, *, digits: int = 9) -> tuple[float, ...]:
    return tuple(round(float(value), digits) for value in values or ())


def _one_series(scan: Path, images: list[_Image]) -> tuple[list[_Image], int]:
    """The folder's one real series, and how many images are not in it."""
    by_series = defaultdict(list)
    for image in images:
        by_series[image.path if image.frames > 1 else image.series].append(image)
    stacks = [series for series in by_series.values() if sum(image.frames for image in series) >= MIN_SLICES]
    if not stacks and len(by_series) == len(images) >= MIN_SLICES:
        return images, 0  # some converters give every slice a series of its own
    if not stacks:
        raise InputError(
            f"{scan}: {len(images)} DICOM image(s) make no volume. Give the whole series' folder."
        )
    if len(stacks) > 1:
        listed = " and ".join(f"{len(series)} file(s) with {series[0].path.name}" for series in stacks)
        raise InputError(f"{scan}: holds {len(stacks)} DICOM series, {listed}. Give each its own folder.")
    return stacks[0], len(images) - len(stacks[0])


def _even_step(scan: Path, images: list[_Image], places: np.ndarray, *, expected: float | None) -> float:
    gaps = np.diff(places)
    usual = expected or float(np.quantile(gaps, 0.5, method="lower"))
    if gaps.min() <= UNEVENNESS * gaps.max() / len(gaps):
        at = int(gaps.argmin())
        raise InputError(
            f"{scan}: {images[at].path.name} and {images[at + 1].path.name} lie at the same place. Remove "
            "copies, and give each echo or time point its own folder."
        )
    if uneven := np.flatnonzero(np.abs(gaps - usual) > UNEVENNESS * usual).tolist():
        at = uneven[0]
        raise InputError(
            f"{scan}: slices are missing or uneven: {images[at].path.name} and "
            f"{images[at + 1].path.name} are "
            f"{gaps[at]:.4g} apart, and most are {usual:.4g} apart. Copy the whole series again."
        )
    return float(gaps.mean())
