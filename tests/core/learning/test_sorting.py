"""Thresholds, the way from a scan's stage to its models, and verdicts. No network is run."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.threshold_coverage import KINDS, coverage
from core.learning.ensemble import EnsembleCard, HeldOut
from core.learning.evaluation.thresholds import chosen_threshold, threshold_curve
from core.learning.grading.fruit_score import FruitScore
from core.learning.grading.routing import route
from core.learning.grading.verdicts import DO_NOT_RELY, sort_fruit, sorting_rule
from core.learning.model import ModelCard, Span
from core.learning.recipe import QUICK
from core.outcomes import BROWNING, Outcome
from core.trial import Timing

SCORES = (1,) * 6 + (3,) * 6
CLEAN = HeldOut(SCORES, *[(1.0, 1.1, 1.2, 1.2, 1.3, 1.4, 2.0, 2.5, 2.8, 3.0, 3.1, 3.3)] * 2)
BLIND = HeldOut(SCORES, *[(1.5, 2.5) * 6] * 2)


def model(moment, stages, *, storage=(63, 84, 119), shelf=(0, 0, 0), held_out=CLEAN):
    days, usual = (Span(*storage), Span(*shelf)), Span(1, 1, 1)
    card = ModelCard("ct", "task", QUICK, (), (), 0, 0.0, ("density",), stages, *days, usual, usual, 1.0)
    return EnsembleCard((card,), moment, held_out)


MODELS = {
    "pooled": model("pooled", ("before storage", "at removal", "shelf life"), shelf=(0, 7, 21)),
    "detection": model("at cutting", ("at removal", "shelf life"), shelf=(0, 14, 21)),
    "prediction": model("at removal", ("at removal",)),
    "day-7": model("shelf life", ("shelf life",), shelf=(6, 7, 8)),
    "week-9": model("in storage", ("in storage",), storage=(62, 63, 64)),
    "before": model("before storage", ("before storage",), storage=(0, 0, 0), held_out=BLIND),
}


def sorted_fruit(timing, outputs, *, models=MODELS, chosen=False, **remarks):
    way = route(models, timing, chosen=chosen)
    scores = {
        name: FruitScore(outputs.get(name, 1.0), (outputs.get(name, 1.0),), 0, **remarks) for name in models
    }
    return sort_fruit(way, scores, {name: sorting_rule(name, card, 2) for name, card in models.items()})


def test_the_threshold_has_the_least_cost_and_falls_as_brown_fruit_cost_more():
    rng = np.random.default_rng(0)
    scores = rng.integers(1, 5, 60)
    outputs, brown, lines = np.clip(scores + rng.normal(0, 0.6, 60), 1, 4), scores > 1, []
    for ratio in (0.1, 1, 10):
        line = chosen_threshold(threshold_curve(scores, outputs, BROWNING, ratio))
        costs = [
            ratio * np.sum(outputs[brown] < x) + np.sum(outputs[~brown] >= x) for x in (line.output, *outputs)
        ]
        assert costs[0] == min(costs) and line.brown_passed.value == np.mean(outputs[brown] < line.output)
        lines.append(line.output)
    assert lines[0] > lines[1] > lines[2]


@pytest.mark.parametrize(
    ("outcome", "sound", "brown"), [(Outcome("pears", 0, 3, 1), 0, 1), (Outcome("share", 0, 100, 10), 4, 16)]
)
def test_the_threshold_lies_amid_the_gap_on_any_scale_and_claims_no_certainty(outcome, sound, brown):
    scores = [sound] * 5 + [brown] * 5
    line = chosen_threshold(threshold_curve(scores, scores, outcome, 2))
    assert line.output == pytest.approx((sound + brown) / 2, abs=outcome.span / 100)
    assert line.brown_passed.value == 0 and line.brown_passed.high > 0.5


def test_the_stated_intervals_hold_an_ensembles_rates_on_new_fruit():
    held = coverage(KINDS["erratic"], 0.4, 2, trials=100, seed=1)
    assert len(held) > 90 and held.mean(axis=0).min() >= 0.9


@pytest.mark.parametrize(
    ("timing", "name"),
    [
        (Timing("at removal", 84, 0, False), "prediction"),
        (Timing("at removal", 84, 0, True), "detection"),
        (Timing("shelf life", 84, 7, False), "day-7"),
        (Timing("shelf life", 84, 7, True), "detection"),
        (Timing("shelf life", 84, 15, False), "detection"),
        (Timing("shelf life", None, None, False), "detection"),
        (Timing("in storage", 70, 0, False), "week-9"),
        (Timing("before storage", 0, 0, False), "before"),
    ],
)
def test_a_scan_goes_to_the_model_for_its_stage(timing, name):
    way = route(MODELS, timing, chosen=False)
    assert (way.asked, way.doubt) == ((name,), None)


def test_an_unknown_stage_gets_a_verdict_only_where_the_models_agree():
    agreed = sorted_fruit(None, {"detection": 3, "prediction": 2})
    assert (
        agreed.verdict == "discard"
        and "stage is not known, but detection and prediction agree" in agreed.warning
    )
    early = sorted_fruit(None, {"detection": 1.1, "prediction": 2.6})
    assert early.verdict is None and early.warning.startswith(DO_NOT_RELY) and "--stage" in early.warning
    only = {"detection": MODELS["detection"]}
    assert sorted_fruit(None, {}, models=only).verdict is None
    blind = only | {"prediction": model("at removal", ("at removal",), held_out=BLIND)}
    assert sorted_fruit(None, {}, models=blind).verdict is None
    chosen = sorted_fruit(None, {}, models=only, chosen=True)
    assert chosen.verdict == "pass" and "holds only for" in chosen.warning


def test_an_unknown_day_is_treated_likewise():
    timing = Timing("shelf life", None, None, False)
    assert sorted_fruit(timing, {}).verdict == "pass"
    assert "--day" in (split := sorted_fruit(timing, {"day-7": 3})).warning and split.verdict is None


def test_a_score_that_cannot_be_relied_on_gives_no_verdict_and_says_so_first():
    removal, only = Timing("at removal", 84, 0, False), {"detection": MODELS["detection"]}
    cases = {
        "another stage (in storage, day 21)": sorted_fruit(Timing("in storage", 21, 0, False), {}),
        "another stage (at removal)": sorted_fruit(removal, {}, models=only, chosen=True),
        "has not shown": sorted_fruit(Timing("before storage", 0, 0, False), {}),
        "Too wide.": sorted_fruit(removal, {}, doubts=("Too wide.",), flags=("A note.",)),
    }
    for words, fruit in cases.items():
        assert fruit.verdict is None and fruit.warning.startswith(DO_NOT_RELY) and words in fruit.warning
    assert vars(sorted_fruit(removal, {})) == {"verdict": "pass", "warning": ""}


@pytest.mark.parametrize(
    ("held_out", "words"),
    [(None, "not benchmarked"), (HeldOut(*(own[2:] for own in vars(CLEAN).values())), "4 sound")],
)
def test_a_model_that_is_not_tested_enough_scores_and_gives_no_verdict(held_out, words):
    models = {"prediction": model("at removal", ("at removal",), held_out=held_out)}
    fruit = sorted_fruit(Timing("at removal", 84, 0, False), {}, models=models)
    assert fruit.verdict is None and fruit.warning.startswith("No verdict.") and words in fruit.warning


@pytest.mark.parametrize("held_out", [CLEAN, BLIND, HeldOut((1, 3), (1, 3), (1, 3))])
def test_a_threshold_calls_fruit_brown_only_for_browning(held_out):
    card = model("at removal", ("at removal",), held_out=held_out)
    cavities = replace(card, folds=(replace(card.folds[0], outcome=Outcome("cavities")),))
    browning, other = (sorting_rule("network", each, 2).in_words for each in (card, cavities))
    assert "brown" in browning and other == browning.replace("brown", "disordered")


def test_folds_on_both_sides_of_the_line_are_counted():
    way, rules = route(MODELS, Timing("at removal", 84, 0, False), chosen=False), {}
    rules["prediction"] = sorting_rule("prediction", MODELS["prediction"], 2)
    fruit = sort_fruit(way, {"prediction": FruitScore(1.5, (1.1, 1.2, 1.3, 1.9, 2.0), 0)}, rules)
    assert fruit.verdict == "pass" and "2 of 5" in fruit.warning
