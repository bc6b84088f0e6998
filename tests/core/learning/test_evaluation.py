from dataclasses import replace

import numpy as np
import pytest

from core.ct.anatomy.measurements import Measurements
from core.learning.evaluation.benchmark import COLUMNS, evaluate
from core.learning.evaluation.paper_results import paper_benchmark
from core.learning.evaluation.simple_predictors import ScanFacts, simple_outputs
from core.learning.evaluation.thresholds import threshold_table
from core.learning.scores import as_score, suggested_threshold
from tests.core.learning.examined import exam, facts


def row(evaluation, predictor, level):
    return evaluation.benchmark.set_index(["predictor", "level"]).loc[predictor, level]


def test_scores_are_rounded_and_clipped_and_apples_take_the_median():
    assert as_score([-13.6, 1.49, 1.5, 2.5, 9]).tolist() == [1, 1, 2, 3, 4]
    result = evaluate([exam([1, 4], [[0.2, 1.4, 3.0], [2.6, 3.4, 7.0]])])
    assert row(result, "network", "image")[["mae", "accuracy"]].tolist() == pytest.approx([4 / 6, 5 / 6])
    assert row(result, "network", "apple")[["mae", "accuracy", "n_apples"]].tolist() == [0.5, 1, 2]
    assert row(result, "constant", "apple")[["mae", "accuracy"]].tolist() == [1.5, 0.5]
    assert result.predictions[["apple_id", "predicted_score"]].to_numpy().tolist() == [["1-1", 3], ["1-0", 1]]
    assert result.shares.query("level == 'image'")["share"].tolist() == pytest.approx(
        [2 / 6, 0, 3 / 6, 1 / 6]
    )
    assert result.confusion.query("n_apples > 0")[
        ["browning_score", "predicted_score"]
    ].to_numpy().tolist() == [
        [1, 1],
        [4, 3],
    ]


@pytest.mark.parametrize(("apples", "lowest"), [(15, 0.78), (10, 0.69)])
def test_a_perfect_result_on_few_apples_keeps_its_doubt_however_many_images(apples, lowest):
    scores = np.arange(apples) % 4 + 1
    result = evaluate([exam(scores, scores[:, None].repeat(120, 1))])
    for level in ("image", "apple"):
        assert row(result, "network", level)["accuracy_low"] == pytest.approx(lowest, abs=0.005)
        assert row(result, "network", level)["mae_high"] == pytest.approx(3 * (1 - lowest), abs=0.06)


def test_the_verdict_needs_enough_apples_and_folds_are_pooled():
    folds = [exam([1, 3, 4], [1, 3, 4], fold=name) for name in "123"]
    assert "does not clearly beat a constant" in evaluate(folds[:1]).verdicts["verdict"][0]
    assert (
        "clearly beats a constant score: MAE 0.00 against 1.33 on 9" in evaluate(folds).verdicts["verdict"][0]
    )
    assert "does not beat" in evaluate([exam([2, 2], [4, 4])]).verdicts["verdict"][0]


def test_a_leak_is_refused():
    with pytest.raises(ValueError, match="tested twice"):
        evaluate([exam([1], [1]), exam([1], [1])])
    with pytest.raises(ValueError, match="trained on"):
        evaluate([replace(exam([1], [1]), training=facts([1], "1-"))])


def test_no_examination_gives_empty_tables():
    assert list(evaluate([exam([], [])]).benchmark) == COLUMNS["benchmark"]


def test_each_simple_predictor_finds_its_own_signal_in_the_training_apples_alone():
    def scan(number, score):
        inner = 0.9 - 0.05 * score
        found = Measurements("density", 200, 198, 10, 90, 100, 0, 0.8, None, inner, 0.75, (0.8,) * 10)
        return ScanFacts(str(number), score, storage_days=40 + 20 * score, measurements=found)

    training = [scan(n, score) for n, score in enumerate([1, 1, 2, 3, 3, 3, 4] * 3)]
    tested = [replace(scan(99, score), score=1) for score in (1, 2, 4)] + [ScanFacts("unknown", 1)]
    outputs = simple_outputs(training, tested)
    assert outputs["constant"].tolist() == [3] * 4
    assert as_score(outputs["density"]).tolist() == as_score(outputs["storage_time"]).tolist() == [1, 2, 4, 2]


def test_a_threshold_trades_brown_passed_for_sound_discarded():
    scores, outputs = [1, 1, 2, 4], [0.7, 1.8, 2.2, 5.0]
    table = threshold_table(evaluate([exam(scores, outputs)]).predictions).set_index("threshold")
    shares = table.loc[[1.0, 1.5, 2.0, 4.0], ["brown_passed_share", "sound_discarded_share"]]
    assert shares.to_numpy().tolist() == [[0, 1], [0, 0.5], [0, 0], [0.5, 0]]
    assert suggested_threshold(scores, outputs) == pytest.approx(2, abs=0.06)
    assert suggested_threshold([3, 4], [3, 4]) == 1.5


def test_the_papers_per_apple_figures_are_whole_numbers_of_its_apples():
    rows = paper_benchmark().query("level == 'apple'")
    counts = rows[["mae", "accuracy"]].mul(rows["n_apples"], axis=0)
    assert counts.shape == (4, 2) and np.allclose(counts, counts.round(), atol=0.01)
