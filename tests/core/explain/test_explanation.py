import json
import subprocess
import sys
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from core.errors import InputError
from core.explain.earlier_days import Occasion, earlier_days
from core.explain.explanation import deciding_image, explain
from core.explain.result import BASELINES, read_explanation, tolerance, write_explanation
from core.explain.sample import sample_of
from core.explain.shares import blind_share
from core.explain.tables import BASELINE_COLUMNS, HEATMAP_COLUMNS, baseline_rows, heatmap_rows
from core.outcomes import Outcome
from tests.core.explain.planted import earlier_scan, explained, later_scan, untrained_model

DAYS = [date(2023, month, 1) for month in range(1, 5)]
STAGES = ["before storage", "in storage", "at removal", "shelf life"]


@pytest.mark.parametrize("modality", ["ct", "radiograph"])
def test_the_graded_image_that_decides_the_score_is_explained(modality):
    found = explained(modality)
    np.testing.assert_array_equal(found.image, later_scan(modality).prepared.images[found.image_index])
    output = found.image_scores[found.image_index]
    assert output in sorted(found.image_scores)[2:4]
    assert [heatmap.input_score for heatmap in found.heatmaps.values()] == pytest.approx(
        [output] * 3, abs=1e-4
    )
    assert found.held_out
    for row in map(vars, heatmap_rows(found)):
        assert list(row) == list(HEATMAP_COLUMNS)
        assert json.loads(json.dumps(row)) == row
        assert sum(
            row[f"share_{part}"] for part in ("core", "inner", "outer", "background")
        ) == pytest.approx(1)


def test_constant_baselines_are_zero_before_and_after_normalising():
    found = explained()
    outside = found.image == 0
    assert not found.heatmaps["black"].values[outside].any()
    assert found.heatmaps["zero"].values[outside].any()
    assert found.blind_shares["zero"] > 0.3 > found.blind_shares["longitudinal"]  # lesions are about 0.4


def test_black_is_blind_to_a_cavity():
    earlier, image, changed = (
        np.full(10, 0.8),
        np.r_[0.02, 0.02, 0.02, 0.5, np.full(6, 0.8)],
        np.arange(10) < 4,
    )
    shares = [
        blind_share(image, base, earlier_image=earlier, changed=changed) for base in (0 * image, earlier)
    ]
    assert shares == [0.75, 0]
    assert blind_share(image, earlier, earlier_image=earlier, changed=image > 1) is None


def test_the_chain_sums_to_the_whole_and_finds_the_weeks_of_browning():
    found = explained()
    whole, links = found.heatmaps["longitudinal"], [link.heatmap for link in found.chain]
    assert [(link.end - link.start).days for link in found.chain] == [21, 63, 14]
    assert sum(link.score_change for link in links) == pytest.approx(whole.score_change, abs=1e-4)
    assert abs(sum(link.attribution_sum for link in links) - whole.score_change) < tolerance(
        whole.score_change
    )
    before, during, after = (np.abs(link.values).sum() for link in links)
    assert during > 2 * max(before, after)


def test_any_image_of_any_apple_can_be_explained_with_averaging():
    model, later = untrained_model("radiograph"), later_scan("radiograph")
    found = explain(model, "2", later, [earlier_scan()], calibration=None, image_index=0, averaged=True)
    heatmap = found.heatmaps["longitudinal"]
    assert (found.image_label, found.held_out, heatmap.converged) == ("view at 0.0°", False, True)
    assert heatmap.input_score != pytest.approx(found.image_scores[0], abs=1e-5)
    assert [link.heatmap for link in found.chain] == [heatmap]


def test_the_file_holds_everything_and_is_read_without_torch(tmp_path):
    found, path = explained(), tmp_path / "explanation.npz"
    write_explanation(found, path)
    again = read_explanation(path)
    assert (heatmap_rows(again), again.deletion) == (heatmap_rows(found), found.deletion)
    np.testing.assert_array_equal(again.chain[1].heatmap.values, found.chain[1].heatmap.values)
    code = (
        "import sys, core.explain.result as r, core.explain.earlier_days;"
        "import core.figures.heatmaps, core.formats.pictures.heatmap_tiff;"
        "r.read_explanation(sys.argv[1]); print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("modality", "weeks", "index", "reason"),
    [
        ("ct", [], None, "at least one scan earlier"),
        ("ct", [14], None, "at least one scan earlier"),
        ("ct", [3, 0], None, "date order"),
        ("ct", [0], 6, "no image 6"),
        ("radiograph", [0], None, "another modality or recipe"),
    ],
)
def test_what_cannot_be_explained_is_refused(modality, weeks, index, reason):
    earlier = [earlier_scan(1, week) for week in weeks]
    with pytest.raises(InputError, match=f"Apple 7.*{reason}"):
        explain(
            untrained_model(modality), "7", later_scan("ct"), earlier, calibration=None, image_index=index
        )


