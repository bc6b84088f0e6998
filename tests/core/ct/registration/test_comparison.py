"""Studies of made-up evidence, in which it is known which pairs are sound."""

from dataclasses import replace

import numpy as np
import pytest

from core.ct.pair_evidence import Evidence
from core.ct.registration.comparison import Comparison


def pairs(count, *, lead=0.0, gap_mm, angle_deg, noise=0.02, seed=0):
    rng = np.random.default_rng([seed, count, round(100 * angle_deg)])
    return [
        Evidence(
            scale=0.99,
            radius_mm=35,
            voxel_mm=1.2,
            noise=noise,
            skin_gap_mm=gap_mm * rng.lognormal(0, 0.15),
            core_angle_deg=angle_deg * rng.lognormal(0, 0.15),
            texture_match=0.025 * rng.normal(lead, 1),
            wrong_turn_match=0,
            chance_match=0.025,
            texture_share=0,
        )
        for _ in range(count)
    ]


def flagged(own, wrong):
    comparison = Comparison(own, wrong)
    return np.array([bool(comparison.verdict_on(pair).problem) for pair in own])


STRANGERS = {"gap_mm": 0.3, "angle_deg": 9}
WRONG = pairs(30, **STRANGERS, seed=1)


@pytest.mark.parametrize("sound", [{"gap_mm": 0.1, "angle_deg": 3}, {"lead": 15, **STRANGERS}])
@pytest.mark.parametrize("swapped", [20, 100, 180])
def test_any_share_of_swaps_is_found_by_shape_or_by_texture(sound, swapped):
    flags = flagged(pairs(swapped, **STRANGERS) + pairs(200 - swapped, **sound), WRONG)
    assert flags[:swapped].mean() >= 0.95
    assert not flags[swapped:].any()


@pytest.mark.parametrize("closer", [1, 1.3, 1.6, 2, 2.5])
def test_sound_pairs_that_fit_little_better_than_wrong_ones_are_not_flagged(closer):
    assert flagged(pairs(200, gap_mm=0.3 / closer, angle_deg=9 / closer), WRONG).mean() <= 0.02


def test_a_noisy_scanners_pairs_are_not_held_to_a_clear_ones():
    clear, noisy = pairs(30, lead=25, gap_mm=0.1, angle_deg=3), pairs(30, gap_mm=0.25, angle_deg=8, noise=0.1)
    assert not flagged(clear + noisy, WRONG).any()


def test_a_texture_that_all_fruit_share_recognises_none():
    own = pairs(5, lead=8, **STRANGERS) + pairs(20, lead=30, gap_mm=0.1, angle_deg=3)
    assert not flagged(own, []).any()
    assert flagged(own, pairs(30, lead=8, **STRANGERS)).tolist() == [True] * 5 + [False] * 20


def test_fruit_that_shrivel_are_sound_where_wrong_pairs_differ_far_more():
    own = pairs(20, gap_mm=0.7, angle_deg=3)
    assert flagged(own, []).mean() > 0.9
    assert not flagged(own, pairs(30, gap_mm=2, angle_deg=12)).any()


def test_no_study_excuses_a_wrong_size():
    own = pairs(20, lead=25, gap_mm=0.1, angle_deg=3)
    assert "1.30 times" in Comparison(own, WRONG).verdict_on(replace(own[0], scale=1.3)).problem
