from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.line_integrals import read_line_integrals
from core.ct.anatomy.labelling import find_anatomy
from core.ct.transform import Similarity
from core.learning.inputs.prepared import read_prepared, write_prepared
from core.learning.inputs.radiographs import prepare_measured, prepare_projected, render_view
from core.learning.inputs.slices import JUICE_PER_MM, prepare_slices, render_slice
from core.learning.recipe import Framing
from core.learning.training.augmentation import PAPER_VARIATION, warp_batch, warp_with_albumentations
from tests.core.learning.planted import scene_of, volume_of

CT, VIEWS = Framing("ct", 48, 96.0, 5), Framing("radiograph", 64, 96.0, 5, 0.1875, 0.1875)


def sliced(volume, framing=CT):
    return prepare_slices(volume, find_anatomy(volume), framing)


def test_slices_keep_size_and_density_and_lose_the_holder():
    small, large = (sliced(volume_of(1, 1, diameter_mm=mm)) for mm in (60, 84))
    assert (large.images > 0.4).sum() / (small.images > 0.4).sum() == pytest.approx((84 / 60) ** 2, rel=0.08)
    assert small.origin.width_mm == pytest.approx(60, abs=4)
    assert not small.images[:, :6].any()
    volume = volume_of(1, 1)
    assert sliced(replace(volume, scale=0.9)).images.sum(dtype=float) == pytest.approx(
        0.9 * sliced(volume).images.sum(dtype=float), rel=0.005
    )


def test_every_kind_of_volume_comes_to_one_scale():
    volume = volume_of(2, 3)
    density = sliced(volume)
    attenuation = sliced(replace(volume, units="attenuation", scale=JUICE_PER_MM))
    grey = sliced(replace(volume, units="grey", scale=900, offset=-1000))
    np.testing.assert_allclose(attenuation.images, density.images, atol=0.005)
    np.testing.assert_allclose(grey.images / 0.8 * density.origin.level, density.images, atol=0.01)


def test_another_scan_is_seen_through_the_same_frame():
    later, earlier = (scene_of(3, 1, pose_seed=seed) for seed in (0, 1))
    matrix = earlier.pose.matrix @ np.linalg.inv(later.pose.matrix)
    prepared, volume = sliced(later.render(1.5)), earlier.render(1.5)
    frame, transform = prepared.origin.slices[2], Similarity(matrix[:3, :3], matrix[:3, 3])
    aligned, unaligned = (
        np.abs(
            render_slice(volume, find_anatomy(volume), frame, CT, transform=used) - prepared.images[2]
        ).mean()
        for used in (transform, None)
    )
    assert aligned < 0.01 < unaligned / 3


def test_a_view_is_rendered_again_exactly_from_its_stored_frame(scans, tmp_path):
    write_prepared(prepare_measured(scans[0], scans[0].geometry, VIEWS), tmp_path / "views.npy")
    prepared = read_prepared(tmp_path / "views.npy")
    frame = prepared.origin.views[3]
    assert prepared.origin.source == "measured" and prepared.origin.geometry == scans[0].geometry
    again = render_view(read_line_integrals(scans[0], [frame.view])[0], frame, VIEWS)
    np.testing.assert_array_equal(again, prepared.images[3])


def test_projected_radiographs_are_labelled_and_resemble_measured_ones(scans):
    volume = volume_of(0, 1)
    projected = prepare_projected(volume, find_anatomy(volume), VIEWS)
    measured = prepare_measured(scans[0], scans[0].geometry, VIEWS)
    assert projected.origin.source == "projected"
    assert projected.origin.width_mm == pytest.approx(measured.origin.width_mm, rel=0.06)
    assert np.corrcoef(projected.images.mean(0).ravel(), measured.images.mean(0).ravel())[0, 1] > 0.98


def test_a_fruit_wider_than_the_field_is_flagged():
    assert "field_mm" in sliced(volume_of(1, 1), replace(CT, field_mm=50.0)).origin.flags[0]
    assert not sliced(volume_of(1, 1)).origin.flags


@pytest.mark.parametrize(("modality", "rows"), [("ct", 64), ("radiograph", 40)])
def test_both_augmenters_move_a_spot_alike(modality, rows):
    y, x = np.mgrid[:rows, :64] - np.array([rows - 1, 63])[:, None, None] / 2
    images = np.tile(np.exp(-((x - 14) ** 2 + (y - 6) ** 2) / 8).astype(np.float32), (100, 1, 1))
    variation = PAPER_VARIATION[modality]
    ours = warp_batch(torch.from_numpy(images)[:, None], variation, np.random.default_rng(0))[:, 0].numpy()
    for warped in (ours, warp_with_albumentations(images, variation, np.random.default_rng(0))):
        across, up = ((warped * axis).sum((1, 2)) / warped.sum((1, 2)) for axis in (x, y))
        assert np.hypot(across, up).mean() == pytest.approx(np.hypot(14, 6), rel=0.04)
        assert 0.3 < (across > 0).mean() < 0.7
        assert (0.3 < (up > 0).mean() < 0.7) if modality == "ct" else (up > 0).mean() > 0.9
