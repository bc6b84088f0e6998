"""Training, benchmarking and explaining, through the command line."""

from collections import Counter

import numpy as np
import pytest
import tifffile

from core.errors import InputError
from db.settings import save_settings
from jobs.stages import train


def sides(cli):
    return {(row["fold"], row["apple_id"]): row["side"] for row in cli.table("splits")}


def test_the_benchmark_is_the_arithmetic_of_its_held_out_predictions(finished):
    split, predictions = sides(finished), finished.table("predictions")
    assert {split[row["fold"], row["apple_id"]] for row in predictions} == {"test"}
    rows = finished.table("benchmark")
    assert len(rows) == 2 * 2 * 2 * 5 * 2
    for row in (row for row in rows if (row["predictor"], row["level"]) == ("network", "apple")):
        cell = [
            p
            for p in predictions
            if all(p[name] == row[name] for name in ("modality", "trained_on", "tested_on"))
        ]
        errors = [abs(int(p["browning_score"]) - int(p["predicted_score"])) for p in cell]
        assert (int(row["n_apples"]), float(row["mae"])) == pytest.approx((len(cell), np.mean(errors)))
    assert {row["images"] for row in rows} == {"density", "measured"}


def test_a_corrected_score_makes_networks_stale_but_not_scans_or_the_split(finished):
    split = sides(finished)
    apple_id = next(apple for (_, apple), side in split.items() if side == "training")
    score = finished.plan().snapshot.apples[apple_id].browning_score
    finished.typing.set_score(apple_id, 5 - score)
    planned = Counter(line.split()[0] for line in finished("run", "--dry-run").out.splitlines())
    assert planned["train"] and set(planned) == {"train", "benchmark", "explain"}
    assert finished.table("benchmark") == [] and sides(finished) == split
    assert "stale" in finished.refusal("report", finished.folder / "report.html")
    assert "out of date" in finished.refusal("explain", apple_id)
    finished.typing.set_score(apple_id, score)
    assert finished("run", "--dry-run").out == "Nothing to do.\n"


def test_automatic_tasks_leave_a_holdout_alone_and_stand_in_for_one_that_no_apple_fits(finished, tmp_path):
    split, study = sides(finished), finished.library
    study.configure("learning", every_moment=True)
    assert sides(finished) == split
    study.configure("learning.tasks", detection={"min_storage_days": 999})
    study.configure("learning.tasks", prediction={"min_storage_days": 999})
    assert study.heatmaps.networks[0] == "ct-at-cutting" and "radiograph-at-cutting" in study.networks.states
    assert "stored for less than 999" in finished.refusal("grade", tmp_path, "--model", "ct-detection")


def test_no_network_warms_up_on_an_apple_that_is_held_out(finished):
    planned = {name: step.job.work for name, step in finished.plan().steps(train.STAGE).items()}
    warmed, split = {scan.apple_id for scan in planned["ct-prediction"].at_cutting}, sides(finished)
    assert {split["1", apple] for apple in warmed} == {"training"}
    assert not planned["ct-detection"].at_cutting


def test_a_test_apples_score_does_not_reach_the_networks(finished):
    apple_id = next(apple for (_, apple), side in sides(finished).items() if side == "test")
    finished.typing.set_score(apple_id, 5 - finished.plan().snapshot.apples[apple_id].browning_score)
    assert finished("run", "--dry-run").out.split() == ["benchmark", "comparison", "to", "do"]


def test_k_fold_scores_every_apple_once_and_tasks_that_can_run_do(finished):
    file = finished.study.settings_file
    save_settings(file, "split", {"kind": "k-fold", "folds": 3})
    save_settings(file, "learning", {"modalities": ["ct"]})
    save_settings(
        file, "learning.tasks", {"late": {"moment": "shelf life", "day": 90}, "any": {"moment": "pooled"}}
    )
    assert "No scored apple has a scan in shelf life around day 90" in finished("run", "benchmark").err
    predictions = finished.table("predictions")
    detected = [
        row["apple_id"] for row in predictions if row["trained_on"] == row["tested_on"] == "detection"
    ]
    networks = [row for row in finished.table("networks") if row["task"] == "detection"]
    assert (
        len(set(detected))
        == len(detected)
        == sum(int(networks[0][f"n_{side}"]) for side in ("training", "validation", "test"))
    )
    assert {row["tested_on"] for row in predictions if row["trained_on"] == "any"} == {
        "detection",
        "prediction",
    }

    study = finished.library
    first, *_, last = study.heatmaps.apples("ct-detection")[:6]
    assert study.explain(first).held_out
    assert [job.state for job in finished.jobs() if "fold" in job.title and job.stage == "explain"] == [
        "done"
    ]
    study.run("explain", detach=True)
    assert study.explain(last).held_out
    assert set(study.table("heatmaps").apple_id) == {first, last}


