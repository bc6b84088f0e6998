"""Headers that state one thing twice, or claim more than their file holds."""

import gzip
import struct
import zlib

import nibabel
import numpy as np
import pytest
import tifffile

from core.errors import InputError
from core.formats.volumes.reader import describe_ready_volume, read_ready_volume

VOXELS = np.random.default_rng(0).integers(0, 4000, (12, 10, 8)).astype("<u2")
RAW = VOXELS.tobytes()
HALF = (0.5, 0.5, 0.5)


def write_nifti(folder, *, sform=None, qform=None, pixdim=None):
    """The forms are diagonals in ITK's world."""
    header = nibabel.Nifti1Header(endianness="<")
    header.set_data_shape(VOXELS.shape[::-1])
    header.set_data_dtype(VOXELS.dtype)
    header.set_xyzt_units("mm")
    for sides, setter in ((sform, header.set_sform), (qform, header.set_qform)):
        if sides:
            setter(np.diag([*np.multiply(sides, (-1, -1, 1)), 1]), 1)
    if pixdim:
        header["pixdim"][1:4] = pixdim
    (folder / "a.nii").write_bytes(header.binaryblock + bytes(4) + VOXELS.tobytes())
    return folder / "a.nii"


def write_mha(folder, lines, data=RAW, size="8 10 12"):
    header = f"NDims = 3\nDimSize = {size}\nBinaryData = True\n{lines}\nElementType = MET_USHORT\n"
    (folder / "a.mha").write_bytes(f"{header}ElementDataFile = LOCAL\n".encode() + data)
    return folder / "a.mha"


def write_nrrd(folder, lines, data=RAW, size="8 10 12", encoding="raw"):
    header = f"NRRD0004\ntype: ushort\ndimension: 3\nsizes: {size}\nendian: little\nencoding: {encoding}\n"
    (folder / "a.nrrd").write_bytes(f"{header}{lines}\n\n".encode() + data)
    return folder / "a.nrrd"


def write_imagej(path, pixels, pixel_mm=0.5, **fields):
    metadata = {"unit": "mm", "spacing": 0.5, "axes": "ZYX"[-pixels.ndim :]} | fields
    tifffile.imwrite(path, pixels, imagej=True, resolution=(1 / pixel_mm,) * 2, metadata=metadata)
    return path


def assert_reads(path, values, note=""):
    volume = read_ready_volume(path)
    np.testing.assert_array_equal(volume.values(), values)
    assert volume.voxel_mm == pytest.approx(0.5)
    assert note in " ".join(describe_ready_volume(path).notes)


@pytest.mark.parametrize("overrule", [False, True])
@pytest.mark.parametrize("side", [1, 1.5])
def test_two_spacings_are_refused_until_one_is_chosen(tmp_path, side, overrule):
    path = write_nifti(tmp_path, sform=(side, side, 2 * side), qform=(side,) * 3)
    both = f"{side} × {side} × {2 * side:g} mm in its sform and {side} mm in its pixdim"
    for given_mm in (None, 0.7):
        with pytest.raises(InputError, match=both):
            describe_ready_volume(path, voxel_mm=given_mm, overrule=overrule)
    assert read_ready_volume(path, voxel_mm=side, overrule=overrule).shape == (12, 10, 8)
    assert read_ready_volume(path, voxel_mm=2 * side, overrule=overrule).shape == (24, 10, 8)


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"sform": HALF}, "from the sform"),
        ({"sform": HALF, "pixdim": (0, 0, np.nan)}, "from the sform"),
        ({"sform": (1, 1, 1), "pixdim": HALF}, "from the pixdim"),
        ({"sform": (-1, -1, 1), "qform": HALF}, "The qform is used"),
        ({"sform": (0.5, 0.5, 0), "qform": HALF}, "sform is unusable"),
        ({"sform": HALF, "qform": (-0.5, -0.5, 0.5)}, "The sform is used"),
        ({"sform": HALF, "pixdim": (0.501, 0.5, -0.5)}, ""),
    ],
)
def test_a_nifti_field_that_is_unusable_yields(tmp_path, fields, note):
    assert_reads(write_nifti(tmp_path, **fields), VOXELS, note)


@pytest.mark.parametrize("other", [{"sform": (0.5, 0.5, -0.5)}, {"pixdim": (0.5, 0.5, -0.5)}])
def test_mirror_images_in_one_nifti_header_are_refused(tmp_path, other):
    with pytest.raises(InputError, match="mirror images"):
        describe_ready_volume(write_nifti(tmp_path, qform=HALF, **other))


