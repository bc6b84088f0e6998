from dataclasses import replace

import numpy as np
import pytest

from core.ct.anatomy.changes import changes
from core.ct.anatomy.labelling import find_anatomy
from core.ct.transform import Similarity
from core.simulation.fruit import HEALTHY, Browning, make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import Pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise
from tests.core.ct.balls import BALL_ML, ball, scan_of
from tests.core.ct.transforms import similarity_about

FIRST = Scene(make_fruit(8), Pose(10, (3, 4), (1, -2, 0)), HEALTHY, CUP)
LATER = replace(FIRST, pose=Pose(200, (-6, 2), (-2, 1, 2), 0.975))
TRUE = LATER.pose.similarity @ FIRST.pose.similarity.inverse()


def compared(before, later, transform=TRUE):
    return changes(before, find_anatomy(before), later, find_anatomy(later), transform)


def scanned(scene, voxel_mm=1.3, noise=0.02):
    return with_noise(scene.render(voxel_mm), seed=int(scene.pose.turn_deg), deviation=noise)


def as_mri(volume, gain, axis):
    coil = np.expand_dims(np.exp(np.linspace(-0.4, 0.4, volume.shape[0], dtype=np.float32)), axis)
    return replace(volume, stored=np.abs(volume.stored) * gain * coil, units="grey")


@pytest.mark.parametrize(
    ("first_mm", "later_mm", "noise"), [(1.5, 1.5, 0), (0.5, 1.5, 0.03), (1.5, 0.9, 0.02), (1.2, 1.2, 0.1)]
)
def test_a_healthy_fruit_does_not_change(first_mm, later_mm, noise):
    found = compared(scanned(FIRST, first_mm, noise), scanned(LATER, later_mm, noise))
    assert max(found.darkened_ml, found.brightened_ml) < 0.5


def test_a_slightly_wrong_registration_is_not_browning():
    wrong = similarity_about(turn_deg=(0, 0, 0.7), shift_mm=(0.4, 0, 0.3)) @ TRUE
    assert compared(scanned(FIRST), scanned(LATER), wrong).darkened_ml < 0.5


@pytest.mark.parametrize("browning", [Browning(3, 0.15), Browning(12, 0.1), Browning(40, 0.2, 3)], ids=str)
def test_lesions_are_found_in_place_and_at_size(browning):
    scene = replace(LATER, browning=browning)
    found = compared(scanned(FIRST), scanned(scene))
    truth, darkened = scene.lesion_mask(found.direction), found.direction.stored < 0
    assert found.darkened_ml == pytest.approx(truth.sum() * found.direction.voxel_ml, rel=0.2)
    assert (truth & darkened).sum() > 0.75 * (truth | darkened).sum()


@pytest.mark.parametrize("lesion_ml", [0, 12])
def test_grey_scans_may_differ_in_gain_and_shading(lesion_ml):
    scene = replace(LATER, browning=Browning(lesion_ml, 0.12))
    found = compared(as_mri(scanned(FIRST), 300, (0, 1)), as_mri(scanned(scene), 4000, (1, 2)))
    truth_ml = scene.lesion_mask(found.direction).sum() * found.direction.voxel_ml
    assert found.darkened_ml == pytest.approx(truth_ml, rel=0.2, abs=0.5)


def test_darkening_and_brightening_are_told_apart():
    later = ball() - 0.15 * ball(9, x=12) + 0.15 * ball(6, x=-12)
    found = compared(scan_of(ball()), scan_of(later, seed=1), Similarity.identity())
    assert found.darkened_ml == pytest.approx(BALL_ML * 0.3**3, rel=0.15)
    assert found.brightened_ml == pytest.approx(BALL_ML * 0.2**3, rel=0.15)


@pytest.mark.parametrize(("factor", "counts"), [(0.965, False), (1.035, False), (0.9, True)])
def test_a_change_of_the_whole_fruit_counts_only_above_the_threshold(factor, counts):
    found = compared(scan_of(ball()), scan_of(factor * ball(), seed=1), Similarity.identity())
    changed_ml = found.darkened_ml + found.brightened_ml
    assert changed_ml > BALL_ML / 2 if counts else changed_ml < 0.5
