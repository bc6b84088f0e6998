"""Taking changes back, and making corrections last."""

import shlex
import shutil
from pathlib import Path

import duckdb
import pytest
from PIL import Image

import pomescope
from core.learning.splits import Fold, Splitting
from db.checks import set_accepted
from db.corrections import add_correction
from db.history import recorded
from db.rows import KEYS, read_rows
from db.splits import read_folds, remember_folds
from jobs.stages.swap_advice import swap_advice
from jobs.stages.thermal_graders import lasting_names
from tests.raw_scans import small_scan, tiny_thermal_image, tiny_volume
from tests.studies import Cli

DAY = "2023-01-30"
SHEET = "apple_id,orchard,o2_kpa,score_Ann,score_Bo,block\nA1,Süd,0.1,1,2,east\nB2,North,,3,,\nC3,,,4,4,\n"


@pytest.fixture
def raw(tmp_path):
    for number, apple in enumerate(("A1", "B2", "C3"), 1):
        tiny_volume(tmp_path / "raw" / "scans" / DAY / f"{apple}.nii", number)
        tiny_thermal_image(tmp_path / "raw" / "thermal" / str(number) / f"{apple}.tif", number)
        (tmp_path / "raw" / "photos").mkdir(exist_ok=True)
        Image.new("RGB", (16, 16), (number, 0, 0)).save(tmp_path / "raw" / "photos" / f"{apple}.png")
    (tmp_path / "raw" / "apples.csv").write_text(SHEET, encoding="utf-8")
    (tmp_path / "raw" / "labels.csv").write_text("file,apple_id\nA1.tif,A1\nB2.tif,B2\nC3.tif,C3\n")
    (tmp_path / "raw" / "weights.csv").write_text("apple_id,Weight (g)\nA1,180.1\nB2,150\nC3,1e2\nC3,101\n")
    return tmp_path / "raw"


def imports(raw):
    return [
        ("import", "sheet", raw / "apples.csv"),
        ("import", "scans", raw / "scans"),
        ("import", "thermal", raw / "thermal", "--labels", raw / "labels.csv"),
        ("import", "photos", raw / "photos"),
    ]


@pytest.fixture
def filled(cli, raw):
    """Changes 1 to 4 are its imports."""
    for command in imports(raw):
        cli(*command)
    return cli


def rows(cli):
    with cli.study.reading() as db:
        return read_rows(db)


def owners(cli):
    return {Path(scan.path).stem: scan.apple_id for scan in cli.plan().snapshot.scans}


def test_every_kind_of_change_is_one_step_back_and_can_be_made_again(cli, raw):
    commands = [
        *imports(raw),
        ("import", "observations", raw / "weights.csv", "--date", DAY),
        ("observations", "remove", "Weight", "--apple", "B2"),
        ("calibrate", "--preset", "paper"),
        ("scores", "set", "B2", 1, "--rater", "Bo"),
        ("scores", "remove", "A1", "--rater", "Ann"),
        ("raters", "remove", "Bo"),
        ("apples", "exclude", "C3", "rot"),
        ("scans", "move", "A1", DAY, "--to", "B2", "--swap"),
        ("scans", "reject", "A1", DAY),
        ("scans", "remove", "A1", DAY),
        ("thermal", "remove", "B2.tif"),
        ("photos", "remove", "B2", "B2.png"),
        ("apples", "rename", "B2", "B20"),
        ("apples", "merge", "C3", "B20"),
        ("scans", "choose", "B20", DAY, "--scan-id", 1),
        ("apples", "remove", "B20"),
    ]
    states = [rows(cli)]
    for command in commands:
        cli(*command)
        states.append(rows(cli))
    assert len(cli.library.list_changes()) == len(commands)
    for state in reversed(states[:-1]):
        cli("undo")
        assert rows(cli) == state
    assert "no change to undo" in cli.refusal("undo")
    for state, change in zip(states[1:], cli.library.list_changes(), strict=False):
        cli("undo", change.undone_by)
        assert rows(cli) == state


def test_no_table_that_names_an_apple_is_forgotten(cli):
    """It either belongs in `KEYS`, or follows a new id in `exchange_ids`."""
    with cli.study.reading() as db:
        tables = db.execute(
            "SELECT table_name FROM duckdb_columns() WHERE column_name = 'apple_id'"
        ).fetchall()
    assert {name for (name,) in tables} - set(KEYS) == {"changes", "splits", "heatmap_requests"}


