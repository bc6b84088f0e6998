"""The phantoms' truths are what their voxels hold, and the sweeps judge by them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.phantoms import curves, files, swaps
from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.generator import pair
from benchmarks.phantoms.verdicts import Truth, judge
from core.formats.volumes.reader import read_ready_volume

CLEAN = Conditions(noise=0)
VOXEL_ML = CLEAN.voxel_mm**3 / 1000
HALF_OF_FLESH = 0.42


def second(seed=3, **changes):
    return pair(seed, replace(CLEAN, **changes))[1]


def solid(scan):
    return ndimage.binary_fill_holes(scan.density > HALF_OF_FLESH)


def lost(**changes):
    return second().density - second(**changes).density


@pytest.mark.parametrize("voxel_mm", [1.0, 2.0])
def test_the_fruit_has_its_stated_volume_and_shrinks(voxel_mm):
    scans = pair(1, replace(CLEAN, voxel_mm=voxel_mm, tilt_deg=50))
    for scan in scans:
        assert solid(scan).sum() * voxel_mm**3 / 1000 == pytest.approx(scan.fruit_ml, rel=0.01)
    assert scans[1].fruit_ml / scans[0].fruit_ml == pytest.approx(0.99**3, abs=0.002)


@pytest.mark.parametrize("lesion_ml", [0.3, 2, 60])
def test_a_lesion_has_the_size_asked_for_and_takes_its_contrast(lesion_ml):
    true_ml = second(lesion_ml=lesion_ml).lesion_ml
    assert true_ml == pytest.approx(lesion_ml, rel=0.05)
    assert lost(lesion_ml=lesion_ml).sum() * VOXEL_ML / CLEAN.contrast == pytest.approx(true_ml, rel=0.002)


def test_a_larger_lesion_holds_a_smaller_one():
    assert (lost(lesion_share=0.3) - lost(lesion_ml=5)).min() > -1e-5


def test_a_lesion_spares_the_flesh_under_the_skin():
    depth_mm = (ndimage.distance_transform_edt(solid(second())) - 0.5) * CLEAN.voxel_mm
    brown = lost(lesion_share=1, spared_mm=4) > CLEAN.contrast / 2
    assert np.percentile(depth_mm[brown], 1) == pytest.approx(4, abs=0.6)


def test_a_cavity_takes_out_its_volume_of_flesh():
    ball = {"cavity_mm": 4, "cavity_from_axis_mm": 20}
    true_ml = second(**ball).cavity_ml
    assert true_ml == pytest.approx(4 / 3 * np.pi * 0.4**3, rel=0.1)
    assert lost(**ball).sum() * VOXEL_ML / true_ml == pytest.approx(0.85, abs=0.05)


def test_the_axis_runs_from_the_calyx_to_the_deeper_hollow_of_the_stem():
    scan = second(tilt_deg=70, alike=True)
    inside, along_mm = solid(scan), np.arange(-45, 45, 0.5)
    line = np.array(ndimage.center_of_mass(inside)) + np.outer(along_mm / scan.voxel_mm, scan.axis[::-1])
    reached_mm = along_mm[ndimage.map_coordinates(inside, line.T, order=0)]
    assert scan.axis[2] == pytest.approx(np.cos(np.radians(70)))
    assert reached_mm.max() < -reached_mm.min() < 30


@pytest.mark.parametrize("holder", curves.HARD_HOLDERS)
def test_the_fruit_rests_on_its_holder(holder):
    on_foam, held = second(tilt_deg=30), second(tilt_deg=30, holder=holder)
    assert solid(held).sum() > solid(on_foam).sum() + 5 / VOXEL_ML
    assert ndimage.label(solid(held))[1] == 1
    assert held.fruit_ml == on_foam.fruit_ml


@pytest.mark.parametrize(("gap_mm", "bodies"), [(0, 1), (4, 2)])
def test_a_neighbour_touches_or_keeps_its_distance(gap_mm, bodies):
    assert ndimage.label(solid(second(neighbour_gap_mm=gap_mm)))[1] == bodies


def test_noise_and_gain_are_as_stated():
    assert lost(noise=0.03).std() == pytest.approx(0.03, rel=0.01)
    assert second(gain=0.9).density == pytest.approx(0.9 * second().density, abs=1e-5)


def test_a_written_scan_is_read_back_unmirrored(tmp_path):
    scans = pair(2, Conditions(voxel_mm=2))
    _, tree = files.write(tmp_path, [("A", scans)])
    assert np.array_equal(read_ready_volume(tree / "A" / f"{files.DATES[1]}.nii").array, scans[1].density)


def test_every_point_is_dealt_and_no_study_holds_a_fruit_twice():
    points = curves.points(0)
    dealt = curves.deal(points)
    assert sum(map(len, dealt)) == len(points)
    assert all(len({point.seed for point in study}) == len(study) for study in dealt)


def test_a_fifth_of_the_apples_trade_scans():
    given = swaps.exchange([str(number) for number in range(40)], 0.2)
    assert sum(apple != true for apple, true in given.items()) == 8
    assert all(given[true] == apple for apple, true in given.items())


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "right"),
        ({"darkened_ml": 8.4}, "SILENTLY WRONG"),
        ({"fruit_ml": 153}, "SILENTLY WRONG"),
        ({"brightened_ml": 1}, "SILENTLY WRONG"),
        ({"darkened_ml": 0, "flag": "A remark.", "reliable": True}, "SILENTLY WRONG"),
        ({"darkened_ml": 0, "flag": "Too noisy.", "reliable": False}, "flagged"),
    ],
)
def test_a_row_is_right_flagged_or_silently_wrong(changes, verdict):
    row = {"fruit_ml": 151, "darkened_ml": 11, "brightened_ml": 0, "cavity_ml": 0} | changes
    assert judge(Truth(150, 10, 0, 0, has_neighbour=False), row, {}).verdict == verdict


def test_a_missing_row_counts_as_flagged_only_with_a_flag():
    truth = Truth(150, 0, 0, 0, has_neighbour=False)
    assert judge(truth, {}, {"flag": "It fits badly."}).verdict == "flagged"
    assert judge(truth, {}, {}).verdict == "no result"
