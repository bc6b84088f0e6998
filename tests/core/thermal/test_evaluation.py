import json
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from benchmarks.thermal_grading import shuffled, simulated_samples
from core.errors import InputError
from core.statistics.intervals import proportion
from core.thermal.capture_order import capture_order_flags
from core.thermal.evaluation import evaluate, training_set
from core.thermal.fitting import fit_default
from core.thermal.grader import ThermalGrader
from core.thermal.rules import fired_rules, membership_curves, rule_sentences
from core.thermal.scoring import accuracy_interval
from core.thermal.settings import ModelSettings

SETTINGS = ModelSettings()


@pytest.fixture(scope="module")
def samples():
    return simulated_samples(seed=11, images=300)


@pytest.fixture(scope="module")
def evaluation(samples):
    return evaluate(samples, SETTINGS)


def some(samples, counts):
    """Images without fruit ids, so many of each grade."""
    chosen = [
        [sample for sample in samples if sample.grade == grade][:count] for grade, count in counts.items()
    ]
    return [replace(sample, apple_id=None) for members in chosen for sample in members]


def as_picture(sample):
    features = {name: value for name, value in sample.features.items() if name != "mean_c"}
    return replace(sample, features=features | {"mean_grey": 100.0})


@pytest.fixture
def few_trees(monkeypatch):
    monkeypatch.setattr("core.thermal.cross_validation.TREES", 5)