def test_an_earlier_change_is_undone_alone_unless_a_later_one_rests_on_it(filled):
    study = filled.library
    for score, rater in ((2, "Ann"), (4, "Bo"), (3, "Ann"), (2, "Ann")):  # Changes 5 to 8.
        study.set_score("A1", score, rater=rater)
    filled("undo", 6)
    assert study.apples.by_id["A1"].scores == {"Ann": 2, "Bo": 2}
    before = rows(filled)
    assert [line.split(" (")[0] for line in filled.refusal("undo", 5).splitlines()[1:]] == [
        "change 8",
        "change 7",
    ]
    assert "undone already, by change 9" in filled.refusal("undo", 6)
    assert "no change 99" in filled.refusal("undo", 99)
    assert rows(filled) == before


def test_an_undo_never_leaves_a_scan_without_its_apple_or_after_its_cutting(cli, raw):
    for command in imports(raw)[:2]:
        cli(*command)
    assert "change 2 (import scans" in cli.refusal("undo", 1)
    cli("scans", "remove", "A1", DAY)
    cli.sheet("apple_id,cut_date\nA1,2023-01-01\n")
    complaint = cli.refusal("undo", 3)
    assert "after its apple was cut" in complaint and "change 4" in complaint


def test_an_acceptance_and_a_removed_scans_corrections_come_back(filled):
    scan = filled.plan().snapshot.scans[0]
    with filled.study.writing() as db, recorded(db, "correct", "Python"):
        add_correction(db, scan, "rejected outline", None, source="Python")
        set_accepted(db, "a key", True, apple_id="A1", what="registration", source="Python")
    filled("scans", "remove", "A1", DAY)
    filled("scans", "reject", "B2", DAY)
    filled("undo", 6)
    assert len(filled.plan().snapshot.corrections) == 2
    filled("scans", "undo", "B2", DAY)
    filled("undo", 5)
    snapshot = filled.plan().snapshot
    assert (snapshot.corrections, snapshot.accepted_checks) == ({}, set())


@pytest.mark.parametrize(
    "correction",
    [
        ("apples", "remove", "A1"),
        ("apples", "rename", "A1", "Z9"),
        ("apples", "merge", "A1", "B2"),
        ("raters", "remove", "Ann"),
        ("scans", "remove", "A1", DAY),
        ("thermal", "remove", "1"),
        ("photos", "remove", "A1", "A1.png"),
    ],
    ids=lambda words: " ".join(words[:2]),
)
def test_a_correction_outlasts_the_old_files(filled, raw, correction):
    filled(*correction)
    corrected = rows(filled)
    notes = "".join(filled(*command).err for command in imports(raw))
    assert rows(filled) == corrected and "NEW APPLE" not in notes
    if correction[1] == "remove" and correction[0] != "raters":
        assert "`pomescope undo 5`" in notes


def test_an_undone_import_can_be_repeated(filled):
    corrected = SHEET.replace("B2,North,,3", "B2,North,,1")
    for _ in range(2):
        filled.sheet(corrected)
        assert filled.library.apples.by_id["B2"].scores == {"Ann": 1}
        filled("undo")
        assert filled.library.apples.by_id["B2"].scores == {"Ann": 3}


def test_a_bare_number_still_finds_an_apple_whose_prefix_was_corrected(cli, tmp_path):
    cli.sheet("apple_id\nB12\n")
    cli("apples", "rename", "B12", "C12")
    cli("import", "scans", tiny_volume(tmp_path / DAY / "12.nii", 1).parent)
    assert owners(cli) == {"12": "C12"}


def test_two_apples_can_exchange_their_ids(filled, raw):
    for old, new in (("A1", "spare"), ("B2", "A1"), ("spare", "B2")):
        filled("apples", "rename", old, new)
    exchanged = rows(filled)
    for command in imports(raw)[1:]:
        filled(*command)
    assert rows(filled) == exchanged and owners(filled) == {"A1": "B2", "B2": "A1", "C3": "C3"}


