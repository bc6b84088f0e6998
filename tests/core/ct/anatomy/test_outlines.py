"""An outline from one scan alone is right, or says why it may not be."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.outline_scenes import fading, shot
from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.regions import CORE
from core.simulation.fruit import Browning
from core.simulation.pose import Pose
from tests.core.ct.balls import X, Y, Z, ball, scan_of

TILTED = Pose(100, (50, 60), scale=0.98)


@pytest.mark.parametrize(
    ("holder", "density"),
    [("o-ring", 0.8), ("v-block", 1.0), ("jaws", 0.55), ("bed at the side", 1.1), ("mould", 1.1)],
)
def test_a_holder_of_any_shape_and_on_any_side_is_left_out(holder, density):
    scan = shot(1, TILTED, holder, density)
    anatomy = find_anatomy(scan.volume)
    assert abs(scan.volume_error(anatomy)) < 0.01
    assert (anatomy.quality.flags, anatomy.cavities.any()) == ((), False)


def test_skin_that_a_holder_hides_makes_the_outline_doubtful():
    quality = find_anatomy(shot(1, holder="mould").volume).quality
    assert not quality.reliable
    assert quality.flags[0].startswith("The outline is doubtful")


@pytest.mark.parametrize("density", [0.2, 0.33])
def test_dense_foam_does_not_move_the_skin(density):
    scan = shot(2, holder="mould", density=density)
    assert abs(scan.volume_error(find_anatomy(scan.volume))) < 0.01


def test_a_large_lesion_in_a_poor_scan_raises_no_flag():
    def spoil(values, x, y, z):
        out = np.hypot(x, y)
        return (values - 0.2 * values * (x > -15)) * (0.8 + 0.15 * (out / 35) ** 2) + 0.05 * np.sin(out)

    scan = shot(3, TILTED, browning=Browning(30), spoil=spoil, noise=0.05)
    anatomy = find_anatomy(scan.volume)
    assert abs(scan.volume_error(anatomy)) < 0.01
    assert anatomy.quality.flags == ()


def test_dim_shoulders_are_kept():
    scan = shot(3, spoil=fading(0.2))
    anatomy = find_anatomy(scan.volume)
    assert abs(scan.volume_error(anatomy)) < 0.01
    assert anatomy.quality.reliable


@pytest.mark.parametrize("spoil", [fading(0), fading(0, from_mm=20, by_mm=28)], ids=["slowly", "quickly"])
def test_a_signal_that_fades_to_nothing_is_flagged(spoil):
    assert not find_anatomy(shot(3, spoil=spoil).volume).quality.reliable


@pytest.mark.parametrize(
    ("places", "count"),
    [([(-22, 0), (22, 0)], 2), ([(-17, 0), (17, 0)], 2), ([(-18, -12), (18, -12), (0, 19)], 3)],
    ids=["apart", "touching", "three"],
)
def test_several_fruit_are_counted(places, count):
    quality = find_anatomy(scan_of(np.maximum.reduce([ball(18, x=x, y=y) for x, y in places]))).quality
    assert (quality.fruit_count, quality.reliable) == (count, False)
    assert f"holds {count} fruit" in quality.flags[0]
    assert quality.fruit_ml == pytest.approx(4 / 3 * np.pi * 1.8**3, rel=0.02)


def test_a_larger_block_is_not_the_fruit():
    block = (abs(X - 22) < 20) & (abs(Y) < 25) & (abs(Z) < 25)
    quality = find_anatomy(scan_of(np.maximum(ball(18, x=-22), block))).quality
    assert quality.flags == ()
    assert quality.fruit_ml == pytest.approx(4 / 3 * np.pi * 1.8**3, rel=0.01)


@pytest.mark.parametrize("cut", ["top", "half", "round field"])
def test_a_fruit_that_is_cut_off_is_flagged(cut):
    volume = shot(4).volume
    y, x = np.indices(volume.shape[1:]) - 34
    stored = {
        "top": volume.stored[:52],
        "half": volume.stored[:36],
        "round field": np.where(np.hypot(x, y) > 21, np.float32(0), volume.stored),
    }[cut]
    quality = find_anatomy(replace(volume, stored=stored)).quality
    assert not quality.reliable
    assert quality.flags[0].startswith("The fruit reaches the edge")


def test_a_scan_whose_air_was_erased_is_not_cut_off():
    volume = shot(4).volume
    assert find_anatomy(replace(volume, stored=volume.stored * (volume.stored > 0.1))).quality.flags == ()


def test_the_axis_and_the_core_are_the_same_in_any_pose():
    cores = []
    for tilt_deg in (0, 50, 90, 180):
        scan = shot(5, Pose(30, (0.6 * tilt_deg, 0.8 * tilt_deg)))
        anatomy = find_anatomy(scan.volume)
        assert scan.axis_error_deg(anatomy) < 5
        cores.append(np.count_nonzero(anatomy.labels.stored == CORE))
    assert max(cores) < 1.1 * min(cores)


def test_a_fruit_without_hollows_has_the_axis_of_its_seed_chambers():
    bearings = np.radians(72 * np.arange(5))
    chambers = [ball(2.5, y=7 * np.cos(bearing), z=7 * np.sin(bearing)) for bearing in bearings]
    assert abs(find_anatomy(scan_of(ball() - sum(chambers))).axis[0]) > np.cos(np.radians(10))
