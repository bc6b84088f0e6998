from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import measure
from core.ct.anatomy.regions import BACKGROUND, CORE, INNER, OUTER, read_anatomy, write_anatomy
from core.ct.anatomy.segmentation import segment
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.reduction import reduced
from core.ct.volume import Volume
from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import Browning, make_fruit
from core.simulation.holder import CUP, FOAM, Holder
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise
from tests.core.ct.balls import BALL_ML, X, Y, Z, ball, scan_of


def apple(seed, **options):
    return Scene(make_fruit(seed), random_pose(np.random.default_rng(seed)), **options)


@pytest.mark.parametrize("voxel_mm", [0.5, 1.0, 1.5])
def test_volume_is_within_one_percent_at_any_voxel_size(voxel_mm):
    scene = apple(1, browning=Browning(30, 0.2, 3, 0.03), holder=CUP)
    anatomy = find_anatomy(with_noise(scene.render(voxel_mm), seed=0))
    assert anatomy.fruit_ml == pytest.approx(scene.fruit_ml, rel=0.01)
    assert anatomy.core_centre_mm == pytest.approx(scene.pose.shift_mm, abs=1.5)
    assert np.array(anatomy.extent_mm) == pytest.approx(
        np.array([scene.skin_mm.min(axis=0), scene.skin_mm.max(axis=0)]), abs=1.5
    )


@pytest.mark.parametrize(
    "holder",
    [
        Holder("cup", 0.8),
        Holder("cup", 1.4, 3.0),
        Holder("deep cup", 0.8),
        Holder("deep cup", 1.3, 2.0),
        FOAM,
        Holder("stand", 0.45),
        Holder("stand", 1.2),
        Holder("stand", 3.0),
    ],
    ids=str,
)
def test_the_holder_is_left_out(holder):
    scene = apple(2, holder=holder)
    volume = with_noise(scene.render(1.3), seed=0)
    assert find_anatomy(volume).fruit_ml == pytest.approx(scene.fruit_ml, rel=0.01)


HOLDERS_AS_DENSE_AS_FLESH = {
    "plate": (Z < -29.5) & (Z > -33),
    "thick block": (Z < -28) & (abs(X) < 36) & (abs(Y) < 36),
    "pedestal": (Z < -26) & (np.hypot(X, Y) < 14),
    "tube that it rests on": (Z < -15) & (abs(np.hypot(X, Y) - 22) < 1),
    "beaker that hugs it": ((abs(np.hypot(X, Y) - 30.9) < 1) & (Z < 12))
    | ((Z < -30) & (np.hypot(X, Y) < 31)),
    "thick cup": ((abs(np.hypot(X, Y) - 34) < 3) & (Z < 12) & (Z > -36))
    | ((abs(Z + 33) < 3) & (np.hypot(X, Y) < 37)),
    "square box": (Z < 5) & (abs(np.maximum(abs(X), abs(Y)) - 31) < 1),
}


@pytest.mark.parametrize("name", HOLDERS_AS_DENSE_AS_FLESH)
def test_holders_are_told_by_shape_alone(name):
    volume = scan_of(np.maximum(ball(), HOLDERS_AS_DENSE_AS_FLESH[name] & (Z > -42)))
    assert find_anatomy(volume).fruit_ml == pytest.approx(BALL_ML, rel=0.015)


def as_ct_numbers(density, padding):
    numbers = np.rint(1000 * density - 1000)
    y, x = np.indices(density.shape[1:]) - (len(density) - 1) / 2
    numbers[:, np.hypot(x, y) > len(density) / 2] = padding
    return numbers.astype(np.int16)


def as_mri(density):
    coil = np.exp(np.linspace(-0.6, 0.6, len(density)))[:, None]
    noise = np.random.default_rng(0).normal(0, 20, (2, *density.shape))
    return np.hypot(500 * density * coil + noise[0], noise[1]).astype(np.uint16)


@pytest.mark.parametrize(
    "rescale",
    [
        lambda density: 0.025 * density,
        lambda density: as_ct_numbers(density, -3024),
        lambda density: as_ct_numbers(density, 0),
        as_mri,
        lambda density: density + np.random.default_rng(1).normal(0, 0.15, density.shape),
    ],
    ids=["attenuation", "padded low", "padded with zeros", "MRI", "very noisy"],
)
def test_any_grey_scale_will_do(rescale):
    scene = apple(3)
    volume = with_noise(scene.render(1.3), seed=0)
    anatomy = find_anatomy(replace(volume, stored=rescale(volume.stored), units="grey"))
    assert anatomy.fruit_ml == pytest.approx(scene.fruit_ml, rel=0.01)
    assert anatomy.core_centre_mm == pytest.approx(scene.pose.shift_mm, abs=1.5)


