"""NIfTI-1 and NIfTI-2 volumes, which state their geometry up to three times: sform, qform and pixdim."""

import math
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np

from core.errors import InputError
from core.formats.volumes.axes import nearest_axes
from core.formats.volumes.export import RAS_FROM_LPS
from core.formats.volumes.sizes import require_bytes, require_gzip_bytes, require_within_limits
from core.formats.volumes.source import NO_SPACING, SIMULATED_MARK, VolumeSource, reading, working_type
from core.formats.volumes.spacing import in_millimetres, with_positive_sides, with_stated_sides
from core.progress import Progress

_MM_PER_UNIT_CODE = {1: 1e3, 2: 1.0, 3: 1e-3}
_SPACE_UNIT_BITS = 0b111


def describe_nifti(path: Path) -> VolumeSource:
    """Describes a NIfTI file from its header, and refuses one that is cut short or contradicts itself."""
    with reading(path):
        header = _header(path)
        size, dtype = header.get_data_shape(), header.get_data_dtype()
        scale, offset = header.get_slope_inter()
        start = max(header.get_data_offset(), header.single_vox_offset)
    if len(size) < 3 or math.prod(size[3:]) > 1 or dtype.kind not in "iuf":
        raise InputError(
            f"{path}: holds {' × '.join(map(str, size))} values of {dtype}. "
            "Export one grey 3D volume per file."
        )
    shape = size[2::-1]
    require_within_limits(path, shape)
    require = require_gzip_bytes if path.suffix.lower() == ".gz" else require_bytes
    require(path, start + math.prod(shape) * dtype.itemsize)

    def load(progress: Progress) -> np.ndarray:
        voxels = np.empty(shape, working_type(dtype))
        with reading(path), nibabel.openers.ImageOpener(str(path)) as file:
            file.seek(start)
            for k, plane in enumerate(voxels):
                progress(k / len(voxels), "reading slices")
                plane[:] = np.frombuffer(file.read(plane.size * dtype.itemsize), dtype).reshape(plane.shape)
            file.read(1)  # gzip checks its checksum on reaching the end
        return voxels

    simulated = SIMULATED_MARK in str(header["descrip"])
    source = VolumeSource((path,), shape, load, scale=scale or 1.0, offset=offset or 0.0, simulated=simulated)
    source = _placed(path, source, header)
    millimetres = _MM_PER_UNIT_CODE.get(int(header["xyzt_units"]) & _SPACE_UNIT_BITS)
    if millimetres is None and np.allclose([side or 1 for side in source.spacing_mm], 1):
        return replace(source, spacing_mm=NO_SPACING)
    return in_millimetres(source, [millimetres or 1.0] * 3)


def _header(path: Path) -> nibabel.Nifti1Header:
    """As it is written. `nibabel.load` would mend its faults unseen, and unpack extensions of any size."""
    with nibabel.openers.ImageOpener(str(path)) as file:
        top = file.read(nibabel.Nifti2Header.sizeof_hdr)
    for kind in (nibabel.Nifti1Header, nibabel.Nifti2Header):
        if kind.may_contain_header(top):
            return kind(top[: kind.sizeof_hdr], check=False)
    raise ValueError("it has no NIfTI header")


def _placed(path: Path, source: VolumeSource, header: nibabel.Nifti1Header) -> VolumeSource:
    """Adds the geometry, in the file's unit. The qform has no sizes but pixdim's, so it confirms none."""
    pixdim = header["pixdim"][1:4].astype(float)
    coded = {"sform": header.get_sform(), "qform": _qform(header)}
    coded = {name: form for name, form in coded.items() if header[f"{name}_code"] > 0}
    forms = {name: RAS_FROM_LPS @ form for name, form in coded.items() if _is_usable(form)}
    notes = [f"The {name} is unusable, and is ignored." for name in coded if name not in forms]
    if not forms:
        return with_positive_sides(with_stated_sides(replace(source, notes=tuple(notes)), pixdim=pixdim))
    lengths = {name: np.linalg.norm(form[:3, :3], axis=0) for name, form in forms.items()}
    axes = {name: form[:3, :3] / lengths[name] for name, form in forms.items()}
    sides = {"sform": lengths["sform"]} if "sform" in forms else {}
    name = next(iter(forms))
    if len(forms) == 2:
        name = _better_form(path, axes, lengths)
        if not np.array_equal(nearest_axes(axes["sform"]), nearest_axes(axes["qform"])):
            notes.append(f"The sform and the qform turn the volume differently. The {name} is used.")
    elif name == "qform" and np.prod(np.sign(pixdim)) < 0:
        raise InputError(
            f"{path}: its qform and its negative pixdim give mirror images of each other. Export it again, "
            "or correct its header."
        )
    source = replace(source, direction=axes[name], origin_mm=tuple(forms[name][:3, 3]), notes=tuple(notes))
    return with_stated_sides(source, **sides, pixdim=np.abs(pixdim))


def _qform(header: nibabel.Nifti1Header) -> np.ndarray:
    """With positive sides, as nibabel demands."""
    mended = header.copy()
    sides = np.abs(np.nan_to_num(header["pixdim"][1:4], posinf=0, neginf=0))
    mended["pixdim"][:4] = -1 if header["pixdim"][0] < 0 else 1, *np.where(sides, sides, 1)
    try:
        return mended.get_qform()
    except ValueError:  # its quaternion is no rotation
        return np.zeros((4, 4))


def _is_usable(form: np.ndarray) -> bool:
    return bool(np.isfinite(form).all() and np.linalg.matrix_rank(form[:3, :3]) == 3)


def _better_form(path: Path, axes: dict[str, np.ndarray], lengths: dict[str, np.ndarray]) -> str:
    """The sform, unless it alone is the identity that software fills in."""
    filled_in = [
        name for name in axes if np.allclose(RAS_FROM_LPS[:3, :3] @ axes[name] * lengths[name], np.eye(3))
    ]
    if len(filled_in) == 1 and not np.isclose(lengths["sform"], lengths["qform"]).any():
        return next(name for name in axes if name not in filled_in)
    if np.linalg.det(axes["sform"]) * np.linalg.det(axes["qform"]) < 0:
        raise InputError(
            f"{path}: its sform and its qform give mirror images of each other, and nothing tells which is "
            "right. Export it again, or set the code of the wrong one to 0."
        )
    return "sform"