def test_by_default_every_apple_is_tested_once_at_every_moment_with_scans(finished):
    study = finished.library
    study.configure("split", kind="k-fold", folds=3)
    study.configure("learning", every_moment=None, modalities=["ct"])
    study.run("benchmark")
    tested = study.table("predictions").query("trained_on == tested_on").groupby("tested_on").apple_id
    assert tested.apply(sorted).to_dict() == {
        each.task.name: sorted(each.scans) for each in study.networks.tasks
    }
    early = study.benchmarks.by_stage()
    assert list(early.data.tested_on.unique()[[0, -1]]) == ["before-storage", "detection"]
    assert early.caption.endswith(study.benchmarks.how_early()) and "before storage (" in early.caption
    assert set(study.benchmarks.matrix().data.tested_on) <= {"detection", "prediction"}
    assert study.figure("learning_curve").data


def test_a_new_study_cross_validates_and_one_that_was_split_keeps_its_split(cli, finished):
    assert cli.library.settings.split.kind == "k-fold"
    split = sides(finished)
    finished.library.configure("split", kind=None)
    assert sides(finished) == split and finished.table("benchmark")


def test_a_task_is_replaced_only_on_request(finished):
    study = finished.library
    study.add_task("early", moment="before storage")
    for name in ("early", "detection"):
        with pytest.raises(InputError, match=f"already a task called {name}"):
            study.add_task(name, moment="in storage")
    with pytest.raises(InputError, match="Choose from browning_score"):
        study.add_task("hollow", moment="at cutting", outcome="cavities")
    assert study.settings.learning.tasks["early"].moment == "before storage"
    study.add_task("early", moment="in storage", replace=True)
    assert study.settings.learning.tasks["early"].moment == "in storage"


def test_missing_weights_fail_the_training_with_the_options(finished):
    save_settings(finished.study.settings_file, "learning.recipe", {"weights": "/no/such/file.safetensors"})
    assert '"imagenet"' in finished.refusal("run", "train")
    assert {row["state"] for row in finished.table("networks")} == {"failed"}


def test_heatmaps_are_of_held_out_apples_and_complete(finished):
    rows, split = finished.table("heatmaps"), sides(finished)
    assert {split["1", row["apple_id"]] for row in rows} == {"test"}
    assert {row["baseline"] for row in rows} == {"longitudinal", "black", "zero"}
    for row in (row for row in rows if row["converged"] == "True"):
        change = float(row["input_score"]) - float(row["baseline_score"])
        assert float(row["attribution_sum"]) == pytest.approx(change, rel=0.02, abs=0.01)
    assert (
        sum(row["converged"] == "True" for row in rows if row["baseline"] == "longitudinal")
        >= 0.9 * len(rows) / 3
    )
    assert {(row["modality"], row["task"]) for row in finished.table("baselines")} == {
        (modality, task) for modality in ("ct", "radiograph") for task in ("detection", "prediction")
    }


def test_any_apple_is_explained_on_request_and_no_baseline_is_substituted(finished, tmp_path):
    plan, split, baselines = finished.plan(), sides(finished), finished.table("baselines")
    apple_id, scans = next(
        (apple, scans)
        for apple, scans in plan.snapshot.series.items()
        if split.get(("1", apple)) == "training"
        and len(scans) > 2
        and plan.snapshot.timing(scans[-1]).at_cutting
        and plan.snapshot.timing(scans[0]).stage == "before storage"
    )
    said = finished(
        "explain", apple_id, "--baseline", scans[1].scan_date, "--image", 2, "--out", tmp_path / "maps.tif"
    )
    assert f"against {scans[1].scan_date}" in said.out
    assert tifffile.imread(tmp_path / "maps.tif").shape[1:] == (32, 32)
    assert finished.table("baselines") == baselines
    finished("scans", "remove", apple_id, scans[0].scan_date)
    finished("run", "train")
    assert "no earlier scan from before storage" in finished.refusal("explain", apple_id)


def test_a_fold_that_cannot_be_trained_does_not_shrink_the_benchmark_silently(finished):
    apples = list(finished.plan().snapshot.apples)
    finished.sheet(
        "apple_id,block\n" + "".join(f"{apple},{'ab'[number < 3]}\n" for number, apple in enumerate(apples))
    )
    save_settings(finished.study.settings_file, "learning", {"modalities": ["ct"]})
    save_settings(finished.study.settings_file, "split", {"kind": "leave out", "column": "block"})
    assert "One of its folds has no network" in finished("run", "benchmark").err
    assert finished.table("benchmark") == []


def test_a_mistyped_image_leaves_no_failure_behind(finished):
    assert "Choose from 0 to" in finished.refusal(
        "explain", finished.table("heatmaps")[0]["apple_id"], "--image", 99
    )
    assert finished("run", "--dry-run").out == "Nothing to do.\n"
