"""Volumes for other software: NIfTI, MetaImage and ImageJ TIFF, written a slice at a time."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import nibabel
import numpy as np
import tifffile

from core.ct.volume import Volume
from core.errors import InputError
from core.files import written_whole
from core.formats.volumes.source import SIMULATED_MARK

RAS_FROM_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""NIfTI's world is ITK's turned by half a turn about z. The matrix is its own inverse."""


def write_volume_file(volume: Volume, path: Path, *, simulated: bool = False) -> None:
    """Writes float32 in the volume's units, or labels as bytes, with (first, second, third) axis = (x, y, z),
    in millimetres.

    The file appears whole or not at all.
    """
    write = next((write for end, write in _WRITERS.items() if path.name.lower().endswith(end)), None)
    if write is None:
        raise InputError(f"{path}: not a kind of volume file. End the name in .nii, .nii.gz, .mha or .tif.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written, as its folder does not exist. Choose another place.")
    try:
        with written_whole(path) as draft, draft.open("wb") as file:
            write(volume, f"{volume.units}, {SIMULATED_MARK}" if simulated else volume.units, file)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _type_of(volume: Volume) -> str:
    return "u1" if volume.holds_labels else "<f4"


def _slices(volume: Volume) -> Iterator[np.ndarray]:
    return (np.ascontiguousarray(volume.values(z), _type_of(volume)) for z in range(volume.shape[0]))


def _nifti_parts(volume: Volume, comment: str) -> Iterator[bytes]:
    affine = RAS_FROM_LPS @ nibabel.affines.from_matvec(np.eye(3) * volume.voxel_mm, volume.origin_mm)
    header = nibabel.Nifti1Header(endianness="<")
    header.set_data_shape(volume.shape[::-1])
    header.set_data_dtype(_type_of(volume))
    header.set_qform(affine, "scanner")
    header.set_sform(affine, "scanner")
    header.set_xyzt_units("mm")
    header.set_data_offset(header.single_vox_offset)
    header["descrip"] = comment
    yield header.binaryblock.ljust(header.single_vox_offset, b"\0")
    yield from (values.tobytes() for values in _slices(volume))


def _write_nifti(volume: Volume, comment: str, file: BinaryIO) -> None:
    file.writelines(_nifti_parts(volume, comment))


def _write_nifti_gz(volume: Volume, comment: str, file: BinaryIO) -> None:
    # Noisy floats hold few repeats, so looking only for runs is much quicker and nearly as small.
    packer = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS, memLevel=9, strategy=zlib.Z_RLE)
    file.writelines(packer.compress(part) for part in _nifti_parts(volume, comment))
    file.write(packer.flush())


def _write_metaimage(volume: Volume, comment: str, file: BinaryIO) -> None:
    header = {
        "Comment": comment,
        "ObjectType": "Image",
        "NDims": "3",
        "BinaryData": "True",
        "BinaryDataByteOrderMSB": "False",
        "CompressedData": "False",
        "TransformMatrix": "1 0 0 0 1 0 0 0 1",
        "Offset": " ".join(str(float(corner)) for corner in volume.origin_mm),
        "ElementSpacing": " ".join([str(float(volume.voxel_mm))] * 3),
        "DimSize": " ".join(map(str, volume.shape[::-1])),
        "ElementType": "MET_UCHAR" if volume.holds_labels else "MET_FLOAT",
        "ElementDataFile": "LOCAL",
    }
    file.write("".join(f"{key} = {value}\n" for key, value in header.items()).encode())
    file.writelines(values.tobytes() for values in _slices(volume))


def _write_tiff(volume: Volume, comment: str, file: BinaryIO) -> None:
    # ImageJ's origin is the index of the voxel that lies at zero.
    origin = {
        f"{axis}origin": -at / volume.voxel_mm for axis, at in zip("xyz", volume.origin_mm, strict=True)
    }
    tifffile.imwrite(
        file,
        _slices(volume),
        shape=volume.shape,
        dtype=_type_of(volume),
        imagej=True,
        resolution=(1 / volume.voxel_mm,) * 2,
        metadata={"axes": "ZYX", "unit": "mm", "spacing": volume.voxel_mm, "comment": comment} | origin,
    )


_WRITERS = {
    ".nii": _write_nifti,
    ".nii.gz": _write_nifti_gz,
    ".mha": _write_metaimage,
    ".tif": _write_tiff,
    ".tiff": _write_tiff,
}
