"""NIfTI-1 and NIfTI-2 volumes."""

import math
from pathlib import Path

import nibabel
import numpy as np

from core.errors import InputError
from core.formats.volumes.export import RAS_FROM_LPS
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


def describe_nifti(path: Path) -> VolumeSource:
    """Describes a NIfTI file from its header, and refuses one that is cut short."""
    with reading(path):
        image = nibabel.load(path)
        if not isinstance(image, nibabel.Nifti1Image):
            raise ValueError("it holds no volume")
        header, stored = image.header, image.dataobj
        assert isinstance(stored, nibabel.arrayproxy.ArrayProxy)
        unit = header.get_xyzt_units()[0]
        affine = _affine_lps(header)
    if len(stored.shape) < 3 or math.prod(stored.shape[3:]) > 1 or stored.dtype.kind not in "iuf":
        size = " × ".join(map(str, stored.shape))
        raise InputError(
            f"{path}: holds {size} values of {stored.dtype}. Export one grey 3D volume per file."
        )
    shape = stored.shape[2::-1]
    require = require_gzip_bytes if path.suffix.lower() == ".gz" else require_bytes
    require(path, stored.offset + math.prod(shape) * stored.dtype.itemsize)

    def load(progress: Progress) -> np.ndarray:
        voxels = np.empty(shape, working_type(stored.dtype))
        with reading(path), nibabel.openers.ImageOpener(str(path)) as file:
            file.seek(stored.offset)
            for k, plane in enumerate(voxels):
                progress(k / len(voxels), "reading slices")
                raw = file.read(plane.size * stored.dtype.itemsize)
                plane[:] = np.frombuffer(raw, stored.dtype).reshape(plane.shape)
            file.read(1)  # gzip checks its checksum on reaching the end
        return voxels

    sides = np.linalg.norm(affine[:3, :3], axis=0)
    direction = affine[:3, :3] / np.where(sides > 0, sides, 1)
    if np.allclose(sides, 1):  # an identity matrix, with the size set apart from it
        sides = np.abs(header["pixdim"][1:4])
    millimetres = MM_PER_UNIT.get(unit, 1.0)
    i, j, k = (float(side) * millimetres for side in sides)
    unstated = unit == "unknown" and np.allclose(sides, 1)
    return VolumeSource(
        files=(path,),
        shape=shape,
        load=load,
        spacing_mm=NO_SPACING if unstated else (i, j, k),
        direction=direction,
        origin_mm=tuple(affine[:3, 3] * millimetres),
        scale=float(stored.slope),
        offset=float(stored.inter),
        simulated=SIMULATED_MARK in str(header["descrip"]),
    )


def _affine_lps(header: nibabel.Nifti1Header) -> np.ndarray:
    if header["sform_code"] or header["qform_code"]:
        return RAS_FROM_LPS @ header.get_best_affine()
    return np.eye(4)  # nibabel's own default would mirror a file that states no orientation
