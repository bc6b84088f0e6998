"""An open study answers from what is stored now."""

import os
import time

import pomescope
from db.study import open_study


def test_two_changes_within_one_step_of_a_coarse_clock_are_both_seen(tmp_path, monkeypatch):
    study = pomescope.create(tmp_path / "study")
    store, second = open_study(study.folder), int(time.time())
    monkeypatch.setattr(time, "time_ns", lambda: (second + 1) * 10**9)
    for days in (4, 5):
        study.configure("trial", tolerance_days=days)
        for path in (store.database, store.settings_file, store.results):
            os.utime(path, (second, second))
        assert study.settings.trial.tolerance_days == days
