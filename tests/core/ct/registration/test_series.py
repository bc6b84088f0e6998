from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.registration_pairs import SEVERE, Pair, apple_pair, between, moved_copy, noisy, plain_phantom
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.registration.series import register, register_series
from core.ct.volume import Volume
from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.outline import skin_points
from core.simulation.pose import Pose
from core.simulation.rendering import Scene

LATER = Pose(143, (12, -9), (3, -2, 2), 0.98)
AIR = noisy(Volume(np.zeros((50, 50, 50), np.float32), 2.0, "density"), 0.02, np.random.default_rng(0))


def scan(seed, pose=LATER, voxel_mm=1.3, *, shape=None, **scene):
    rng = np.random.default_rng([seed, round(pose.turn_deg)])
    return noisy(Scene(make_fruit(seed), pose, **scene).render(voxel_mm, shape=shape), 0.04, rng)


def pair_with(moving, pose=LATER, reference=None):
    return Pair(reference or scan(0, Pose()), moving, between(Pose(), pose), Scene(make_fruit(0)).skin_mm)


def assert_recovered(pair, *, within=0.1):
    fit = register(pair.reference, pair.moving)
    assert pair.error_voxels(fit.transform) < within
    assert not fit.fits_badly, fit.problem
    return fit


@pytest.mark.parametrize("seed", range(4))
def test_a_browned_fruit_in_its_cup_is_recovered(seed):
    pair = apple_pair(seed, voxel_mm=1.3)
    fit = assert_recovered(pair)
    assert fit.transform.scale == pytest.approx(pair.truth.scale, abs=0.002)
    assert fit.correlation > 0.9


@pytest.mark.parametrize("tilt_deg", [(90, 0), (0, 180), (-40, 40)])
def test_a_fruit_on_its_side_or_upside_down_is_recovered(tilt_deg):
    pose = Pose(200, tilt_deg)
    assert_recovered(pair_with(scan(0, pose, browning=SEVERE, holder=CUP), pose))


def test_the_reference_may_be_the_browner_scan():
    assert_recovered(pair_with(scan(0), reference=scan(0, Pose(), browning=SEVERE)), within=0.15)


def test_voxels_may_differ_threefold():
    assert_recovered(pair_with(scan(0, voxel_mm=1.5), reference=scan(0, Pose(), 0.5)), within=0.2)


@pytest.mark.parametrize("shape", [(46, 80, 80), (80, 56, 56), (200, 190, 190)])
def test_the_field_of_view_may_cut_the_fruit_or_dwarf_it(shape):
    pair = pair_with(scan(0, shape=shape))
    assert_recovered(pair)
    assert_recovered(Pair(pair.moving, pair.reference, pair.truth.inverse(), pair.truth.apply(pair.skin_mm)))


def test_another_grey_scale_with_shading_blur_and_origin_is_recovered():
    moving = scan(0)
    values = ndimage.gaussian_filter(moving.stored, 0.7) * np.linspace(0.8, 1.2, moving.shape[2])
    shift_mm = np.array([500, -300, 40])
    grey = Volume((900 * values - 1000).astype(np.int16), 1.3, "grey", tuple(moving.origin_mm + shift_mm))
    assert_recovered(pair_with(grey, replace(LATER, shift_mm=tuple(LATER.shift_mm + shift_mm))), within=0.15)


def test_missing_values_are_air():
    moving = scan(0)
    moving.stored[:, :14, :14] = np.nan
    assert_recovered(pair_with(moving))


def test_a_dented_fruit_is_sound():
    moving = scan(0)
    moving.stored[:, :, :19] *= 0.02
    assert_recovered(pair_with(moving))


def phantom(seed, pose, half_axes_mm=(36, 36, 32), lesions=0):
    volume = plain_phantom(seed, pose, voxel_mm=1.3, half_axes_mm=half_axes_mm, lesions=lesions)
    return noisy(volume, 0.02, np.random.default_rng(round(pose.turn_deg)))


