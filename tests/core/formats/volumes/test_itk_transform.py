import numpy as np
import pytest
import SimpleITK as sitk

from core.errors import InputError
from core.formats.volumes.itk_transform import read_itk_transform, write_itk_transform
from tests.core.ct.transforms import similarity_about

POINT = (30.0, -12.0, 7.0)


@pytest.mark.parametrize("turn_deg", [(0, 0, 0), (0, 0, 180), (20, -30, 100)])
def test_both_readers_get_back_what_was_written(tmp_path, turn_deg):
    transform = similarity_about((4, 5, 6), turn_deg=turn_deg, scale=0.98, shift_mm=(1, 2, 3))
    path = tmp_path / "scan.tfm"
    write_itk_transform(transform, path)
    assert np.array_equal(read_itk_transform(path).apply(POINT), transform.apply(POINT))
    assert sitk.ReadTransform(path).TransformPoint(POINT) == pytest.approx(transform.apply(POINT), abs=1e-12)


def test_a_file_saved_again_by_itk_with_a_centre_is_read(tmp_path):
    theirs = sitk.AffineTransform((0, -1, 0, 1, 0, 0, 0, 0, 1), (1, 2, 3), (10, 20, 30))
    sitk.WriteTransform(theirs, tmp_path / "scan.tfm")
    assert read_itk_transform(tmp_path / "scan.tfm").apply(POINT) == pytest.approx(
        theirs.TransformPoint(POINT)
    )


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"Transform: x\nParameters: 1 2\nFixedParameters: 0"])
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "scan.tfm").write_bytes(content)
    with pytest.raises(InputError, match=r"scan\.tfm"):
        read_itk_transform(tmp_path / "scan.tfm")
