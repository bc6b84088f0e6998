from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.generator import pair
from core.ct.anatomy.changes import changes
from core.ct.anatomy.labelling import find_anatomy
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.reduction import reduced
from core.ct.registration.series import register
from core.ct.resampling import resample
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.formats.projections.reader import read_projection_scan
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
    ("first_mm", "later_mm", "noise"),
    [(1.5, 1.5, 0), (0.5, 1.5, 0.03), (1.5, 0.9, 0.02), (1.2, 1.2, 0.1), (2, 2, 0.02)],
)
def test_a_healthy_fruit_does_not_change(first_mm, later_mm, noise):
    found = compared(scanned(FIRST, first_mm, noise), scanned(LATER, later_mm, noise))
    assert max(found.darkened_ml, found.brightened_ml) < 0.3


def test_a_slightly_wrong_registration_is_not_browning():
    wrong = similarity_about(turn_deg=(0, 0, 0.7), shift_mm=(0.4, 0, 0.3)) @ TRUE
    assert compared(scanned(FIRST), scanned(LATER), wrong).darkened_ml < 0.3


@pytest.mark.parametrize("browning", [Browning(3, 0.15), Browning(12, 0.1), Browning(40, 0.2, 3)], ids=str)
def test_lesions_are_found_in_place_and_at_size(browning):
    scene = replace(LATER, browning=browning)
    found = compared(scanned(FIRST), scanned(scene))
    truth, darkened = scene.lesion_mask(found.direction), found.direction.stored < 0
    truth &= ~scene.cavity_mask(found.direction)
    assert found.darkened_ml == pytest.approx(truth.sum() * found.direction.voxel_ml, rel=0.15)
    assert found.darkened_ml == darkened.sum() * found.direction.voxel_ml
    assert (truth & darkened).sum() > 0.75 * (truth | darkened).sum()


@pytest.mark.parametrize("lesion_ml", [0, 12])
def test_grey_scans_may_differ_in_gain_and_shading(lesion_ml):
    scene = replace(LATER, browning=Browning(lesion_ml, 0.12))
    found = compared(as_mri(scanned(FIRST), 300, (0, 1)), as_mri(scanned(scene), 4000, (1, 2)))
    truth_ml = scene.lesion_mask(found.direction).sum() * found.direction.voxel_ml
    assert found.darkened_ml == pytest.approx(truth_ml, rel=0.15, abs=0.3)
    assert found.whole_fruit_change is None


def test_darkening_and_brightening_are_told_apart():
    later = ball() - 0.15 * ball(9, x=12) + 0.15 * ball(6, x=-12)
    found = compared(scan_of(ball()), scan_of(later, seed=1), Similarity.identity())
    assert found.darkened_ml == pytest.approx(BALL_ML * 0.3**3, rel=0.15)
    assert found.brightened_ml == pytest.approx(BALL_ML * 0.2**3, rel=0.15)


def ball_pair(later):
    return compared(scan_of(ball()), scan_of(later, seed=1), Similarity.identity())


def phantom_pair(conditions, seed=1):
    """What is found in a pair of phantoms, and the true volume of its lesion."""
    scans = pair(seed, conditions)
    first, later = (Volume(scan.density.astype(np.float32), scan.voxel_mm, "density") for scan in scans)
    return compared(first, later, register(first, later).transform), scans[1].lesion_ml


@pytest.mark.parametrize(
    "conditions",
    [
        pytest.param(Conditions(lesion_ml=1.4, contrast=0.05), id="small and faint"),
        pytest.param(Conditions(lesion_share=0.8, gain=0.9), id="most of the flesh"),
        pytest.param(Conditions(lesion_share=1, spared_mm=4), id="all but the outermost flesh"),
        pytest.param(Conditions(lesion_ml=1.4, rings=0.035), id="rings"),
        pytest.param(
            Conditions(lesion_ml=1.4, cupping=0.12, tilt_deg=90, gain=1.1), id="cupping on its side"
        ),
        pytest.param(Conditions(cavity_mm=4), id="a cavity alone"),
    ],
)
def test_the_scanner_and_the_lesion_are_told_apart(conditions):
    found, lesion_ml = phantom_pair(conditions)
    assert found.reliable
    assert found.darkened_ml == pytest.approx(lesion_ml, rel=0.15, abs=0.3)
    assert found.brightened_ml < 0.3
    assert found.whole_fruit_change == pytest.approx(conditions.gain - 1, abs=0.015)


