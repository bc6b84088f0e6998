"""A lab's classes hold through a season of imports, sheets and second thoughts."""

import shutil
import zlib
from dataclasses import replace

import duckdb
import pytest

from core.simulation.thermal_trial import write_thermal_trial
from db.classes import read_classes
from db.migrations import SCHEMA_FOLDER, migrate
from db.thermal import read_images, save_images
from tests.raw_scans import tiny_thermal_image

OKRA = ("young", "Average", "Developed")


def tree(root, *folders):
    for file in (root / folder / f"{number}.tif" for folder in folders for number in range(3)):
        tiny_thermal_image(file, zlib.crc32(str(file).encode()) / 2**32)
    return root


def sheet(root, grades):
    rows = [f"{folder}/{number}.tif,{grade}" for folder, grade in grades.items() for number in range(3)]
    (root.parent / "labels.csv").write_text("\n".join(["file,grade", *rows]))
    return root.parent / "labels.csv"


def classes(study):
    return [(each.name, each.n_images) for each in study.list_classes()]


def by_folder(cli):
    held = cli.plan().snapshot
    return {
        (image.path.split("/")[-2], image.grade, held.grade_names[image.grade])
        for image in held.thermal_images
    }


@pytest.fixture
def okra(cli, tmp_path):
    cli("import", "thermal", tree(tmp_path / "okra", *OKRA))
    return tmp_path / "okra"


@pytest.mark.parametrize("part", ["", "good", "good/0.tif"])
def test_a_later_day_with_one_class_joins_that_class(cli, tmp_path, part):
    cli("import", "thermal", tree(tmp_path / "monday", "good", "bad"))
    cli("import", "thermal", tree(tmp_path / "tuesday", "good") / part)
    assert by_folder(cli) == {("good", 1, "good"), ("bad", 2, "bad")}


def test_a_first_day_with_one_class_joins_the_later_classes(cli, tmp_path):
    cli("import", "thermal", tree(tmp_path / "monday", "good"))
    cli("import", "thermal", tree(tmp_path / "tuesday", "good", "bad"))
    assert by_folder(cli) == {("good", 1, "good"), ("bad", 2, "bad")}


def test_numbered_folders_can_be_given_names(cli, tmp_path):
    cli("import", "thermal", tree(tmp_path / "images", "1", "2"))
    cli("classes", "set", "good", "bad")
    assert by_folder(cli) == {("1", 1, "good"), ("2", 2, "bad")}


def test_one_class_folder_imported_again_changes_nothing(cli, okra):
    assert cli.library.import_thermal(okra / "Average").unchanged == 3
    assert classes(cli.library) == [(name, 3) for name in OKRA]


def test_names_follow_a_sheets_order_and_a_typed_order_outlasts_that_sheet(cli, okra):
    labels, study = sheet(okra, {"young": 3, "Average": 2, "Developed": 1}), cli.library
    assert "another order" in study.import_thermal(okra, labels=labels).notes[0]
    assert by_folder(cli) == {("Developed", 1, "Developed"), ("Average", 2, "Average"), ("young", 3, "young")}
    study.set_classes(*OKRA)
    assert study.import_thermal(okra, labels=labels).unchanged == 9
    assert by_folder(cli) == {(name, grade, name) for grade, name in enumerate(OKRA, start=1)}


def test_numbers_keep_their_class_when_the_scale_is_turned_round(cli, tmp_path):
    images, study = tree(tmp_path / "images", "x1", "x2"), cli.library
    study.import_thermal(images, labels=sheet(images, {"x1": 1, "x2": 3}))
    study.set_classes("sound", "marked", "rotten")
    study.set_classes("rotten", "marked", "sound")
    tree(images, "x3")
    report = study.import_thermal(images, labels=sheet(images, {"x1": 1, "x2": 3, "x3": 3}))
    assert by_folder(cli) == {("x1", 3, "sound"), ("x2", 1, "rotten"), ("x3", 1, "rotten")}
    assert "1 for sound" in report.notes[0]


def test_a_moved_file_changes_class_and_a_copied_folder_adds_nothing(cli, okra, tmp_path):
    (okra / "young" / "0.tif").rename(okra / "Developed" / "moved.tif")
    cli("import", "thermal", okra / "Developed")
    cli("import", "thermal", shutil.copytree(okra, tmp_path / "okra copy"))
    shutil.copytree(okra / "young", okra / "young - Copy")
    cli("import", "thermal", okra)
    assert classes(cli.library) == [("young", 2), ("Average", 3), ("Developed", 4)]


