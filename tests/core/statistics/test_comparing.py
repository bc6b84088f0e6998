from collections import Counter

import numpy as np
import pytest

from benchmarks.comparisons.coverage import covered
from benchmarks.comparisons.trials import draw_trial
from core.statistics.comparing.discrimination import auc, cross_validated_auc, risks
from core.statistics.comparing.effects import Response, fit_trial
from core.statistics.comparing.layout import Factor, TrialLayout
from core.statistics.comparing.power import Prospect, linear_prospect, smallest_size


def test_intervals_hold_the_truth_despite_containers_and_dropout():
    hits = Counter(name for seed in range(30) for name in covered(draw_trial(seed, fruit=60, containers=6)))

    assert hits["no result"] == 0
    assert len(hits) == 5
    assert min(hits.values()) >= 26


def test_two_containers_a_group_that_happen_to_agree_do_not_count_as_forty_fruit():
    units = np.repeat(np.arange(4), 10)
    layout = TrialLayout(Factor("treatment", np.array(["a", "b"])[units % 2], ("a", "b")), units=units)

    (effect,) = fit_trial(layout, Response(np.tile(np.arange(10.0), 4) + units % 2, np.arange(40))).effects

    assert effect.estimate.df == 6


def test_the_planner_gives_the_textbook_size():
    """R's `power.t.test(delta = 0.5, power = 0.8)` asks for 63.8 in each group."""
    assert smallest_size(lambda size: Prospect(variance=2).power(size, 0.5) >= 0.8) == 64
    assert smallest_size(lambda size: Prospect(variance=2).power(size, 1e-4) >= 0.8) is None


def test_planning_this_trial_again_gives_its_own_error():
    trial = draw_trial(3, fruit=240, containers=24).fitted("weight")

    for effect, rate in zip(trial.effects, (False, True), strict=False):
        planned = linear_prospect(trial, per_unit=10, rate=rate).error(12)
        assert planned == pytest.approx(effect.estimate.error, rel=0.03)


def test_many_useless_measures_look_good_only_on_their_own_fruit():
    rng, disordered = np.random.default_rng(1), np.arange(60) % 2 == 0
    noise = rng.normal(size=(60, 40))
    assert auc(risks(noise, disordered, noise), disordered) > 0.85

    found = cross_validated_auc(noise, disordered)

    assert found.low < 0.5 < found.high


def test_a_measure_that_works_is_found_whatever_its_sign_and_gaps():
    rng, disordered = np.random.default_rng(2), np.arange(600) % 3 == 0
    measures = rng.normal(size=(600, 2)) - np.outer(disordered, [np.sqrt(2), 0])
    measures[::7, 1] = np.nan

    found = cross_validated_auc(measures, disordered)

    assert found.low < 0.841 < found.high < found.low + 0.1  # The normal distribution at 1.
