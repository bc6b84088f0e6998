import numpy as np
import pytest

from core.ct.volume import Volume
from core.formats.volumes.stored import read_stored_volume, write_stored_volume


def test_values_and_geometry_survive_to_half_a_level(tmp_path):
    values = np.random.default_rng(0).uniform(-0.01, 0.05, (5, 6, 7)).astype(np.float32)
    write_stored_volume(Volume(values, 0.25, "attenuation", (1, -2, 3)), tmp_path / "v.npy")
    volume = read_stored_volume(tmp_path / "v.npy")
    assert (volume.voxel_mm, volume.units, volume.origin_mm) == (0.25, "attenuation", (1, -2, 3))
    np.testing.assert_allclose(volume.values(), values, atol=0.06 / 65535 * 0.51)


def test_nan_is_never_stored(tmp_path):
    with pytest.raises(ValueError, match="NaN"):
        write_stored_volume(Volume(np.full((2, 2, 2), np.nan, np.float32), 1, "grey"), tmp_path / "v.npy")
    assert not list(tmp_path.iterdir())
