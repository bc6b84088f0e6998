"""Each check runs on a series of files and on the frames of one file."""

import tracemalloc
import zlib

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, dcmread, encaps, uid

from core.errors import InputError
from core.formats.volumes import dicom_header
from core.formats.volumes.reader import describe_ready_volume, read_ready_volume

VOXELS = np.random.default_rng(0).integers(0, 4000, (24, 10, 8)).astype(np.uint16)
AXIAL = [1, 0, 0, 0, 1, 0]
GROUPS = {
    "PlanePositionSequence": ["ImagePositionPatient"],
    "PlaneOrientationSequence": ["ImageOrientationPatient"],
    "PixelMeasuresSequence": ["PixelSpacing", "SliceThickness", "SpacingBetweenSlices"],
    "PixelValueTransformationSequence": ["RescaleSlope", "RescaleIntercept"],
    "FrameContentSequence": ["TemporalPositionIndex"],
    "MREchoSequence": ["EffectiveEchoTime"],
}


def item(fields):
    dataset = Dataset()
    dataset.update({name: value for name, value in fields.items() if value is not None})
    return dataset


def save(path, pixels, kind, fields):
    dataset = item({"SOPClassUID": kind, "SeriesInstanceUID": "1.2.3"} | fields)
    dataset.set_pixel_data(pixels, "MONOCHROME2", 16)
    dataset.save_as(path, enforce_file_format=True)
    return path


def slices(order=range(24), step=1.5, **fields):
    """Pixels and fields for each slice in `order`. A field may be a function of the slice."""
    fields = {
        "ImagePositionPatient": lambda k: [0, 0, round(step * k, 6)],
        "ImageOrientationPatient": AXIAL,
        "PixelSpacing": [step, step],
        "SliceThickness": step,
    } | fields
    return [
        (VOXELS[k % 24], {name: value(k) if callable(value) else value for name, value in fields.items()})
        for k in order
    ]


def write_series(folder, planes):
    for number, (pixels, fields) in enumerate(planes, 1):
        save(folder / f"{number:03}.dcm", pixels, uid.CTImageStorage, {"InstanceNumber": number} | fields)
    return folder


def write_frames(folder, planes, **header):
    header["PerFrameFunctionalGroupsSequence"] = [
        item({group: [item({name: fields.get(name) for name in names})] for group, names in GROUPS.items()})
        for _, fields in planes
    ]
    pixels = np.stack([pixels for pixels, _ in planes])
    return save(folder / "frames.dcm", pixels, uid.EnhancedCTImageStorage, header)


@pytest.fixture(params=[write_series, write_frames])
def write(request, tmp_path):
    return lambda planes: request.param(tmp_path, planes)


def notes_of(path):
    return " ".join(describe_ready_volume(path).notes)


@pytest.mark.parametrize("order", [range(23, -1, -1), [*range(0, 24, 2), *range(1, 24, 2)]])
def test_the_stored_order_does_not_matter(write, order):
    volume = read_ready_volume(path := write(slices(order)))
    np.testing.assert_array_equal(volume.values(), VOXELS)
    assert (volume.voxel_mm, volume.origin_mm) == (1.5, (0, 0, 0))
    assert ("out of order" in notes_of(path)) == isinstance(order, list)


@pytest.mark.parametrize("step", [0.625, 0.25, 0.13, 0.0625])
@pytest.mark.parametrize("order", [range(24), range(23, -1, -1)])
def test_rounded_positions_are_no_gap(write, step, order):
    path = write(slices(order, step, ImagePositionPatient=lambda k: [-3.125, 0, round(step * k - 7.02, 1)]))
    volume = read_ready_volume(path)
    np.testing.assert_array_equal(volume.values(), VOXELS)
    assert volume.voxel_mm == step
    assert "rounded" in notes_of(path)


@pytest.mark.parametrize(("step", "thickness"), [(0.625, None), (0.625, 1.25), (0.1306, 0.13)])
def test_rounded_positions_are_measured_where_no_field_has_the_distance(write, step, thickness):
    planes = slices(
        range(96), step, ImagePositionPatient=lambda k: [0, 0, round(step * k, 1)], SliceThickness=thickness
    )
    assert describe_ready_volume(write(planes)).shape == (96, 10, 8)


def test_rounding_does_not_tilt_oblique_slices(write):
    cos, sin = np.cos(0.3), np.sin(0.3)
    planes = slices(
        range(6),
        0.625,
        ImageOrientationPatient=[1, 0, 0, 0, round(cos, 2), round(sin, 2)],
        ImagePositionPatient=lambda k: [0, round(-sin * 0.625 * k, 1), round(cos * 0.625 * k, 1)],
    )
    np.testing.assert_array_equal(read_ready_volume(write(planes)).values(), VOXELS[:6])


@pytest.mark.parametrize("step", [1, 0.625, 0.13, 0.1])
def test_rounding_hides_no_lost_slice(write, step):
    order = [k for k in range(24) if k != 9]
    with pytest.raises(InputError, match="missing"):
        describe_ready_volume(
            write(slices(order, step, ImagePositionPatient=lambda k: [0, 0, round(step * k, 1)]))
        )