@pytest.mark.parametrize(("factor", "flagged"), [(0.98, False), (0.9, True), (1.1, True)])
def test_a_change_of_the_whole_fruit_is_reported_apart(factor, flagged):
    found = ball_pair(factor * ball())
    assert found.darkened_ml + found.brightened_ml < 0.3
    assert found.whole_fruit_change == pytest.approx(factor - 1, abs=0.005)
    assert found.reliable
    assert any("whole fruit" in flag for flag in found.flags) == flagged


def test_a_soft_lesion_about_the_axis_is_not_taken_for_cupping():
    found = ball_pair(ball() - 0.15 * ndimage.gaussian_filter(ball(16), 2))
    assert found.darkened_ml == pytest.approx(BALL_ML * (16 / 30) ** 3, rel=0.15)


def test_a_blurrier_scan_is_not_darker_under_its_skin():
    found = ball_pair(ndimage.gaussian_filter(ball(), 1.3))
    assert found.darkened_ml + found.brightened_ml < 0.3


def test_a_change_too_faint_to_outline_is_flagged():
    found = ball_pair(ball() - 0.027 * ball(15, x=8))
    assert any("too faintly" in flag for flag in found.flags)


def test_two_readings_that_are_about_as_likely_are_flagged():
    found, _ = phantom_pair(Conditions(lesion_share=0.3, contrast=-0.08, gain=0.9))
    assert not found.reliable
    assert "two levels" in found.flags[0]


def test_noise_raises_the_least_change_until_there_is_no_volume():
    found = []
    for noise in (0, 0.2, 0.6):
        # The outlines are those of quiet scans, so that only the comparison meets the noise.
        quiet = scan_of(ball())
        first, later = (with_noise(quiet, seed=seed, deviation=noise) for seed in (1, 2))
        anatomy = find_anatomy(quiet)
        found.append(changes(first, anatomy, later, anatomy, Similarity.identity()))
    quiet, noisy, hopeless = found
    assert quiet.detectable_change < noisy.detectable_change < hopeless.detectable_change
    assert quiet.detectable_ml < 0.3 < noisy.detectable_ml
    assert (quiet.flags, quiet.darkened_ml) == ((), 0)
    assert "Noise" in noisy.flags[0]
    assert (hopeless.darkened_ml, hopeless.brightened_ml, hopeless.reliable) == (None, None, False)


@pytest.mark.parametrize("shift_mm", [50, 54, 200])
def test_scans_that_hardly_overlap_have_no_volume(shift_mm):
    found = compared(scan_of(ball()), scan_of(ball(), seed=1), similarity_about(shift_mm=(shift_mm, 0, 0)))
    assert (found.darkened_ml, found.reliable) == (None, False)


def test_a_lesion_planted_in_the_real_pepper_is_recovered(real_data):
    first = reduced(reconstruct(read_projection_scan(real_data / "ct" / "flexray-pepper")).volume, 2)
    anatomy = find_anatomy(first)
    turn = Similarity(Rotation.from_euler("xz", [8, 70], degrees=True).as_matrix(), np.zeros(3))
    corner = tuple(np.array(first.origin_mm) - 10 * first.voxel_mm)
    turned = resample(first, turn.inverse(), Grid(tuple(np.add(first.shape, 20)), first.voxel_mm, corner))
    z, y, x = np.indices(turned.shape) - (np.array(turned.shape) / 2)[:, None, None, None]
    side = (x > 0) & (np.hypot(y, z - 8) < 15)
    lesion_ml = np.count_nonzero(side & (turned.stored > anatomy.flesh / 2)) * turned.voxel_ml
    for loss, true_ml in ((0, 0), (0.14, lesion_ml)):
        later = replace(turned, stored=turned.stored * np.float32(1 - loss * side))
        later = with_noise(later, seed=0, deviation=0.02 * anatomy.flesh)
        found = changes(first, anatomy, later, find_anatomy(later), turn)
        assert found.darkened_ml == pytest.approx(true_ml, rel=0.15, abs=0.3)