def test_a_negative_spacing_is_an_axis_that_runs_backwards(tmp_path):
    assert_reads(write_mha(tmp_path, "ElementSpacing = 0.5 0.5 -0.5"), VOXELS[::-1], "backwards")
    assert_reads(write_nrrd(tmp_path, "spacings: -0.5 0.5 0.5"), VOXELS[..., ::-1], "backwards")
    assert_reads(write_nifti(tmp_path, pixdim=(0.5, -0.5, 0.5)), VOXELS[:, ::-1], "backwards")
    twice = "ElementSpacing = 0.5 0.5 -0.5\nTransformMatrix = 1 0 0 0 1 0 0 0 -1"
    assert_reads(write_mha(tmp_path, twice), VOXELS)


@pytest.mark.parametrize(
    ("lines", "values", "note"),
    [
        ("ElementSpacing = 1 1 1\nElementSize = .5 .5 .5", VOXELS, "from the ElementSize"),
        ("ElementSpacing = .5 .5 .5\nElementSize = .5 .5 2", VOXELS, "not the ElementSize"),
        (
            "TransformMatrix = .5 0 0 0 .5 0 0 0 .5\nElementSpacing = 1 1 1",
            VOXELS,
            "from the TransformMatrix",
        ),
        ("ElementSpacing = .05 .05 .05\nDistanceUnits = cm", VOXELS, ""),
        ("ElementSpacing = .5 .5 .5\nAnatomicalOrientation = RAS", VOXELS, "would mirror"),
        ("ElementSpacing = .5 .5 .5\nElementToIntensityFunctionOffset = -1000", VOXELS - 1000.0, ""),
    ],
)
def test_metaimage_fields(tmp_path, lines, values, note):
    assert_reads(write_mha(tmp_path, lines), values, note)


def test_nrrd_fields(tmp_path):
    directions = "space directions: (.5,0,0) (0,.5,0) (0,0,.5)"
    assert_reads(write_nrrd(tmp_path, f"space: 3D-left-handed\n{directions}"), VOXELS[..., ::-1])
    assert_reads(
        write_nrrd(tmp_path, "spacings: .5 .5 .5\nspacings:=nan", VOXELS.tobytes() * 2), VOXELS, "3,840"
    )
    with pytest.raises(InputError, match=r"spacings: 2 2 2.*space directions"):
        describe_ready_volume(write_nrrd(tmp_path, f"space: LPS\n{directions}\nspacings: 2 2 2"))


def test_imagej_calibrations_hold_in_stacks_and_in_each_slice(tmp_path):
    line = {"cf": 0, "c0": -32768, "c1": 1}
    assert_reads(write_imagej(tmp_path / "stack.tif", VOXELS + 31768, **line), VOXELS - 1000.0)
    (folder := tmp_path / "slices").mkdir()
    for k, plane in enumerate(VOXELS):
        write_imagej(folder / f"{k}.tif", plane + 31768, **line)
    assert_reads(folder, VOXELS - 1000.0)
    write_imagej(folder / "3.tif", VOXELS[3] * 2, cf=0, c0=-1000, c1=0.5)
    assert_reads(folder, VOXELS - 1000.0)
    for fields, cause in (
        ({}, "1 state no scaling: 3.tif"),
        (line | {"cf": 1, "c2": 3}, "no sloping straight line"),
        (line | {"pixel_mm": 0.25}, "3.tif gives a voxel size of 0.25 mm, and .* 0.5 mm"),
    ):
        write_imagej(folder / "3.tif", VOXELS[3], **fields)
        with pytest.raises(InputError, match=cause):
            describe_ready_volume(folder)


def test_a_log_that_disagrees_with_its_slices_is_named(tmp_path):
    (tmp_path / "a.log").write_text("[Reconstruction]\nPixel Size (um)=250\n")
    assert_reads(write_imagej(tmp_path / "a.tif", VOXELS), VOXELS, "not the 0.25 mm of a.log")


@pytest.mark.parametrize(("side", "cause"), [(1000, "cannot unpack to"), (9000, "over the limit")])
def test_a_small_compressed_file_cannot_claim_a_huge_size(tmp_path, side, cause):
    size, nothing = f"{side} {side} {side}", gzip.compress(bytes(100))
    header = nibabel.Nifti1Header()
    header.set_data_shape((side,) * 3)
    claimed = struct.pack("<I", (352 + 4 * side**3) % 2**32)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(400))[:-4] + claimed)
    write_mha(tmp_path, "CompressedData = True", nothing, size)
    write_nrrd(tmp_path, "line skip: 1", b"\n" + nothing, size, "gzip")
    tifffile.imwrite(tmp_path / "a.tif", VOXELS, compression="zlib", metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for page in tiff.pages:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                page.tags[tag].overwrite(10 * side)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=cause):
            describe_ready_volume(path, voxel_mm=0.1)


def test_compressed_voxels_that_end_early_are_not_made_up(tmp_path):
    data = zlib.compress(VOXELS[:6].tobytes())
    path = write_mha(tmp_path, f"CompressedData = True\nCompressedDataSize = {len(data)}", data)
    with pytest.raises(InputError, match="960 of 1,920 bytes"):
        read_ready_volume(path, voxel_mm=0.5)
