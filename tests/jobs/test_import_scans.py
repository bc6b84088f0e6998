import shutil
from datetime import date

import pytest

from tests.raw_scans import small_scan


@pytest.fixture
def tree(tmp_path):
    for day, label in ((date(2022, 11, 2), "day 1"), (date(2023, 1, 30), "CA storage 10 weeks")):
        for number in (1, 12):
            small_scan(tmp_path / "raw" / f"{day} {label}" / str(number), seed=number, day=day)
    return tmp_path / "raw"


SHEET = "apple_id,storage_start,storage_end,cut_date\nB1,2022-11-02,2023-01-30,\nB12,2022-11-02,2023-01-23,\n"


@pytest.mark.parametrize("sheet_first", [True, False])
def test_folders_find_the_sheets_apples_in_either_order(cli, tree, sheet_first):
    steps = [lambda: cli.sheet(SHEET), lambda: cli("import", "scans", tree)]
    for step in steps if sheet_first else reversed(steps):
        assert step().code == 0
    assert [row["apple_id"] for row in cli.table("apples")] == ["B1", "B12"]
    assert [
        (row["apple_id"], row["stage"], row["storage_days"], row["shelf_days"]) for row in cli.table("scans")
    ] == [
        ("B1", "before storage", "0", "0"),
        ("B1", "at removal", "89", "0"),
        ("B12", "before storage", "0", "0"),
        ("B12", "shelf life", "82", "7"),
    ]
    assert "0 added, 0 updated, 4 unchanged" in cli("import", "scans", tree).out


def test_a_dry_run_and_a_repeat_change_nothing(cli, tree):
    assert "4 added" in cli("import", "scans", tree, "--dry-run").out
    assert cli.table("scans") == cli.table("apples") == []
    cli("import", "scans", tree)
    before = cli.study.database.read_bytes()
    cli("import", "scans", tree)
    assert cli.study.database.read_bytes() == before


def test_all_problems_are_listed_and_nothing_is_written(cli, tree):
    cli.sheet("apple_id,cut_date\n1,2023-01-10\n")
    (tree / "2022-11-02 day 1" / "12" / "io000000.tif").unlink()
    complaint = cli.refusal("import", "scans", tree)
    assert "flat" in complaint and "after it was cut on 2023-01-10" in complaint
    assert cli.table("scans") == [] and len(cli.table("apples")) == 1
    assert "2 added" in cli("import", "scans", tree, "--skip-bad").out


def test_the_flag_beats_the_name_and_the_name_beats_the_files(cli, tmp_path):
    scan = small_scan(tmp_path / "2023-02-01" / "007", day=date(2023, 1, 30))
    assert "disagree" in cli("import", "scans", scan).err
    assert [(row["apple_id"], row["scan_date"]) for row in cli.table("scans")] == [("007", "2023-02-01")]
    cli("import", "scans", scan, "--apple", "7", "--date", "2023-02-05")
    assert [(row["apple_id"], row["scan_date"]) for row in cli.table("scans")] == [("7", "2023-02-05")]
    cli("import", "scans", shutil.copytree(scan, tmp_path / "copy"), "--apple", "8")
    assert "also filed as another scan" in cli("status").out


def test_one_flag_cannot_file_a_tree_under_one_apple(cli, tree):
    assert "Leave out --apple" in cli.refusal("import", "scans", tree, "--apple", "x")
    assert "Leave out --date" in cli.refusal("import", "scans", tree, "--date", "2023-01-01")


def test_the_later_scan_of_a_day_counts_unless_another_is_chosen(cli, tmp_path):
    for seed in (1, 2):
        cli("import", "scans", small_scan(tmp_path / f"try{seed}", seed=seed), "--apple", "a")
    assert [row["in_use"] for row in cli.table("scans")] == ["False", "True"]
    cli("scans", "choose", "a", "2023-01-30", "--scan-id", 1)
    assert [row["scan_id"] for row in cli.table("scans") if row["in_use"] == "True"] == ["1"]


def test_moved_files_are_recognised_and_keep_their_units_and_results(cli, tmp_path):
    small_scan(tmp_path / "old" / "2023-01-30" / "a.nii.gz")
    cli("import", "scans", tmp_path / "old", "--units", "density")
    cli("run", "reconstruct")
    cli("import", "scans", shutil.move(tmp_path / "old", tmp_path / "new"))
    (row,) = cli.table("scans")
    assert (row["units"], row["simulated"]) == ("density", "True") and "new" in row["path"]
    assert cli("run", "reconstruct", "--dry-run").out == "Nothing to do.\n"


@pytest.fixture
def trays(tmp_path):
    for seed, path in enumerate(("tray1/12", "tray1/13", "tray2/14")):
        small_scan(tmp_path / "trays" / "2023-01-30" / f"{path}.nii.gz", seed=seed)
    return tmp_path / "trays"


def test_trays_need_the_sheet_or_a_layout(cli, trays):
    assert 'Give --layout "{date}/*/{apple}" for apple 12' in cli.refusal("import", "scans", trays)
    assert "Give --layout" in cli.refusal("import", "scans", trays, "--apple", "x")
    assert "3 added" in cli("import", "scans", trays, "--layout", "{date}/*/{apple}", "--dry-run").out
    cli.sheet("apple_id\n12\n13\n14\n")
    cli("import", "scans", trays)
    assert [row["apple_id"] for row in cli.table("scans")] == ["12", "13", "14"]


def test_a_new_apple_is_pointed_out_alike_by_preview_dry_run_and_import(cli, trays):
    cli.sheet("apple_id\nB12\nB13\nA14b\n")
    preview = cli.library.preview_scans(trays)
    assert [(reading.apple_id, reading.is_new) for reading in preview.readings] == [
        ("B12", False),
        ("B13", False),
        ("14", True),
    ]
    assert cli.library.import_scans(trays, dry_run=True).readings == preview.readings
    assert "tray2/14.nii.gz as NEW apple 14, 2023-01-30" in cli("import", "scans", trays, "--dry-run").out
    (warning,) = preview.warnings
    assert "NEW APPLE: 14" in warning and "most like it is A14b" in warning
    assert warning in cli("import", "scans", trays).err
    assert cli.library.preview_scans(trays, seconds=-1) is None


@pytest.mark.parametrize("name", ["2023-01-30/tray1/{}.nii", "2023-01-30/{}.nii", "2023-02-30 {}/a.nii"])
def test_hundreds_of_like_problems_are_counted(cli, tmp_path, name):
    for number in range(200):
        file = tmp_path / "raw" / name.format(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    complaint = cli.refusal("import", "scans", tmp_path / "raw")
    assert len(complaint.splitlines()) == 4 and "197 more" in complaint


def test_renamed_and_removed_apples_are_not_announced_as_new(cli, trays):
    cli.sheet("apple_id\nB12\n13\n14\n")
    cli("import", "scans", trays)
    cli("apples", "rename", "B12", "C12")
    cli("apples", "remove", "13")
    unnamed = small_scan(trays / "2023-01-30" / "tray2" / "x.nii.gz", seed=9)
    cli("import", "scans", unnamed, "--apple", "15", "--date", "2023-01-30")
    preview = cli.library.preview_scans(trays)
    assert [reading.apple_id for reading in preview.readings] == ["C12", "13", "14", "15"]
    assert preview.warnings == [] and "NEW APPLE" not in cli("import", "scans", trays).err
