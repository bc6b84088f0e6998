from functools import partial

import numpy as np
import pytest

from core.statistics.robust import biweight, clipping, geman_mcclure, linear_fit, robust_fit, trimming

X = np.linspace(-1, 1, 200)
TERMS = np.column_stack([np.ones_like(X), X])
LINE = np.array([2.0, -3.0])
WEIGHINGS = [
    biweight(medians=5, floor=1e-4),
    geman_mcclure(medians=2.5, floor=1e-4),
    trimming(medians=3, floor=1e-4),
    clipping(medians=3.5),
]


@pytest.mark.parametrize("weigh", WEIGHINGS)
def test_a_line_is_recovered_although_a_fifth_of_the_points_are_far_off(weigh):
    values = TERMS @ LINE + np.random.default_rng(0).normal(0, 0.02, len(X))
    values[::5] += 10
    fit = partial(linear_fit, TERMS, values)
    assert fit(np.ones(len(X))).coefficients != pytest.approx(LINE, abs=1)
    found = robust_fit(fit, weigh, np.zeros(len(X)), rounds=8)
    assert found.coefficients == pytest.approx(LINE, abs=0.01)
    assert found.misfit[::5] == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("weigh", WEIGHINGS)
def test_points_without_noise_are_fitted_exactly(weigh):
    found = robust_fit(partial(linear_fit, TERMS, TERMS @ LINE), weigh, np.zeros(len(X)), rounds=4)
    assert found.coefficients == pytest.approx(LINE)


def test_weights_mean_the_same_with_a_ridge_which_shrinks_only_its_own_terms():
    rng = np.random.default_rng(0)
    fit = partial(linear_fit, TERMS, rng.normal(5, 1, (len(X), 3)), rng.random(len(X)))
    assert fit(ridge=np.zeros(2)).coefficients == pytest.approx(fit().coefficients)
    level, slope = fit(ridge=np.array([0, 1e9])).coefficients
    assert level == pytest.approx(5, abs=0.3) and slope == pytest.approx(0, abs=1e-6)