def test_the_twin_that_the_first_release_left_of_a_moved_file_goes(cli, okra):
    with cli.study.writing() as db:
        twin = replace(read_images(db)[0], image_id=99, path=str(okra / "young" / "gone.tif"), grade=1)
        save_images(db, [twin])
    assert "copies whose files are gone" in cli("import", "thermal", okra).err
    assert classes(cli.library) == [(name, 3) for name in OKRA]


@pytest.mark.parametrize(
    ("names", "meant", "is_assumed"),
    [
        ({1: "good", 2: "bad"}, ["good", "bad", "Average"], False),
        ({1: "Class I", 2: "Class II", 3: "Extra"}, ["Class I", "Class II", "Extra"], True),
        ({1: "1 green", 4: "4 black"}, ["1 green", "Good", "Average", "4 black"], False),
        ({}, ["Very Good", "Good", "Average", "Poor", "Very Poor"], False),
    ],
)
def test_the_first_formats_names_and_grades_are_kept(names, meant, is_assumed):
    with duckdb.connect() as db:
        db.execute("CREATE TABLE format_versions AS SELECT 1 AS version, current_date AS since")
        for script in (SCHEMA_FOLDER / "0001").glob("*.sql"):
            db.execute(script.read_text())
        for row in names.items():
            db.execute("INSERT INTO grade_names VALUES (?, ?)", row)
        db.execute(
            "INSERT INTO thermal_images VALUES (1, 'a', 'a', 'a', NULL, NULL, NULL, NULL, 3, 1, 9, false)"
        )
        migrate(db)
        assert [(each.name, each.order_assumed) for each in read_classes(db)] == [
            (n, is_assumed) for n in meant
        ]
        assert [(image.grade, image.imported_grade) for image in read_images(db)] == [(3, 1)]


def test_edits_last_through_imports_and_can_be_undone(cli, okra, tmp_path):
    study, at_first = cli.library, by_folder(cli)
    study.set_grade("young/0.tif", 3)
    cli("classes", "rename", "young", "tender")
    cli("classes", "merge", "Average", "tender")
    assert "has 4 images" in cli.refusal("classes", "set", "tender", "woody")
    assert "would be called" in cli.refusal("classes", "rename", "tender", "developed")
    assert "3  woody  (0 images)" in cli("classes", "set", "Developed", "tender", "woody").out
    assert study.import_thermal(okra).unchanged == 9
    study.import_thermal(tree(tmp_path / "later", "young", "woody"))
    assert classes(study) == [("Developed", 4), ("tender", 8), ("woody", 3)]
    assert "change 6" in cli.refusal("undo", 5)
    for _ in range(5):
        study.undo()
    assert by_folder(cli) == at_first


def test_an_image_that_comes_back_finds_its_class_in_a_new_place(cli, okra):
    study = cli.library
    study.remove_image("young/0.tif")
    study.set_classes(*OKRA[::-1])
    study.undo(2)
    assert classes(study) == [(name, 3) for name in OKRA[::-1]]


def test_folds_stay_put_without_fruit_ids_and_an_assumed_order_is_flagged_until_set(cli, tmp_path):
    write_thermal_trial(tmp_path / "all", seed=2, images=60)
    images, study = tmp_path / "images", cli.library
    for theirs, ours in {"Very Good": "pale", "Average": "blotched", "Very Poor": "dark"}.items():
        shutil.copytree(tmp_path / "all" / theirs, images / ours)
    study.configure("thermal", epochs=2, test_share=0.33)
    study.import_thermal(images)
    assert "only in alphabetical order" in str(study.run("thermal"))
    before = study.table("thermal_images").set_index("image_id")

    study.set_classes("pale", "blotched", "dark")
    study.remove_image(1)
    study.set_grade(2, 1)
    (images / before.file[3]).rename(images / "dark" / "moved.tif")
    study.import_thermal(images)
    assert "alphabetical" not in str(study.run("thermal"))
    after = study.table("thermal_images").set_index("image_id")
    assert after.fold.equals(before.fold.drop(1)) and set(after.fold) == {1, 2, 3}
    quality = after.groupby("grade_name").quality_percent.median()
    assert quality["pale"] > 67 and quality["dark"] < 33