def test_a_merge_fills_gaps_and_says_what_it_overruled(filled):
    notes = filled("apples", "merge", "A1", "B2").err
    merged = filled.library.apples.by_id["B2"]
    assert (merged.orchard, merged.o2_kpa, merged.scores) == ("North", 0.1, {"Ann": 3, "Bo": 2})
    assert "Apple A1 had Süd" in notes and f"Both had a scan on {DAY}" in notes
    filled.sheet("apple_id,cut_date\nD4,2023-01-01\n")
    assert "cannot be one fruit" in filled.refusal("apples", "merge", "C3", "D4")
    assert "apples merge" in filled.refusal("apples", "rename", "C3", "D4")


def test_a_new_id_keeps_its_place_in_every_split(filled):
    def folds():
        with filled.study.reading() as db:
            return read_folds(db, Splitting())

    filled("apples", "rename", "A1", "Z9")
    with filled.study.writing() as db:
        remember_folds(db, Splitting(), [Fold("1", ("B2",), ("C3",), ("Z9",))])
    filled("undo")
    assert folds()[0].test == ("A1",)
    filled("apples", "rename", "A1", "Y8")
    assert folds()[0].test == ("Y8",)
    filled("apples", "rename", "Y8", "X7")
    assert lasting_names(filled.plan().snapshot) == {"X7": "A1", "B2": "B2", "C3": "C3"}


def test_results_are_current_again_after_an_undo(cli, tmp_path):
    small_scan(tmp_path / "scans" / DAY / "a.nii.gz")
    cli("import", "scans", tmp_path / "scans")
    cli("run", "reconstruct")
    for command in (
        ("apples", "remove", "a"),
        ("undo",),
        ("undo", 1),
        ("import", "scans", tmp_path / "scans"),
    ):
        cli(*command)
        assert cli("run", "reconstruct", "--dry-run").out == "Nothing to do.\n"
    assert len(cli.table("scans")) == 1


def test_a_moved_file_is_the_same_one_and_a_copy_stays_out(filled, raw):
    (raw / "scans" / DAY / "A1.nii").rename(raw / "scans" / DAY / "D4.nii")
    shutil.copy(raw / "scans" / DAY / "B2.nii", raw / "scans" / DAY / "E5.nii")
    said = filled("import", "scans", raw / "scans")
    assert (
        "which was apple A1" in said.out and "E5.nii: left out, as a copy of the scan of apple B2" in said.err
    )
    assert owners(filled) == {"D4": "D4", "B2": "B2", "C3": "C3"}

    (raw / "thermal" / "1" / "A1.tif").rename(raw / "thermal" / "3" / "new name.tif")
    shutil.copy(raw / "thermal" / "2" / "B2.tif", raw / "thermal" / "1" / "copy.tif")
    assert "copies of other images: 1/copy.tif" in filled("import", "thermal", raw / "thermal").err
    images = [(image.file, image.grade, image.apple_id) for image in filled.plan().snapshot.thermal_images]
    assert images == [("3/new name.tif", 3, "A1"), ("2/B2.tif", 2, "B2"), ("3/C3.tif", 3, "C3")]

    (raw / "photos" / "A1.png").rename(raw / "photos" / "B2 second.png")
    filled("import", "photos", raw / "photos")
    assert sorted(photo.apple_id for photo in filled.plan().snapshot.photos) == ["B2", "B2", "C3"]


def test_scans_swapped_on_disk_are_followed_one_at_a_time(filled, raw):
    one, other = (raw / "scans" / DAY / f"{apple}.nii" for apple in ("A1", "B2"))
    contents = one.read_bytes()
    shutil.copy(other, one)
    other.write_bytes(contents)
    for file in (one, other):
        filled("import", "scans", file)
    assert [(scan.scan_id, scan.apple_id) for scan in filled.plan().snapshot.scans] == [
        (1, "B2"),
        (2, "A1"),
        (3, "C3"),
    ]


def test_a_new_file_where_a_moved_scan_lay_needs_its_apple_named(filled, raw):
    filled("scans", "move", "A1", DAY, "--to", "B2")
    file = raw / "scans" / DAY / "A1.nii"
    tiny_volume(file, 9)
    assert "--apple" in filled.refusal("import", "scans", raw / "scans")
    filled("import", "scans", file, "--apple", "A1")
    assert sorted(scan.apple_id for scan in filled.plan().snapshot.scans) == ["A1", "B2", "B2", "C3"]


