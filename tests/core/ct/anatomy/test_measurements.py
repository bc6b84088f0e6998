from dataclasses import replace

import numpy as np
import pytest

from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import measure
from core.formats.volumes.stored import read_stored_volume, write_stored_volume
from core.simulation.fruit import Browning, make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import Pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise
from tests.core.ct.balls import BALL_ML, ball, scan_of


def measured(volume):
    return measure(volume, find_anatomy(volume))


def test_regions_add_up_and_have_their_planted_densities():
    found = measured(scan_of(ball() + 0.125 * ball(18)))
    assert (found.core_ml, found.core_mean, found.cavity_ml) == (0, None, 0)
    assert found.inner_ml + found.outer_ml == pytest.approx(BALL_ML, rel=0.005)
    assert (found.inner_mean, found.outer_mean) == pytest.approx((0.9, 0.8), abs=0.005)
    assert found.radial_profile[:5] == pytest.approx([0.9] * 5, abs=0.01)
    assert found.radial_profile[7:] == pytest.approx([0.8] * 3, abs=0.005)
    assert 1 - found.fruit_mean == pytest.approx(0.2 - 0.1 * 0.6**3, abs=0.003)


@pytest.mark.parametrize("core", [0, 1])
def test_a_cavity_in_the_flesh_is_counted_and_the_core_is_not(core):
    found = measured(scan_of(ball() - core * ball(5) - ball(6, x=16)))
    assert found.cavity_ml == pytest.approx(BALL_ML * 0.2**3, rel=0.05)
    assert (found.core_ml > 0) == core


@pytest.mark.parametrize("browning", [Browning(), Browning(30, 0.25), Browning(40, 0.2, 3)], ids=str)
def test_a_stored_apple_has_its_true_cavities_and_density(browning, tmp_path):
    scene = Scene(make_fruit(7), Pose(40, (5, -3), scale=0.97), browning, CUP)
    write_stored_volume(with_noise(scene.render(0.6), seed=0), tmp_path / "scan.npy")
    volume = read_stored_volume(tmp_path / "scan.npy")
    found = measured(volume)
    mass = np.sum(replace(scene, holder=None).density(volume), dtype=float) * volume.voxel_ml
    assert found.cavity_ml == pytest.approx(scene.cavity_mask(volume).sum() * volume.voxel_ml, rel=0.1)
    assert found.fruit_mean == pytest.approx(mass / scene.fruit_ml, abs=0.005)


def test_a_cavity_that_has_broken_into_the_core_is_still_a_cavity():
    chamber = np.maximum.reduce([ball(2, x=x) for x in range(8)])
    found = measured(scan_of(ball() * (1 - ball(4)) * (1 - chamber) * (1 - ball(6, x=13))))
    assert found.cavity_ml == pytest.approx(BALL_ML * 0.2**3, rel=0.15)


def test_wide_seed_chambers_are_no_cavities():
    bearings = np.radians(72 * np.arange(5))
    air = [ball(4, x=11 * np.cos(bearing), y=11 * np.sin(bearing)) for bearing in bearings]
    air += [ball(1.5, x=out * np.cos(b), y=out * np.sin(b)) for b in bearings for out in range(8)]
    assert measured(scan_of(ball() * (1 - np.maximum.reduce(air)))).cavity_ml < 0.05


def test_tissue_is_the_fruit_without_its_air():
    found = measured(scan_of(ball() - ball(9) - ball(6, x=20)))
    assert found.fruit_ml - found.tissue_ml == pytest.approx(BALL_ML * (0.3**3 + 0.2**3), rel=0.05)


def test_measurements_follow_edited_cavities():
    volume = scan_of(ball())
    anatomy = find_anatomy(volume)
    drawn = np.zeros_like(anatomy.cavities)
    drawn[30:35, 30:35, 30:35] = True
    found = measure(volume, replace(anatomy, cavities=drawn))
    assert (found.cavity_ml, found.fruit_ml - found.tissue_ml) == pytest.approx((0.125, 0.125))
