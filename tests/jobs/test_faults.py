import os
import shutil
import subprocess

import pytest

from benchmarks.kills import ordeal
from tests.raw_scans import small_scan
from tests.studies import new_study


def test_random_kills_lose_nothing(tmp_path):
    found = ordeal(tmp_path, kills=6, seed=3)
    assert found.faults == [] and set(found.kills) == {"importer", "dispatcher", "worker"}


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=80m", "tmpfs", tmp_path / "disk"]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


@pytest.mark.parametrize("free_mb", [20, 0])
def test_a_full_disk_stops_the_work_cleanly_and_loses_nothing(small_disk, cli, tmp_path, free_mb):
    cramped, scan = new_study(small_disk / "study"), small_scan(tmp_path / "raw")
    for study in (cli, cramped):
        study("import", "scans", scan, "--apple", "a")
    cramped.typing.set_score("a", 3)
    with (small_disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free - free_mb * 2**20)
    complaint = cramped.refusal("run", "measure")
    assert "disk" in complaint and "Traceback" not in complaint
    assert list(cramped.study.results.iterdir()) == []
    (small_disk / "filler").unlink()
    for study in (cli, cramped):
        study("run", "measure")
    assert cramped.table("measurements") == cli.table("measurements")
    assert cramped.table("apples")[0]["browning_score"] == "3"


def test_clean_makes_room_on_a_full_disk(small_disk, tmp_path):
    cramped = new_study(small_disk / "study")
    cramped("import", "scans", small_scan(tmp_path / "raw"), "--apple", "a")
    cramped("run", "reconstruct")
    cramped("calibrate", "--preset", "paper")
    cramped("run", "reconstruct")
    with (small_disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free)
    assert "Deleted 1 results" in cramped("clean").out
    assert shutil.disk_usage(small_disk).free > 0
    assert cramped("run", "reconstruct", "--dry-run").out == "Nothing to do.\n"