def test_a_scan_removed_in_format_1_stays_out_until_that_is_undone(raw, tmp_path):
    cli, file = Cli(tmp_path / "study"), raw / "scans" / DAY / "A1.nii"
    shutil.unpack_archive(Path(__file__).parents[1] / "db" / "formats" / "1.zip", cli.folder)
    with duckdb.connect(cli.folder / "study.duckdb") as db:
        db.execute(
            "INSERT INTO changes VALUES (now(), 'A1', ?, ?, NULL, 'dashboard')", [f"scan of {DAY}", str(file)]
        )
    assert "Left out" in cli("import", "scans", file).err
    cli("undo")
    cli("import", "scans", file)
    assert "A1" in cli.plan().snapshot.series


def test_what_was_given_by_a_flag_stands_against_the_tree(filled, raw):
    filled("import", "scans", raw / "scans" / DAY / "A1.nii", "--apple", "C3", "--date", "2023-02-01")
    assert "that stands" in filled("import", "scans", raw / "scans").err
    assert [scan.title for scan in filled.plan().snapshot.scans][-1] == "apple C3, 2023-02-01"


def test_a_removed_scan_comes_back_to_its_renamed_apple_and_moved_folder(filled, raw):
    filled("scans", "remove", "A1", DAY)
    filled("apples", "rename", "A1", "Z9")
    filled("relink", raw, raw.rename(raw.with_name("moved")))
    filled("undo", 5)
    scan = filled.plan().snapshot.scans[0]
    assert scan.apple_id == "Z9" and Path(scan.path).exists()


def test_the_advice_on_a_swap_is_a_command_that_swaps_both(filled):
    filled("apples", "rename", "B2", "tree 2")
    snapshot = filled.plan().snapshot
    filled(*shlex.split(swap_advice(snapshot, snapshot.scans[0], "tree 2").split("`")[1])[1:])
    assert owners(filled) == {"A1": "tree 2", "B2": "A1", "C3": "C3"}
    filled("scans", "remove", "C3", DAY)
    assert "--swap" not in swap_advice(filled.plan().snapshot, snapshot.scans[0], "C3")


def test_changes_of_format_1_are_undone_where_they_say_enough(tmp_path):
    cli = Cli(tmp_path / "study")
    shutil.unpack_archive(Path(__file__).parents[1] / "db" / "formats" / "1.zip", cli.folder)
    study = cli.library
    sheet, calibration, photo, score, exclusion, grade, acceptance = (
        each.change_id for each in study.list_changes()
    )
    with pytest.raises(pomescope.InputError, match="First undo that"):
        study.undo(sheet)
    for number in (calibration, photo, score, exclusion, grade):
        study.undo(number)
    snapshot = cli.plan().snapshot
    assert (snapshot.calibration, snapshot.photos, snapshot.thermal_images[0].grade) == (None, [], 2)
    assert snapshot.apples["007"].scores == {"first": 1, "second": 2}
    assert (snapshot.apples["8"].excluded, snapshot.apples["8"].exclusion_reason) == (False, None)
    study.undo(acceptance)
    assert "needs apple 007" in cli.refusal("undo", sheet)
    study.undo(study.list_changes()[score - 1].undone_by)
    assert study.apples.by_id["007"].scores["second"] == 3

    with cli.study.writing() as db:
        db.execute("UPDATE changes SET field = 'thermal image' WHERE change_id = ?", [sheet])
    assert "kept too little" in cli.refusal("undo", sheet)


def test_changes_are_listed_in_plain_words_and_exported_by_their_fields(cli):
    cli.sheet("apple_id,o2_kpa,field,score_Ann\nA1,2,north,1\n")
    cli.sheet("apple_id,o2_kpa,field,score_Ann\nA1,3,south,1\n")
    cli.library.set_score("A1", 3, rater="Ann")
    cli.library.exclude("A1", "rot at the stem, which was seen when it left the store")
    cli.library.include("A1")
    reason = "(rot at the stem, which was seen when it left …)"
    assert [each.what for each in cli.library.list_changes()[1:]] == [
        "import sheet: apple A1, field changed from north to south, O₂ (kPa) changed from 2.0 to 3.0",
        "score: apple A1, score by Ann changed from 1 to 3",
        f"exclude: apple A1, status changed from included to excluded, exclusion reason {reason}",
        f"include: apple A1, status changed from excluded to included, exclusion reason removed {reason}",
    ]
    assert {"O₂ (kPa)", "status"} <= set(cli.library.apples.changes("A1").field)
    assert {"o2_kpa", "excluded", "exclusion_reason"} <= {row["field"] for row in cli.table("changes")}