def test_anfis_learns_the_grades_of_held_out_fruit(samples, evaluation):
    accuracy = evaluation.scores.metrics.set_index("model")["accuracy"]
    assert accuracy["anfis"] > max(0.75, accuracy["apre"], accuracy["majority"])
    assert accuracy["anfis_five_input"] > 0.45
    assert len(evaluation.graders["anfis_five_input"].anfis.rules) == 32
    assert evaluation.flags == ()
    table = evaluation.predictions.query("model == 'anfis'")
    test = table.query("split == 'test'")
    assert sorted(test["key"]) == list(range(len(samples)))
    assert test.groupby([samples[key].apple_id for key in test["key"]])["fold"].nunique().max() == 1
    assert (test["grade"] == test["predicted_grade"]).mean() == accuracy["anfis"]
    assert (table["predicted_grade"] == np.clip(5 - table["quality_percent"] // 20, 1, 5)).all()


def test_shuffled_grades_fall_to_chance(samples, few_trees):
    assert evaluate(shuffled(samples, seed=0), SETTINGS).scores.metrics["accuracy"].max() < 0.42


def test_a_fold_has_no_say_in_its_own_models_and_row_order_in_none(samples, evaluation, few_trees):
    held = set(evaluation.predictions.query("fold == 1")["key"])
    changed = [
        replace(each, features=samples[0].features, grade=3) if each.key in held else each for each in samples
    ]
    again = evaluate(changed[::-1], SETTINGS)
    for model, grader in evaluation.fold_graders[1].items():
        assert rule_sentences(again.fold_graders[1][model]) == rule_sentences(grader)
        assert rule_sentences(again.graders[model]) != rule_sentences(evaluation.graders[model])


def test_the_interval_is_wider_than_that_of_independent_answers():
    right, fruit = np.arange(50) < 40, np.arange(50)
    wide, narrow = accuracy_interval(right, fruit), proportion(right, fruit)
    assert wide.value == narrow.value and wide.low < narrow.low - 0.05 and wide.high > narrow.high


@pytest.mark.parametrize(
    ("counts", "warning", "tested"),
    [
        ({1: 6, 2: 6, 4: 1}, "Grade 4 (Poor) has only 1 fruit", 13),
        ({2: 1, 3: 1}, "2 of 2 fruit could not be tested", 0),
    ],
)
def test_small_sets_work_and_say_what_they_lack(samples, counts, warning, tested, few_trees):
    result = evaluate(some(samples, counts), replace(SETTINGS, membership="bell", epochs=2))
    assert warning in str(result.flags) and "Fruit ids are missing" in str(result.flags)
    assert (result.predictions.query("model == 'anfis'")["split"] == "test").sum() == tested
    assert set(result.predictions["predicted_grade"]) <= set(counts)


def test_quality_spans_the_classes_however_many_they_are(samples):
    three = [replace(each, grade=each.grade // 2 + 1) for each in samples if each.grade % 2]
    grader = fit_default(training_set(three, SETTINGS, {1: "Extra", 2: "I", 3: "II"}))
    qualities = np.array(
        [each.quality_percent for each in grader.verdicts([each.features for each in three])]
    )
    medians = [np.median(qualities[[each.grade == grade for each in three]]) for grade in (1, 2, 3)]
    assert medians == pytest.approx([83, 50, 17], abs=8)


def test_without_two_grades_nothing_is_trained(samples):
    for chosen in ([], [replace(sample, grade=None) for sample in samples[:9]], some(samples, {3: 4})):
        result = evaluate(chosen, SETTINGS)
        assert not result.graders and result.scores.metrics.empty
        assert "two grades are needed" in result.flags[0]


def test_pictures_twins_and_empty_images_are_left_out_and_ungraded_ones_graded(samples, few_trees):
    odd = [as_picture(samples[-1]), replace(samples[-2], features={}), replace(samples[-3], grade=None)]
    odd += [replace(samples[-4], key=-grade, grade=grade, contents="same") for grade in (1, 5)]
    result = evaluate(some(samples[:-4], {1: 8, 5: 8}) + odd, replace(SETTINGS, epochs=2))
    table = result.predictions.query("model == 'anfis'").set_index("key").loc[[sample.key for sample in odd]]
    assert table["split"].tolist() == ["left out", "left out", "ungraded", "left out", "left out"]
    assert table["predicted_grade"].isna().tolist() == [True, True, False, True, True]
    assert any("never mixed" in text and odd[0].file in text for text in result.flags)


def test_capture_order_is_flagged_only_when_it_gives_grades_away():
    grades, fruit = np.repeat([1, 2, 3], 20), np.arange(60)
    times = [datetime(2024, 1, 8) + timedelta(minutes=n) for n in range(60)]
    numbered, restarting = [f"IR_{n:04}.jpg" for n in fruit], [f"{n // 20}/{n % 20}.jpg" for n in fruit]
    assert "by time" in capture_order_flags(restarting, times, grades, fruit)[0]
    assert "by file number" in capture_order_flags(numbered, [None] * 60, grades, fruit)[0]
    assert not capture_order_flags(restarting, [times[0]] * 60, grades, fruit)
    assert not capture_order_flags(numbered, times, np.repeat(np.tile([1, 2, 3], 4), 5), fruit // 5)


def test_a_saved_grader_gives_the_same_verdicts(tmp_path, samples, evaluation):
    grader, images = evaluation.graders["anfis"], [sample.features for sample in samples]
    grader.save(tmp_path / "anfis.json")
    assert ThermalGrader.load(tmp_path / "anfis.json").verdicts(images) == grader.verdicts(images)
    released = json.loads((tmp_path / "anfis.json").read_text()) | {"version": 1}
    del released["bands"], released["order_assumed"]
    (tmp_path / "anfis.json").write_text(json.dumps(released))
    assert ThermalGrader.load(tmp_path / "anfis.json").verdicts(images) == grader.verdicts(images)
    (tmp_path / "anfis.json").write_text("[]")
    with pytest.raises(InputError, match=r"anfis\.json"):
        ThermalGrader.load(tmp_path / "anfis.json")


def test_a_grader_warns_of_images_unlike_its_training(samples, evaluation):
    images = [samples[0].features, samples[0].features | {"mean_c": 4.0}, as_picture(samples[0]).features]
    usual, cold, picture = evaluation.graders["anfis"].verdicts(images)
    assert usual.warning == ""
    assert cold.grade and "mean temperature is 4 °C" in cold.warning
    assert picture.grade is None and "trained on temperatures" in picture.warning


def test_fired_rules_add_up_to_the_quality(samples, evaluation):
    grader, features = evaluation.graders["anfis"], some(samples, {3: 1})[0].features
    fired = fired_rules(grader, features)
    quality = sum(rule.strength * rule.quality_percent for rule in fired) / sum(
        rule.strength for rule in fired
    )
    assert quality == pytest.approx(grader.verdicts([features])[0].quality_percent, abs=1)
    sentences = rule_sentences(grader)
    assert fired[0].sentence == sentences[fired[0].number - 1]
    assert f"{features[grader.inputs[0]]:.3g}" in fired[0].values[0]
    assert "Good" in sentences[0] and "Poor" in sentences[-1]
    assert len(membership_curves(grader)) == len(sentences) * len(grader.inputs)