@pytest.mark.parametrize("turn_deg", [0, 72, 100, 216])
def test_faint_blobs_settle_the_turn_of_a_round_fruit_with_a_five_fold_core(turn_deg):
    pose = replace(LATER, turn_deg=turn_deg)
    skin_mm = skin_points(make_fruit(0).outline)
    assert_recovered(Pair(phantom(1, Pose(1)), phantom(1, pose, lesions=3), between(Pose(1), pose), skin_mm))


@pytest.mark.parametrize(
    ("seed", "half_axes_mm", "problem"), [(2, (36, 36, 32), "detail"), (1, (38, 35, 31), "skin")]
)
def test_plain_fruit_are_told_apart_by_their_inside_or_their_outline_alone(seed, half_axes_mm, problem):
    fit = register(phantom(1, Pose()), phantom(seed, LATER, half_axes_mm))
    assert fit.correlation > 0.95
    assert problem in fit.problem


def test_a_wrong_voxel_size_is_flagged():
    assert "1.30 times" in register(scan(0, Pose()), replace(scan(0, Pose(50)), voxel_mm=1.3 * 1.3)).problem


def test_a_repeat_gives_the_same_digits_and_a_copy_the_identity():
    reference, moving = scan(0, Pose()), scan(0)
    assert np.array_equal(*(register(reference, moving).transform.matrix for _ in range(2)))
    assert register(reference, reference).transform.apply((30, 20, 10)) == pytest.approx(
        (30, 20, 10), abs=0.005
    )


@pytest.mark.parametrize(
    ("apples", "reference", "flagged"),
    [
        ([0], 0, []),
        ([0, 1], 0, [1]),
        ([0, 1, 0], 0, [1]),
        ([1, 0, 0], 1, [0]),
        ([0, 1, 1, 0], 0, [1, 2]),
        ([None, 0, 0], 1, [0]),
    ],
)
def test_the_reference_is_the_first_scan_unless_it_is_outnumbered(apples, reference, flagged):
    volumes = [AIR if seed is None else scan(seed, Pose(50 * day), 2) for day, seed in enumerate(apples)]
    series = register_series(volumes)
    assert series.reference == reference
    assert [day for day, fit in enumerate(series.registrations) if fit.fits_badly] == flagged
    for day in set(range(len(apples))) - set(flagged):
        assert series.registrations[day].transform.rotation_deg == pytest.approx(
            50 * (day - reference), abs=0.3
        )


def test_a_scan_of_air_is_refused():
    with pytest.raises(InputError, match="No fruit"):
        register(scan(0), AIR)


def test_the_papers_recipe_recovers_an_upright_fruit_on_any_scale():
    pose = Pose(143, (3, -2), (2, -1, 1), 0.98)
    moving = replace(scan(0, pose, 2), scale=0.025, units="attenuation")
    pair = pair_with(moving, pose, scan(0, Pose(), 2))
    fit = register_series([pair.reference, pair.moving], "paper").registrations[1]
    assert pair.error_voxels(fit.transform) < 1
    assert not fit.fits_badly
    assert not np.allclose(fit.transform.matrix, register(pair.reference, pair.moving).transform.matrix)


def test_the_real_pepper_is_recovered(real_data):
    volume = reconstruct(read_projection_scan(real_data / "ct" / "flexray-pepper")).volume
    assert_recovered(moved_copy(volume, 0, noise=0.001))


def test_browning_all_around_the_core_does_not_pull_the_scale():
    first, later = (
        plain_phantom(0, pose, voxel_mm=1.25, half_axes_mm=(37, 35, 32)) for pose in (Pose(), LATER)
    )
    z, y, x = np.indices(later.shape) * later.voxel_mm - 50
    from_core_mm = np.linalg.norm(np.stack([x, y, z], axis=-1) - LATER.shift_mm, axis=-1)
    later.stored[...] *= 1 - 0.35 * (23 - from_core_mm).clip(0, 1)
    assert register(first, later).transform.scale == pytest.approx(LATER.scale, abs=0.002)
