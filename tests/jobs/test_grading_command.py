"""Grading new fruit and exporting models, through the command line. The networks are too tiny to be good."""

import csv
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from core.formats.model_file import ensemble_bytes, read_ensemble, read_ensemble_card
from core.learning.ensemble import HeldOut
from jobs.stages import train


@pytest.fixture(scope="module")
def folded_original(finished_original, tmp_path_factory):
    study = finished_original.copied_to(tmp_path_factory.mktemp("folded") / "study")
    study.library.configure("learning", modalities=["ct"])
    study.library.configure("split", kind="k-fold", folds=2)
    study("run", "benchmark")
    return study


@pytest.fixture
def folded(folded_original, tmp_path):
    """The small demo, cross-validated in two folds."""
    return folded_original.copied_to(tmp_path / "folded")


def graded(said):
    return list(csv.DictReader(io.StringIO(said.out)))


def held_out(study, task):
    cell = "modality == 'ct' and trained_on == tested_on == @task"
    return study.library.table("predictions").query(cell, local_dict={"task": task})


def scan_of(study, apple, stage):
    snapshot = study.plan().snapshot
    return next(scan.path for scan in snapshot.series[apple][::-1] if snapshot.timing(scan).stage == stage)


def test_a_fold_gives_the_benchmarks_own_output_and_the_ensemble_their_mean(folded, tmp_path):
    tested = held_out(folded, "detection")
    row, file = tested.iloc[0], tmp_path / "model.safetensors"
    scan = scan_of(folded, row.apple_id, "shelf life")
    folds = {
        fold: float(graded(folded("grade", scan, "--model", f"ct-detection-fold-{fold}"))[0]["output"])
        for fold in tested.fold.unique()
    }
    assert folds[row.fold] == pytest.approx(row.output, abs=0.01)
    (grade,) = graded(folded("grade", scan))
    outputs = list(folds.values())
    assert (float(grade["output"]), float(grade["fold_spread"])) == pytest.approx(
        (np.mean(outputs), np.std(outputs, ddof=1)), abs=0.002
    )
    folded("export", "model", "ct-detection", file)
    assert graded(folded("grade", scan, "--model", file))[0]["output"] == grade["output"]
    kept = read_ensemble_card(file).held_out
    np.testing.assert_allclose(
        sorted(zip(kept.scores, kept.outputs, strict=True)),
        sorted(zip(tested.browning_score, tested.output, strict=True)),
        atol=1e-5,
    )


def test_each_scan_goes_to_the_model_for_its_stage(finished, tmp_path):
    apple = next(
        iter(set(held_out(finished, "prediction").apple_id) & set(held_out(finished, "detection").apple_id))
    )
    for stage in ("at removal", "shelf life"):
        scan = scan_of(finished, apple, stage)
        shutil.copytree(scan, tmp_path / "lot" / "/".join(scan.split("/")[-2:]))
    rows = graded(finished("grade", tmp_path / "lot"))
    assert [row["model"] for row in rows] == ["ct-prediction", "ct-detection"]
    assert graded(finished("grade", scan, "--stage", "at removal"))[0]["model"] == "ct-prediction"
    (wrong,) = graded(finished("grade", scan, "--stage", "at removal", "--model", "ct-detection"))
    assert wrong["warning"].startswith("Do not rely") and not wrong["verdict"]
    assert "no outcome" in finished.refusal("grade", scan, "--outcome", "scald")


def test_a_model_files_threshold_follows_the_cost_ratio(finished, cli, tmp_path):
    file, scan = tmp_path / "model.safetensors", finished.plan().snapshot.scans[-1].path
    finished.library.configure("grading", cost_ratio=0.5)
    finished("export", "model", "ct-detection", file)
    (grade,), ensemble = graded(cli("grade", scan, "--model", file)), read_ensemble(file)
    # One brown fruit lies under one sound one, so that the line depends on which mistake costs more.
    outputs = (1.0,) * 7 + (2.5, 2.0) + (3.0,) * 7
    card = replace(ensemble.card, held_out=HeldOut((1,) * 8 + (3,) * 8, outputs, outputs))
    file.write_bytes(ensemble_bytes(replace(ensemble, card=card)))
    for flags, line, passed, lost in (((), 2.75, 1 / 8, 0), (("--cost-ratio", 3), 1.5, 0, 1 / 8)):
        said = cli("grade", scan, "--model", file, *flags)
        found = [float(graded(said)[0][name]) for name in ("threshold", "brown_passed", "sound_lost")]
        assert found == pytest.approx([line, passed, lost], abs=0.011) and "8 brown and 8 sound" in said.err
    assert graded(said)[0]["output"] == grade["output"]


def test_every_file_gets_a_row_and_temperatures_are_never_radiographs(finished, cli, tmp_path):
    scan, line = finished.plan().snapshot.scans[-1], tmp_path / "line"
    line.mkdir()
    for number in range(1, 4):
        shutil.copy(f"{scan.path}/scan_{number:06}.tif", line / f"{number}.tif")
    (line / "0.tif").write_bytes(b"II*\0")
    (line / "notes.txt").write_text("second shift")
    said = finished.attempt("grade", line)
    assert said.code == 1 and "0.tif" in said.err
    assert [row["model"] for row in graded(said)] == ["", *["radiograph-detection"] * 3, ""]
    assert "is a ct model" in finished.refusal("grade", line / "1.tif", "--model", "ct-detection")
    assert "no up-to-date" in cli.refusal("grade", line)

    cold = np.where(np.hypot(*np.indices((120, 160)) - 60) < 40, 4.1, 19.7).astype(np.float32)
    tifffile.imwrite(tmp_path / "cold.tif", cold)
    for flags in (("--model", "radiograph-detection"), ("--kind", "radiographs")):
        assert "thermal" in finished.refusal("grade", tmp_path / "cold.tif", *flags)


def test_an_ensemble_that_lacks_a_fold_is_not_used(folded, tmp_path):
    plan = folded.plan()
    shutil.rmtree(plan.folder(plan.result(train.STAGE, "ct-detection-fold-2")))
    scan = scan_of(folded, plan.snapshot.scans[-1].apple_id, "shelf life")
    assert "fold-2" in folded.refusal("export", "model", "ct-detection", tmp_path / "model.safetensors")
    said = folded.attempt("grade", scan)
    assert "ct-detection is not used" in said.err and "ct-detection," not in said.out
    assert "not benchmarked" in graded(folded("grade", scan, "--model", "ct-detection-fold-1"))[0]["warning"]


def test_a_stale_ensemble_can_still_be_exported(folded, tmp_path):
    folded("export", "model", "ct-detection", tmp_path / "current.safetensors")
    folded("calibrate", "--preset", "none")
    folded("clean")
    assert "is stale" in folded("export", "model", "ct-detection", tmp_path / "stale.safetensors").err
    assert (tmp_path / "stale.safetensors").read_bytes() == (tmp_path / "current.safetensors").read_bytes()
