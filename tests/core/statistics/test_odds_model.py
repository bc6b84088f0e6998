import numpy as np
import pytest
from scipy.special import expit

from core.statistics.models.estimate import NotFitted
from core.statistics.models.odds import fit_odds

GROUP = np.repeat([0.0, 1.0], 30)[:, None]


def counts(*rows):
    """Scores and groups from each group's count of each score."""
    scores = np.concatenate([np.repeat(np.arange(len(row)), row) for row in rows])
    return scores, np.repeat(np.arange(len(rows), dtype=float), np.sum(rows, axis=1))[:, None]


def test_two_groups_give_the_cross_ratio_and_woolfs_error():
    found = fit_odds(*counts([17, 15], [2, 26])).contrast([1])

    assert np.exp(found.value) == pytest.approx(26 * 17 / (2 * 15))
    assert found.error == pytest.approx(np.sqrt(1 / 17 + 1 / 15 + 1 / 2 + 1 / 26), rel=1e-5)


def test_ordered_scores_give_what_r_does():
    """From `clm(rating ~ temp, data = wine)` of R's package ordinal."""
    found = fit_odds(*counts([5, 16, 13, 2, 0], [0, 6, 13, 10, 7])).contrast([1])

    assert (found.value, found.error) == pytest.approx((2.287, 0.513), abs=1e-3)


def test_a_group_without_brown_fruit_gets_half_a_fruit_in_each_cell():
    fit = fit_odds(*counts([30, 0], [18, 12]))

    assert fit.penalised
    assert np.exp(fit.coefficients[0]) == pytest.approx(12.5 * 30.5 / (18.5 * 0.5), rel=1e-4)


@pytest.mark.parametrize(
    ("containers", "is_clear"),
    [([0, 0, 0, 1, 1, 1], True), ([0, 0, 0, 1, 0, 1], False), ([0, 1, 0, 1, 0, 1], False)],
)
def test_containers_that_are_all_brown_or_all_healthy_get_a_finite_answer(containers, is_clear):
    found = fit_odds(np.repeat(containers, 10), GROUP, unit=np.arange(60) // 10).contrast([1])

    assert np.isfinite([found.interval.low, found.interval.high]).all()
    assert (found.p_value < 0.05) == is_clear


def test_the_effect_and_the_spread_of_many_small_units_are_recovered():
    rng, unit = np.random.default_rng(0), np.arange(1800) // 3
    brown = rng.random(1800) < expit(-1 + 2 * (unit % 2) + rng.normal(0, 1.5, 600)[unit])

    fit = fit_odds(brown, (unit % 2)[:, None], unit=unit)

    assert fit.unit_sd == pytest.approx(1.5, abs=0.25)
    assert fit.coefficients[0] == pytest.approx(2, abs=0.3)


def test_scores_that_are_all_alike_have_no_odds():
    with pytest.raises(NotFitted, match="same score"):
        fit_odds(np.ones(60), GROUP)
