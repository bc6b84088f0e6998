"""Single pairs of fruit of like size and shape, under what a scanner and a holder add."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.phantoms.generator import SHRUNK_TO
from benchmarks.swaps import CASES, USUAL, scans_of
from core.ct.registration.series import register, register_series


@pytest.mark.parametrize("case", ["brown", "tilted", "rings", "v-blocks", "cut-off"])
def test_a_fruit_is_recognised_and_its_lookalike_is_not(case):
    first, later = scans_of(1, CASES[case])
    fit = register(first, later)
    assert (fit.problem, fit.verdict.recognised_by) == ("", "texture")
    assert fit.transform.scale == pytest.approx(SHRUNK_TO, abs=0.002)
    assert "texture" in register(scans_of(2, CASES[case])[0], later).problem


def test_a_lesion_that_reaches_the_skin_does_not_shift_the_fruit():
    fit, sound = (
        register(*scans_of(1, replace(USUAL, lesion_ml=0, lesion_share=share, contrast=0.25))).transform
        for share in (0.5, 0)
    )
    assert np.linalg.norm(fit.apply((50, 50, 50)) - sound.apply((50, 50, 50))) < 0.06


def test_the_same_rings_do_not_make_two_fruit_alike():
    def ringed(scan):
        _, y, x = np.indices(scan.shape)
        heights = np.random.default_rng(0).normal(0, 0.04, (len(y), 100))
        circles = np.hypot(x - 44, y - 39).astype(int)
        return replace(scan, stored=scan.stored + heights[np.arange(len(y))[:, None, None], circles])

    (first, later), (_, stranger) = (map(ringed, scans_of(seed, USUAL)) for seed in (1, 2))
    assert register(first, later).verdict.recognised_by == "texture"
    assert register(first, stranger).verdict.recognised_by == "nothing"


def test_blotchy_noise_is_not_taken_for_a_texture_that_fails_to_match():
    def blotchy(scan, seed):
        noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=scan.shape), 1.2)
        return replace(scan, stored=scan.stored + 0.05 * noise / noise.std())

    fit = register(*map(blotchy, scans_of(1, USUAL), (1, 2)))
    assert fit.evidence.texture_share < 0.1
    assert not fit.fits_badly


def test_a_first_scan_that_passes_every_limit_is_still_outnumbered():
    noisy = replace(USUAL, noise=0.05)
    series = register_series([scans_of(2, noisy)[0], *scans_of(1, noisy)])
    assert not series.registrations[0].fits_badly
    assert series.reference == 1
