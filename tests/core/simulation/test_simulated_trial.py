from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import HEALTHY
from core.simulation.trial import JUICE, PHOTOS, SHEET, plan_trial, write_trial
from core.trial import timing_of


@pytest.fixture(scope="module")
def trial():
    return plan_trial(apples=60, seed=0)


def timed(trial):
    apples = {apple.apple_id: apple for apple in trial.apples}
    for scan in trial.scans:
        yield scan, apples[scan.apple_id], timing_of(apples[scan.apple_id], scan.scan_date, tolerance_days=1)


def test_both_tasks_have_healthy_and_brown_apples_and_there_are_gaps(trial):
    long_stored = [(apple, timing) for _, apple, timing in timed(trial) if timing.storage_days >= 63]
    detection = [apple.browning_score for apple, timing in long_stored if timing.at_cutting]
    prediction = [
        apple.browning_score
        for apple, timing in long_stored
        if timing.stage == "at removal" and (apple.cut_date - apple.storage_end).days == 14
    ]
    for scores in (detection, prediction):
        assert set(scores) == {1, 2, 3, 4}
        assert 8 <= scores.count(1) <= len(scores) - 12
    assert 45 < sum(timing.stage == "before storage" for _, _, timing in timed(trial)) < 60


def test_fruit_start_healthy_then_only_shrink_and_brown(trial):
    assert all(scan.scene.browning == HEALTHY for scan in trial.scans if scan.label == "before storage")
    for first, later in zip(trial.scans, trial.scans[1:], strict=False):
        if first.apple_id == later.apple_id:
            assert later.scene.fruit_ml < first.scene.fruit_ml
            assert later.scene.browning.lesion_ml >= first.scene.browning.lesion_ml
            assert later.scene.pose.turn_deg != first.scene.pose.turn_deg


def test_fruit_differ_by_more_than_early_browning_changes_them(trial):
    def mean_density(scene):
        volume = replace(scene, holder=None).render(3)
        return volume.stored.sum() * volume.voxel_ml / scene.fruit_ml

    scenes = [scan.scene for scan, _, timing in timed(trial) if timing.stage == "at removal"]
    healthy = np.array([mean_density(replace(scene, browning=HEALTHY)) for scene in scenes])
    loss = healthy - [mean_density(scene) for scene in scenes]
    assert 0 < loss.max() < healthy.std()


def test_the_files_are_ordinary_ones_marked_as_simulated(tmp_path):
    trial = write_trial(tmp_path, apples=2, seed=1, voxel_mm=3)
    for scan in trial.scans:
        read = read_projection_scan(scan.path(tmp_path))
        assert (read.scan_date, read.simulated) == (scan.scan_date, True)
        assert read.geometry.voxel_mm == pytest.approx(3)
    assert read_projection_scan(tmp_path / JUICE).simulated
    sheet = pd.read_csv(tmp_path / SHEET, dtype={"apple_id": str})
    assert list(sheet.apple_id) == ["001", "002"]
    assert list(sheet.browning_score) == [apple.browning_score for apple in trial.apples]
    with Image.open(tmp_path / PHOTOS / "002.png") as photograph:
        assert photograph.mode == "RGB"


def test_ready_volumes_hold_the_density_and_repeat_with_the_seed(tmp_path):
    for name in ("a", "b"):
        scan = write_trial(tmp_path / name, apples=1, seed=2, voxel_mm=3, volumes=True).scans[0]
    first, again = (scan.path(tmp_path / name, volumes=True) for name in ("a", "b"))
    assert first.read_bytes() == again.read_bytes()
    noise = nibabel.load(first).get_fdata().T - scan.scene.render(3).stored
    assert noise.std() == pytest.approx(0.02, rel=0.05)


def test_a_real_sheet_is_never_overwritten(tmp_path):
    (tmp_path / SHEET).write_text("apple_id\n1\n")
    with pytest.raises(InputError, match="already holds apples"):
        write_trial(tmp_path, apples=1, seed=0, voxel_mm=3)
    assert (tmp_path / SHEET).read_text() == "apple_id\n1\n"