@pytest.mark.parametrize("noise", [0.0, 0.05])
def test_a_plain_ball_has_no_core_and_twelve_millimetres_of_outer_flesh(noise):
    anatomy = find_anatomy(scan_of(ball(), noise=noise))
    assert anatomy.fruit_ml == pytest.approx(BALL_ML, rel=0.005)
    assert not (anatomy.labels.stored == CORE).any()
    assert (anatomy.labels.stored == INNER).sum() / 1000 == pytest.approx(BALL_ML * 0.6**3, rel=0.05)
    assert anatomy.core_centre_mm == pytest.approx((0, 0, 0), abs=0.1)


@pytest.mark.parametrize(("hollow_mm", "channel_mm"), [(8, 1.5), (10, 4), (26, 0), (26, 4)])
def test_a_hollow_counts_as_fruit_even_when_it_is_open(hollow_mm, channel_mm):
    channel = (np.hypot(X, Y) < channel_mm) & (Z < 0)
    anatomy = find_anatomy(scan_of((ball() - ball(hollow_mm)) * ~channel))
    assert anatomy.fruit_ml == pytest.approx(BALL_ML, rel=0.01)
    assert anatomy.labels.stored[tuple(side // 2 for side in anatomy.labels.shape)] == CORE


def test_a_tight_crop_and_a_small_fruit_in_a_wide_field():
    assert find_anatomy(scan_of(ball()[15:75, 15:75, 15:75])).fruit_ml == pytest.approx(BALL_ML, rel=0.01)
    assert find_anatomy(scan_of(ball(9))).fruit_ml == pytest.approx(BALL_ML * 0.3**3, rel=0.02)


@pytest.mark.parametrize(
    ("values", "noise"),
    [(0 * ball(), 0), (0 * ball(), 0.05), (ball(2), 0.01), (1 - ball(), 0.01), (ball()[45:46], 0.01)],
    ids=["blank", "noise", "speck", "inverted", "one slice"],
)
def test_no_fruit_is_the_users_mistake(values, noise):
    with pytest.raises(InputError, match="No fruit"):
        find_anatomy(scan_of(values, noise=noise))


def test_an_empty_cup_is_no_fruit():
    scene = apple(4, holder=Holder("deep cup", 1.0, 2.0))
    volume = scene.render(1.0)
    cup = volume.stored * ~ndimage.binary_dilation(scene.fruit_mask(volume))
    with pytest.raises(InputError, match="No fruit"):
        find_anatomy(with_noise(replace(volume, stored=cup), seed=0))


def test_labels_follow_the_skin_after_a_trip_through_a_file(tmp_path):
    scene = apple(5, holder=CUP)
    volume = scene.render(0.45)
    found = find_anatomy(volume)
    found = replace(found, quality=replace(found.quality, flags=("Look.",), reliable=False))
    write_anatomy(found, tmp_path / "anatomy.npz")
    anatomy = read_anatomy(tmp_path / "anatomy.npz")
    assert (anatomy.quality, anatomy.axis) == (found.quality, found.axis)
    assert np.array_equal(anatomy.chambers_mm, found.chambers_mm)
    labels, truth = anatomy.labels.stored, scene.fruit_mask(anatomy.labels)
    assert anatomy.labels.voxel_mm == pytest.approx(0.9)
    assert set(np.unique(labels)) == {BACKGROUND, CORE, INNER, OUTER}
    assert ((labels > 0) != truth).sum() < 0.005 * (labels > 0).sum()
    assert anatomy.fruit_ml == pytest.approx(scene.fruit_ml, rel=0.01)


def test_a_coarse_mask_lies_on_the_fruit():
    scene = apple(6, holder=CUP)
    found = segment(scene.render(0.7), working_mm=2)
    mask = found.share > 0.5
    assert (mask != scene.fruit_mask(found.relative)).sum() < 0.02 * mask.sum()


def test_the_real_pepper_is_whole_and_out_of_its_cup_at_any_resolution(real_data):
    volume = reconstruct(read_projection_scan(real_data / "ct" / "flexray-pepper")).volume
    anatomy = find_anatomy(volume)
    low, high = anatomy.extent_mm
    assert high[2] - low[2] == pytest.approx(75.9, abs=1.5)
    assert anatomy.flesh == pytest.approx(0.02197, rel=0.05)
    assert anatomy.fruit_ml > 1.5 * 194.2  # the flesh alone, in RTK's reconstruction
    assert anatomy.quality.flags == ()
    # RTK's figure counts what is over 0.57 of the flesh's level, and tissue is all that is over a half.
    assert measure(volume, anatomy).tissue_ml == pytest.approx(194.2, rel=0.05)
    for factor in (3, 4):
        assert find_anatomy(reduced(volume, factor)).fruit_ml == pytest.approx(anatomy.fruit_ml, rel=0.02)


def test_the_scan_is_not_changed():
    stored = ball().astype(np.float32)
    stored.flags.writeable = False
    assert find_anatomy(Volume(stored, 1.0, "grey")).flesh == 1
