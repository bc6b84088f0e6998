import numpy as np
import pytest
from scipy import stats

from core.statistics.models import linear
from core.statistics.models.estimate import NotFitted
from core.statistics.models.linear import fit_linear

WEEKS = np.array([0.0, 4, 8, 12])
RATE = [0, 0, 0, 1]


def trial(seed, *, n_fruit=60, n_units=6, noise=1.0, unit_rate=0.3):
    """Every fruit at every week; odd units lose 0.4 a week more."""
    rng = np.random.default_rng(seed)
    fruit, weeks = np.repeat(np.arange(n_fruit), len(WEEKS)), np.tile(WEEKS, n_fruit)
    unit = fruit % n_units
    level = 150 + rng.normal(0, 3, n_fruit)[fruit] + rng.normal(0, 10 * unit_rate, n_units)[unit]
    rate = -0.4 * (unit % 2) + rng.normal(0, 0.2, n_fruit)[fruit] + rng.normal(0, unit_rate, n_units)[unit]
    values = level + rate * weeks + rng.normal(0, noise, len(fruit))
    design = np.column_stack([np.ones(len(fruit)), unit % 2, weeks, unit % 2 * weeks])
    return values, design, {"fruit": fruit, "time": weeks, "unit": unit}


def own_slopes(values):
    return np.polyfit(WEEKS, values.reshape(-1, len(WEEKS)).T, 1)[0]


@pytest.mark.parametrize("noise", [1.0, 1e-3, 0.0])
@pytest.mark.parametrize("seed", [0, 4])
def test_a_balanced_trial_gives_the_t_test_of_its_units_slopes(seed, noise):
    values, design, labels = trial(seed, noise=noise)
    slopes = own_slopes(values).reshape(-1, 6).mean(axis=0)
    exact = stats.ttest_ind(slopes[1::2], slopes[::2])

    rate = fit_linear(values, design, **labels).contrast(RATE)

    assert rate.df == pytest.approx(4, abs=0.05)
    assert rate.p_value == pytest.approx(exact.pvalue, rel=0.02)
    assert (rate.interval.low, rate.interval.high) == pytest.approx(exact.confidence_interval(), abs=0.005)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_four_hundred_fruit_get_the_right_interval_in_any_units(scale):
    values, design, labels = trial(1, n_fruit=400, n_units=2, unit_rate=0)
    slopes = own_slopes(values * scale)

    rate = fit_linear(values * scale, design, fruit=labels["fruit"], time=7 * labels["time"]).contrast(RATE)

    exact = stats.ttest_ind(slopes[1::2], slopes[::2]).confidence_interval()
    assert (rate.interval.low, rate.interval.high) == pytest.approx(exact, rel=1e-3)


def test_units_that_do_not_differ_are_a_result_and_cost_nothing():
    values = np.tile([1.0, 4, 2, 7, 3], 4) + np.repeat([0, 1, 0, 1], 5)
    design = np.column_stack([np.ones(20), np.repeat([0, 1, 0, 1], 5)])

    fit = fit_linear(values, design, unit=np.repeat(list("abcd"), 5))

    assert fit.unit_covariance[0, 0] == pytest.approx(0, abs=1e-6)
    assert fit.contrast([0, 1]).error == pytest.approx(fit_linear(values, design).contrast([0, 1]).error)


def test_a_search_that_stops_short_gives_no_result(monkeypatch):
    monkeypatch.setattr(linear, "STARTS", (0.0,))  # A saddle, where the optimiser reports success.
    values, design, labels = trial(0)
    with pytest.raises(NotFitted, match="did not converge"):
        fit_linear(values, design, **labels)


def test_terms_that_repeat_each_other_and_values_without_scatter_are_refused():
    values, design, labels = trial(0)
    with pytest.raises(NotFitted, match="terms apart"):
        fit_linear(values, np.column_stack([design, 1 - design[:, 1]]), **labels)
    with pytest.raises(NotFitted, match="do not vary"):
        fit_linear(5 + design[:, 1], design, **labels)
