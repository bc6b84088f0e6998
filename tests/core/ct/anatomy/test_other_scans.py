"""A fruit's scans correct each other."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.outline_scenes import fading, measured, shot
from core.ct.anatomy.agreement import guides
from core.ct.anatomy.labelling import find_anatomy, finish_anatomy
from core.ct.anatomy.regions import CORE, OutlineQuality
from core.ct.transform import Similarity
from core.simulation.pose import Pose

LATER = Pose(100, (60, 60), scale=0.98)
SOUND = OutlineQuality(200)


@pytest.mark.parametrize(
    ("qualities", "scales", "expected"),
    [
        ([SOUND], [1], [None]),
        ([SOUND, OutlineQuality(188.5)], [1, 0.98], [None, None]),
        ([OutlineQuality(230), SOUND, SOUND], [1, 1, 1], [1, None, None]),
        ([SOUND, OutlineQuality(230)], [1, 1], [1, 0]),
        ([OutlineQuality(202, uncertain_ml=6), SOUND], [1, 1], [1, None]),
        ([OutlineQuality(200, uncertain_ml=6)] * 2, [1, 1], [1, 0]),
        ([OutlineQuality(150, cut_off=True), SOUND, OutlineQuality(170, fruit_count=2)], [1] * 3, [None] * 3),
    ],
    ids=["alone", "shrunk", "outvoted", "no majority", "hidden", "both hidden", "beyond help"],
)
def test_which_scan_guides_which(qualities, scales, expected):
    assert guides(qualities, scales) == expected


@pytest.mark.parametrize("holders", [("mould", None), (None, "mould"), ("pedestal", "pedestal")], ids=str)
def test_hidden_skin_comes_from_the_other_scan(holders):
    shots = shot(1, holder=holders[0]), shot(1, LATER, holders[1])
    for scan, holder, alone, anatomy in zip(shots, holders, *measured(*shots), strict=True):
        assert alone.quality.reliable == (holder is None)
        assert abs(scan.volume_error(anatomy)) < 0.01
        assert anatomy.quality.reliable
        assert any("was corrected" in flag for flag in anatomy.quality.flags) == (holder is not None)


def test_skin_that_no_scan_shows_stays_doubtful():
    _, done = measured(shot(1, holder="mould"), shot(1, Pose(80, scale=0.98), "mould"))
    assert not any(anatomy.quality.reliable for anatomy in done)


def test_lost_shoulders_are_restored():
    scan = shot(3, Pose(scale=0.98), spoil=fading(0))
    _, (_, anatomy) = measured(shot(3, Pose(50, (90, 0))), scan)
    assert abs(scan.volume_error(anatomy)) < 0.015
    assert anatomy.quality.reliable


def test_shrinkage_is_measured_and_not_copied_from_the_registration():
    sound, hidden = shot(1), shot(1, LATER, "mould")
    too_large = hidden.scene.pose.similarity @ Similarity(1.005 * np.eye(3), np.zeros(3))
    guide, own = find_anatomy(sound.volume), find_anatomy(hidden.volume)
    right, misled = (
        finish_anatomy(hidden.volume, own, outline_from=(guide, transform), first=None).fruit_ml
        for transform in (sound.to(hidden), too_large)
    )
    assert misled == pytest.approx(right, rel=0.002)


def test_a_fruit_that_lost_a_piece_is_flagged_and_its_earlier_scan_left_whole():
    first = shot(2)
    _, (before, after) = measured(first, shot(2, LATER, spoil=lambda values, x, y, z: values * (x < 24)))
    assert abs(first.volume_error(before)) < 0.005
    assert before.quality.flags == ()
    assert not after.quality.reliable


def test_sizes_that_cannot_be_reconciled_flag_both_scans_until_one_is_rejected():
    first, larger = shot(2), shot(2, Pose(70, scale=1.02))
    later = replace(larger, scene=replace(larger.scene, pose=Pose(70)))
    (guide, own), done = measured(first, later)
    assert not any(anatomy.quality.reliable for anatomy in done)
    anatomy = finish_anatomy(
        later.volume, own, outline_from=(guide, first.to(later)), first=None, rejected=True
    )
    assert anatomy.quality.reliable
    assert anatomy.fruit_ml == pytest.approx(guide.fruit_ml, rel=0.005)


def test_a_new_cavity_beside_the_core_is_not_core():
    def hollowed(values, x, y, z):
        return values * np.clip(np.sqrt((x - 11) ** 2 + y**2 + z**2) - 3.5, 0, 1)

    sound, later = shot(4, Pose(36), voxel_mm=1), shot(4, Pose(36), voxel_mm=1, spoil=hollowed)
    lost_ml = (sound.volume.stored - later.volume.stored).sum() / 0.85 / 1000
    (_, alone), (before, after) = measured(shot(4, LATER, voxel_mm=1), later)
    assert not alone.cavities.any() and not before.cavities.any()
    assert after.cavities.sum() / 1000 == pytest.approx(lost_ml, rel=0.25)
    assert not (after.labels.stored[after.cavities] == CORE).any()


def test_a_wrong_core_in_the_first_scan_does_not_spread():
    first, later = shot(4), shot(4, LATER)
    sound, own = find_anatomy(first.volume), find_anatomy(later.volume)
    askew = first.to(later) @ Similarity(np.eye(3), np.array([0, 0, 12.0]))
    anatomy = finish_anatomy(later.volume, own, outline_from=None, first=(sound, askew))
    assert np.array_equal(anatomy.labels.stored, own.labels.stored)
    assert not anatomy.cavities.any()
    assert "seed chambers do not match" in anatomy.quality.flags[0]