def occasions(*, flagged=None):
    return [Occasion(day, stage, day == flagged) for day, stage in zip(DAYS, STAGES, strict=True)]


def test_the_chain_starts_at_the_baseline_and_passes_over_flagged_scans():
    assert earlier_days("7", occasions()[::-1], DAYS[3]) == DAYS[:3]
    assert earlier_days("7", occasions(flagged=DAYS[1]), DAYS[3]) == [DAYS[0], DAYS[2]]
    assert earlier_days("7", occasions(flagged=DAYS[0]), DAYS[2], baseline_day=DAYS[1]) == [DAYS[1]]
    assert earlier_days("7", [replace(scan, stage=None) for scan in occasions()], DAYS[1]) == [DAYS[0]]


@pytest.mark.parametrize(
    ("scans", "baseline_day", "reason"),
    [
        (occasions()[3:], None, "no scan earlier than 2023-04-01"),
        (occasions()[1:], None, "no earlier scan from before storage"),
        (occasions(), DAYS[3], "no earlier scan of 2023-04-01"),
        (occasions(flagged=DAYS[0]), None, "before storage is flagged"),
        (occasions(flagged=DAYS[1]), DAYS[1], "2023-02-01 is flagged"),
        (occasions(flagged=DAYS[3]), None, "2023-04-01 is flagged"),
    ],
)
def test_another_baseline_is_never_substituted(scans, baseline_day, reason):
    with pytest.raises(InputError, match=reason):
        earlier_days("7", scans, DAYS[3], baseline_day=baseline_day)


def test_rounding_does_not_choose_between_the_two_middle_images():
    for seed in range(20):
        outputs = np.random.default_rng(seed).uniform(1, 4, 24).astype(np.float32)
        assert np.sum(outputs < outputs[deciding_image(outputs)]) == 12


def test_a_percentage_is_judged_on_its_own_scale():
    percent = Outcome("scald", 0, 100, 10)
    heatmaps = [
        SimpleNamespace(
            apple_id=apple, modality="ct", task="t", baseline="longitudinal", baseline_score=output
        )
        for apple, output in {"a": -5.0, "b": 12.0}.items()
    ]
    assert [(row["group"], row["note"]) for row in baseline_rows(heatmaps, {"a": 0, "b": 40}, percent)] == [
        ("sound", "just outside 0-100"),
        ("disordered", "already scores as disordered"),
    ]
    assert tolerance(0, percent.span) / percent.span == pytest.approx(tolerance(0) / 3)


def test_the_default_apples_are_half_sound_and_start_with_the_worst():
    scores = {str(number): score for number, score in enumerate([1] * 20 + [2, 2, 3, 3, 4, 4])}
    assert [scores[apple] for apple in sample_of(scores, Outcome(), most=6)] == [4, 3, 2, 1, 1, 1]
    assert len(set(sample_of(scores, Outcome(disordered_from=4), most=7))) == 7
    assert sample_of(scores, Outcome(), most=0) == []


def test_the_baseline_table_counts_fruit_and_calls_out_what_is_no_score():
    outputs = [("a", 0.8), ("a", 1.0), ("b", 1.3), ("c", 2.0), ("d", 0.999)]
    heatmaps = [
        SimpleNamespace(apple_id=apple, modality="ct", task="detection", baseline=name, baseline_score=score)
        for apple, output in outputs
        for name, score in zip(BASELINES[::-1], (-13.64, 4.2, output), strict=True)
    ]
    rows = baseline_rows(heatmaps, {"a": 1, "b": 1, "c": 3})
    assert list(rows[0]) == list(BASELINE_COLUMNS)
    assert [tuple(row.values())[2:] for row in rows] == [
        ("longitudinal", "healthy", pytest.approx(1.1), pytest.approx(0.08**0.5), 2, 1, "1 of 2 outside 1-4"),
        ("longitudinal", "brown", 2.0, None, 1, 0, "already scores as brown"),
        ("longitudinal", "unscored", 0.999, None, 1, 0, ""),
        ("black", "all", 4.2, 0, 4, 4, "just outside 1-4"),
        ("zero", "all", -13.64, 0, 4, 4, "far outside 1-4"),
    ]