@pytest.mark.parametrize(
    ("planes", "cause"),
    [
        (slices([0, 162, 163, 164], 1.25), "gap of 202.5 mm, and most have 1.25 mm"),
        (slices([*range(24), 5]), "same place"),
        (slices(EffectiveEchoTime=10) + slices(EffectiveEchoTime=20), "2 echoes"),
        (slices(TemporalPositionIndex=1) + slices(TemporalPositionIndex=2), "2 time points"),
        (slices(ImagePositionPatient=lambda k: [0, k / 2, 1.5 * k]), "18.4° off a right angle"),
        (slices(ImagePositionPatient=lambda k: [6 * (k == 7), 0, 1.5 * k]), "6 mm to the side"),
        (
            slices(range(72), ImagePositionPatient=lambda k: [0, 0, round(k + max(k - 36, 0) * 0.09, 2)]),
            "drifts",
        ),
        (slices(ImagePositionPatient=lambda k: [0, 0, k] if k else None), "1 of 24 slices state no position"),
        (slices(ImagePositionPatient=lambda k: [k, 0, 0], ImageOrientationPatient=None), "no ImageOrient"),
        (slices(PixelSpacing=lambda k: [1.5, 1.5] if k else [2, 2]), r"\(2, 2\).*differ in pixel size"),
        (slices(ImageOrientationPatient=lambda k: AXIAL if k else [0, 1, 0, 1, 0, 0]), "in orientation"),
        (slices(RescaleIntercept=lambda k: -1000 if k else None), "1 state no scaling"),
    ],
)
def test_a_refusal_names_its_cause(write, planes, cause):
    with pytest.raises(InputError, match=cause):
        describe_ready_volume(write(planes))


def test_each_slice_has_its_own_scaling(write):
    path = write(slices(range(23, -1, -1), RescaleSlope=lambda k: 1 + k / 4, RescaleIntercept=lambda k: -k))
    k = np.arange(24)[:, None, None]
    np.testing.assert_array_equal(read_ready_volume(path).values(), VOXELS * (1 + k / 4) - k)


def test_positions_go_before_a_stated_distance(write):
    path = write(slices(SpacingBetweenSlices=3))
    assert describe_ready_volume(path).shape == VOXELS.shape
    assert "1.5 mm apart. That is used, not their SpacingBetweenSlices of 3 mm" in notes_of(path)


def test_without_positions_the_numbers_count(write):
    path = write(slices(ImagePositionPatient=[0, 0, 0], SliceThickness=3, SpacingBetweenSlices=1.5))
    np.testing.assert_array_equal(read_ready_volume(path).values(), VOXELS)
    assert "stacked by number" in notes_of(path)


def test_slice_locations_stand_in_for_positions(tmp_path):
    planes = slices(range(23, -1, -1), ImagePositionPatient=None, SliceLocation=lambda k: 1.5 * k)
    np.testing.assert_array_equal(read_ready_volume(write_series(tmp_path, planes)).values(), VOXELS)


def test_frames_with_a_negative_distance_run_backwards(tmp_path):
    planes = slices(range(23, -1, -1), ImagePositionPatient=None, SpacingBetweenSlices=-1.5)
    np.testing.assert_array_equal(read_ready_volume(write_frames(tmp_path, planes)).values(), VOXELS)


@pytest.mark.parametrize(
    ("header", "cause"),
    [({"PixelSpacing": [2, 2]}, "1.5 × 1.5 mm.*2 × 2 mm"), ({"ConcatenationUID": "1.2"}, "one part")],
)
def test_a_file_that_contradicts_its_frames(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        describe_ready_volume(write_frames(tmp_path, slices(), **header))


def packed(path, syntax, encode, frames=VOXELS):
    dataset = dcmread(path)
    dataset.PixelData = encaps.encapsulate([bytes(encode(plane)) for plane in frames])
    dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", syntax
    dataset.save_as(path)
    return path


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEGLosslessSV1, lambda plane: imagecodecs.ljpeg_encode(plane, bitspersample=16)),
        (uid.JPEG2000Lossless, lambda plane: imagecodecs.jpeg2k_encode(plane, codecformat="j2k")),
    ],
)
def test_compressed_frames(tmp_path, syntax, encode):
    path = packed(write_frames(tmp_path, slices(RescaleIntercept=-1000)), syntax, encode)
    np.testing.assert_array_equal(read_ready_volume(path).values(), VOXELS - 1000.0)
    with pytest.raises(InputError, match=r"claims 24 frame.*holds 20"):
        describe_ready_volume(packed(path, syntax, encode, VOXELS[:20]))
    with pytest.raises(InputError, match="cannot be read"):
        describe_ready_volume(packed(path, syntax, encode, np.zeros((24, 64, 64), np.uint16)))


def test_a_deflated_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    dataset = dcmread(path := write_frames(tmp_path, slices()))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path)
    np.testing.assert_array_equal(read_ready_volume(path).values(), VOXELS)
    start = 144 + dcmread(path).file_meta.FileMetaInformationGroupLength
    path.write_bytes(path.read_bytes()[:start] + zlib.compress(bytes(150_000_000), wbits=-15))
    monkeypatch.setattr(dicom_header, "MOST_DEFLATED_BYTES", 1_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit for deflated"):
        describe_ready_volume(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000_000


def test_many_damaged_slices_are_counted_together(tmp_path):
    for file in write_series(tmp_path, slices()).iterdir():
        file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match="and 19 more"):
        describe_ready_volume(tmp_path)
