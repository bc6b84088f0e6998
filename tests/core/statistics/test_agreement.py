import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from core.statistics.agreement import rater_agreement


def test_kappa_equals_scikit_learns_on_the_shared_apples():
    rng = np.random.default_rng(0)
    first = rng.choice([1, 2, 4], 60)
    second = np.where(rng.random(60) < 0.7, first, rng.choice([1, 2, 4], 60))
    scores = [{"A": a, "B": b} for a, b in zip(first, second, strict=True)] + [{"A": 1}, {"C": 4}, {}]
    (pair,) = rater_agreement(scores)
    assert (pair.first, pair.second, pair.n_apples) == ("A", "B", 60)
    assert pair.kappa == pytest.approx(
        cohen_kappa_score(first, second, labels=[1, 2, 3, 4], weights="quadratic")
    )
    assert 0 < pair.kappa_low < pair.kappa < pair.kappa_high < 1
    (in_percent,) = rater_agreement({rater: 12.5 * score for rater, score in each.items()} for each in scores)
    assert (in_percent.kappa, in_percent.kappa_low) == pytest.approx((pair.kappa, pair.kappa_low))


def test_kappa_is_undefined_without_any_spread():
    (pair,) = rater_agreement([{"A": 1, "B": 1}] * 20)
    assert pair.exact == 1
    assert np.isnan(pair.kappa)
