import numpy as np
import pytest
import SimpleITK as sitk

from core.ct.resampling import resample, resample_slice
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.formats.volumes.itk_transform import write_itk_transform
from core.formats.volumes.stored import read_stored_volume, write_stored_volume
from tests.core.ct.transforms import similarity_about

TRANSFORM = similarity_about((8, 6, 5), turn_deg=(10, -20, 130), scale=0.97, shift_mm=(1, -2, 0.5))
GRID = Grid((17, 22, 25), 0.6, (1.0, -1.0, 0.5))


@pytest.fixture
def mapped(tmp_path):
    values = np.random.default_rng(0).uniform(-0.2, 1, (20, 24, 30)).astype(np.float32)
    write_stored_volume(Volume(values, 0.5, "density", (0.5, 0.25, -1.0)), tmp_path / "scan.npy")
    return read_stored_volume(tmp_path / "scan.npy")


def test_simpleitk_gets_the_same_voxels_from_the_written_transform(mapped, tmp_path):
    write_itk_transform(TRANSFORM, tmp_path / "scan.tfm")
    image = sitk.GetImageFromArray(mapped.values())
    image.SetSpacing([mapped.voxel_mm] * 3)
    image.SetOrigin(mapped.origin_mm)
    transform = sitk.ReadTransform(tmp_path / "scan.tfm")
    theirs = sitk.Resample(image, GRID.shape[::-1], transform, sitk.sitkLinear, GRID.origin_mm, [0.6] * 3)
    ours = resample(mapped, TRANSFORM, GRID)
    assert Grid.of(ours) == GRID
    np.testing.assert_allclose(ours.values(), sitk.GetArrayFromImage(theirs), atol=1e-5)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("grid", [GRID, Grid((9, 8, 11), 1.3)])
def test_a_slice_is_a_plane_of_the_whole(mapped, axis, grid):
    whole = resample(mapped, TRANSFORM, grid).stored
    np.testing.assert_allclose(
        resample_slice(mapped, TRANSFORM, grid, axis, 5), whole.take(5, axis), atol=1e-5
    )


def test_outside_a_grey_scan_is_its_own_air():
    stored = np.full((12, 12, 12), -1000, np.int16)
    stored[:9, 3:9, 3:9] = 40
    far = similarity_about(shift_mm=(100, 0, 0))
    assert (resample(Volume(stored, 1.0, "grey"), far, GRID).values() == -1000).all()


def test_a_coarse_grid_averages_stripes_away():
    stripes = np.broadcast_to(np.arange(32, dtype=np.float32) % 2, (32, 32, 32)).copy()
    coarse = resample(Volume(stripes, 1.0, "density"), Similarity.identity(), Grid((6, 6, 6), 4.0, (4, 4, 4)))
    np.testing.assert_allclose(coarse.values(), 0.5, atol=1e-6)


@pytest.mark.parametrize("error", [-1e-15, 0, 1e-15])
def test_voxels_half_as_wide_again_are_averages_however_their_size_is_rounded(mapped, error):
    turn = similarity_about((8, 6, 5), turn_deg=(10, -20, 130), scale=1, shift_mm=(0, 0, 0))
    on_step, wider = (Grid((8, 8, 8), 0.75 * (1 + more), (4.0, 3.0, 2.0)) for more in (error, 1e-5))
    found, averaged = (resample(mapped, turn, grid).stored for grid in (on_step, wider))
    np.testing.assert_allclose(found, averaged, atol=1e-3)
