"""MetaImage and NRRD volumes, decoded by SimpleITK, which tells nothing of units or truncation."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from core.errors import InputError
from core.formats.volumes.source import (
    MM_PER_UNIT,
    NO_SPACING,
    SIMULATED_MARK,
    VolumeSource,
    reading,
    require_bytes,
    require_gzip_bytes,
    working_type,
)
from core.progress import Progress

_LONGEST_HEADER_BYTES = 1_000_000


def describe_metaimage(path: Path) -> VolumeSource:
    """Describes a MetaImage from its header, and refuses one that is cut short."""
    fields, header_bytes = _text_header(path, separator="=", last_line=rb"ElementDataFile[^\n]*\n?")
    data = _data_file(path, fields.get("elementdatafile", ""), inline="LOCAL")
    source, data_bytes = describe_with_itk(path, "MetaImageIO")
    if fields.get("compresseddata", "").lower() == "true":
        data_bytes = int(fields.get("compresseddatasize", 1))
    if fields.get("binarydata", "true").lower() == "true":
        require_bytes(data, data_bytes + (header_bytes if data == path else 0))
    stated = "elementspacing" in fields or "elementsize" in fields
    return replace(
        source,
        files=tuple(dict.fromkeys([path, data])),
        spacing_mm=source.spacing_mm if stated else NO_SPACING,
        simulated=SIMULATED_MARK in fields.get("comment", ""),
    )


def describe_nrrd(path: Path) -> VolumeSource:
    """Describes an NRRD from its header, and refuses one that is cut short."""
    fields, header_bytes = _text_header(path, separator=":", last_line=rb"\n\r?\n|\Z")
    data = _data_file(path, fields.get("data file", fields.get("datafile", "")), inline="")
    source, data_bytes = describe_with_itk(path, "NrrdImageIO")
    start = header_bytes if data == path else 0
    if fields.get("encoding") == "raw":
        require_bytes(data, start + data_bytes)
    elif fields.get("encoding") in ("gzip", "gz") and "line skip" not in fields:
        require_gzip_bytes(data, data_bytes, start=start)
    source = replace(source, files=tuple(dict.fromkeys([path, data])))
    units = [
        unit or "mm" for unit in re.findall(r'"([^"]*)"', fields.get("space units", fields.get("units", "")))
    ]
    factors = [MM_PER_UNIT.get(unit.lower(), 0.0) for unit in (units + ["mm"] * 3)[:3]]
    if not all(factors) or "nan" in fields.get("space directions", fields.get("spacings", "nan")).lower():
        return replace(source, spacing_mm=NO_SPACING)
    i, j, k = (side and side * factor for side, factor in zip(source.spacing_mm, factors, strict=True))
    return replace(source, spacing_mm=(i, j, k), origin_mm=tuple(np.multiply(source.origin_mm, factors)))


def describe_with_itk(path: Path, image_io: str) -> tuple[VolumeSource, int]:
    """Describes the volume as ITK sees it, and the bytes that its voxels take uncompressed."""
    reader = _reader(path, image_io)
    with reading(path):
        reader.ReadImageInformation()
    size, dimensions = reader.GetSize(), reader.GetDimension()
    if dimensions < 3 or math.prod(size[3:]) > 1 or reader.GetNumberOfComponents() > 1:
        raise InputError(
            f"{path}: holds {' × '.join(map(str, size))} voxels of {reader.GetNumberOfComponents()} value(s) "
            "each. Export one grey 3D volume per file."
        )

    def load(progress: Progress) -> np.ndarray:
        progress(0.0, "reading the volume")
        return read_with_itk(path, image_io).reshape(size[2::-1])

    source = VolumeSource(
        files=(path,),
        shape=size[2::-1],
        load=load,
        spacing_mm=reader.GetSpacing()[:3],
        direction=np.reshape(reader.GetDirection(), (dimensions, dimensions))[:3, :3],
        origin_mm=reader.GetOrigin()[:3],
    )
    return source, math.prod(size) * sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()


def read_with_itk(path: Path, image_io: str) -> np.ndarray:
    """Decodes a file's voxels with the ITK reader that `image_io` names."""
    with reading(path):
        image = _reader(path, image_io).Execute()
    voxels = sitk.GetArrayViewFromImage(image)
    return voxels.astype(working_type(voxels.dtype))


def _reader(path: Path, image_io: str) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    return reader


def _text_header(path: Path, *, separator: str, last_line: bytes) -> tuple[dict[str, str], int]:
    """The header's fields by lower-case name, and its length in bytes."""
    with reading(path), path.open("rb") as file:
        top = file.read(_LONGEST_HEADER_BYTES)
    end = re.search(last_line, top)
    if end is None:
        raise InputError(f"{path}: has no complete header. Copy or export it again.")
    lines = (line.partition(separator) for line in top[: end.end()].decode(errors="replace").splitlines())
    return {name.strip().lower(): value.strip() for name, _, value in lines}, end.end()


def _data_file(header: Path, name: str, *, inline: str) -> Path:
    if name.upper() == inline:
        return header
    if name.startswith("LIST") or re.search(r"%\d*d", name):
        raise InputError(f"{header}: spreads its voxels over many files. Save it as one .mha or .nrrd file.")
    if not (header.parent / name).is_file():
        raise InputError(f'{header}: its voxels are in "{name}", which is missing. Put that file beside it.')
    return header.parent / name
