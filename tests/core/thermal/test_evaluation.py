from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.thermal_grading import shuffled, simulated_samples
from core.errors import InputError
from core.formats.thermal.collection import find_thermal_images
from core.formats.thermal.reader import read_thermal
from core.thermal.analysis import analyse
from core.thermal.capture_order import capture_order_flags
from core.thermal.evaluation import Sample, evaluate
from core.thermal.grader import ThermalGrader
from core.thermal.rules import fired_rules, membership_curves, rule_sentences
from core.thermal.settings import ImageSettings, ModelSettings
from core.thermal.splits import held_out

SETTINGS = ModelSettings()


@pytest.fixture(scope="module")
def samples():
    return simulated_samples(seed=11, images=500)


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


def test_anfis_learns_the_grades_of_held_out_fruit(samples, evaluation):
    accuracy = evaluation.scores.metrics.set_index("model")["accuracy"]
    assert accuracy["anfis"] > max(0.75, accuracy["apre"], accuracy["majority"])
    assert accuracy["anfis_five_input"] > 0.5
    assert len(evaluation.graders["anfis_five_input"].anfis.rules) == 32
    assert evaluation.flags == ()
    table = evaluation.predictions.query("model == 'anfis'")
    assert table.groupby([samples[key].apple_id for key in table["key"]])["split"].nunique().max() == 1
    test = table.query("split == 'test'")
    assert (test["grade"] == test["predicted_grade"]).mean() == accuracy["anfis"]
    assert (table["predicted_grade"] == np.clip(5 - table["quality_percent"] // 20, 1, 5)).all()


def test_shuffled_grades_fall_to_chance(samples):
    assert evaluate(shuffled(samples, seed=0), SETTINGS).scores.metrics["accuracy"].max() < 0.42


def test_held_out_images_and_row_order_have_no_say_in_training(samples, evaluation):
    held = set(evaluation.predictions.query("split == 'test'")["key"])
    changed = [replace(each, features=samples[0].features) if each.key in held else each for each in samples]
    again = evaluate(changed[::-1], SETTINGS)
    assert rule_sentences(again.graders["anfis"]) == rule_sentences(evaluation.graders["anfis"])


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 12)), min_size=1, max_size=40))
def test_a_split_keeps_fruit_whole_and_trains_on_every_grade(pairs):
    grades, fruit = np.array(pairs).T
    held = held_out(grades, fruit, share=0.2, seed=0)
    assert not set(fruit[held]) & set(fruit[~held])
    assert set(grades[~held]) == set(grades)


@pytest.mark.parametrize(
    ("counts", "warning", "tested"),
    [
        ({1: 5, 5: 5}, "Fruit ids are missing for 10 of 10", 2),
        ({1: 6, 2: 6, 4: 1}, "Grade 4 has only one example (Poor/IR_", 2),
        ({2: 1, 3: 1}, "No fruit could be held out", 0),
    ],
)
def test_small_sets_work_and_say_what_they_lack(samples, counts, warning, tested):
    result = evaluate(some(samples, counts), replace(SETTINGS, membership="bell"))
    assert any(warning in text for text in result.flags)
    assert (result.predictions.query("model == 'anfis'")["split"] == "test").sum() == tested
    assert set(result.predictions["predicted_grade"]) <= set(counts)


def test_without_two_grades_nothing_is_trained(samples):
    for chosen in ([], [replace(sample, grade=None) for sample in samples[:9]], some(samples, {3: 4})):
        result = evaluate(chosen, SETTINGS)
        assert not result.graders and result.scores.metrics.empty
        assert "two grades are needed" in result.flags[0]


def test_pictures_and_empty_images_are_left_out_and_ungraded_ones_graded(samples):
    odd = [as_picture(samples[-1]), replace(samples[-2], features={}), replace(samples[-3], grade=None)]
    result = evaluate(some(samples, {1: 8, 5: 8}) + odd, SETTINGS)
    table = result.predictions.query("model == 'anfis'").set_index("key").loc[[sample.key for sample in odd]]
    assert table["split"].tolist() == ["left out", "left out", "ungraded"]
    assert table["predicted_grade"].isna().tolist() == [True, True, False]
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
    assert "Good" in sentences[0] and "Poor" in sentences[-1]
    assert len(membership_curves(grader)) == len(sentences) * len(grader.inputs)


def test_the_real_okra_set_runs_from_folder_to_scores(real_data):
    found = find_thermal_images(real_data / "thermal/okra-maturity")
    samples = []
    for file in found.files:
        image = read_thermal(file.path)
        result = analyse(image, ImageSettings())
        samples.append(Sample(file.name, file.name, result.features, file.grade, captured=image.captured))
        assert 0.003 < result.mask.mean() < 0.12
        assert result.flags or image.still[result.mask].mean() < np.median(image.still)
    result = evaluate(samples, SETTINGS, grade_names=found.grade_names)
    assert len(samples) == 52 and len(result.scores.metrics) == 5
    assert any("Capture order alone" in text for text in result.flags)
