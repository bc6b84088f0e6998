import os
import shutil

import pytest

from tests.raw_scans import small_scan, stalled
from tests.studies import Cli, wait_for

TYPED = ("apples", "scans", "changes")


def flip_a_byte(file):
    contents = bytearray(file.read_bytes())
    contents[len(contents) // 2] ^= 0xFF
    file.write_bytes(contents)


def test_check_finds_what_is_corrupt_or_missing_and_run_restores_it(measured):
    before = measured.table("measurements")
    assert "whole and current" in measured("check").out
    volume = next(measured.study.results.glob("reconstruct-*/volume.npy"))
    times = volume.stat()
    flip_a_byte(volume)
    os.utime(volume, ns=(times.st_atime_ns, times.st_mtime_ns))
    gone = next(measured.study.results.glob("measure-*"))
    shutil.rmtree(gone)
    said = measured.attempt("check")
    assert said.code == 1 and f"{volume} is corrupt" in said.out and f"{gone} is missing" in said.out
    assert "queued" in [job.state for job in measured.jobs()]
    measured("run", "measure")
    assert measured.table("measurements") == before
    assert "whole and current" in measured("check").out


def test_a_job_that_meets_a_corrupt_input_has_it_computed_again(measured):
    before = measured.table("measurements")
    for folder in measured.study.results.glob("measure-*"):
        shutil.rmtree(folder)
    flip_a_byte(next(measured.study.results.glob("reconstruct-*/volume.npy")))
    measured("run", "measure")
    assert measured.table("measurements") == before


def test_a_truncated_volume_is_never_exported(measured, tmp_path):
    for volume in measured.study.results.glob("reconstruct-*/volume.npy"):
        volume.write_bytes(volume.read_bytes()[:999])
    scan = measured.plan().snapshot.scans[0]
    assert "pomescope check" in measured.refusal(
        "export", "volume", scan.apple_id, scan.scan_date, tmp_path / "v.nii"
    )


@pytest.mark.parametrize("name", ["backup", "backup.zip"])
def test_a_backup_restores_all_that_was_typed(measured, tmp_path, name):
    measured.typing.set_score("001", 2, rater="a second rater")
    before = {table: measured.table(table) for table in (*TYPED, "measurements")}
    photos = {file.name: file.read_bytes() for file in measured.study.photos.iterdir()}
    measured("backup", tmp_path / name)
    assert "replaces nothing" in measured.refusal("backup", tmp_path / name)
    results = shutil.move(measured.study.results, tmp_path / "results")
    shutil.rmtree(measured.folder)
    if name.endswith(".zip"):
        shutil.unpack_archive(tmp_path / name, tmp_path / "backup")
    restored = Cli(tmp_path / "backup")
    assert restored.table("apples") == before["apples"]
    shutil.copytree(results, restored.study.results, dirs_exist_ok=True)
    assert {table: restored.table(table) for table in before} == before
    assert {file.name: file.read_bytes() for file in restored.study.photos.iterdir()} == photos


def test_a_backup_during_a_run_runs_to_the_same_result(cli, tmp_path, spawn):
    scan = small_scan(tmp_path / "raw")
    cli("import", "scans", scan, "--apple", "a")
    with stalled(scan):
        run = spawn(cli, "run", "measure")
        wait_for(lambda: [job.state for job in cli.jobs()] == ["running"])
        cli("backup", tmp_path / "backup")
        run.terminate()
        run.wait()
    restored = Cli(tmp_path / "backup")
    assert restored.jobs() == []
    for study in (cli, restored):
        study("run", "measure")
    assert restored.table("measurements") == cli.table("measurements") != []


def test_relink_follows_moved_raw_data_even_for_queued_jobs(cli, tmp_path):
    for seed in (1, 2):
        cli("import", "scans", small_scan(tmp_path / "old" / str(seed), seed=seed), "--apple", seed)
        cli("run", "reconstruct", *["--detach"] * (seed == 2))
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert "is not there" in cli.attempt("check").out
    assert "is not there" in cli.refusal("relink", tmp_path / "old", tmp_path / "wrong")
    cli("relink", tmp_path / "old", tmp_path / "new")
    cli("run", "reconstruct")
    assert [(job.state, job.attempts) for job in cli.jobs()] == [("done", 1)] * 2


def test_raw_data_inside_a_study_moves_with_it(cli, tmp_path):
    cli("import", "scans", small_scan(cli.folder / "raw"), "--apple", "a")
    Cli(shutil.move(cli.folder, tmp_path / "moved"))("run", "reconstruct")


def test_clean_deletes_only_what_is_superseded(cli, tmp_path):
    cli("import", "scans", small_scan(tmp_path / "raw"), "--apple", "a")
    cli("run", "measure")
    cli("calibrate", "--preset", "paper")
    assert "Deleted 0 results" in cli("clean").out
    cli("run", "measure")
    current = cli.table("measurements")
    assert "Would delete 4 results" in cli("clean", "--dry-run").out
    assert len(list(cli.study.results.iterdir())) == 8
    cli("clean")
    assert len(list(cli.study.results.iterdir())) == len(cli.jobs()) == 4
    assert cli.table("measurements") == current and cli("run", "--dry-run").out == "Nothing to do.\n"
