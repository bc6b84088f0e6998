from datetime import date

import pytest

from core.errors import InputError
from core.formats.thermal.collection import find_thermal_images


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize(
    "grades",
    [
        {"Very Good": 1, "very_poor": 5, "AVERAGE": 3},
        {"class 2": 2, "Class_4": 4, "unsorted": None},
        {"1": 1, "3 - Average": 3},
        {"train/good": 2, "test/good": 2, "test/poor": 4},
        {"Average": 2, "Developed": 3, "young": 1},
        {"bruised": 2, "healthy": 1},
        {"good": 1, "bad": 2},
        {"1 green": 1, "4 black": 4},
        {"0": 1, "1": 2, "2": 3},
        {"pear": 2, "fig": 1},
        dict.fromkeys("1234567"),
        dict.fromkeys(["2024-01-08", "2024-01-09"]),
        dict.fromkeys(["day 1", "day 2"]),
        dict.fromkeys(["1 week", "2 weeks"]),
        dict.fromkeys(["001", "002"]),
        dict.fromkeys(["train", "test"]),
    ],
)
def test_folders_become_grades(tmp_path, grades):
    found = find_thermal_images(tree(tmp_path, *(f"{folder}/a.tif" for folder in grades)))
    assert {file.name.removesuffix("/a.tif"): file.grade for file in found.files} == grades


def test_own_class_names_are_kept_and_explained(tmp_path):
    found = find_thermal_images(tree(tmp_path, "bruised/a.tif", "healthy/a.tif"))
    assert found.grade_names == {1: "healthy", 2: "bruised"}
    assert "1 = healthy, 2 = bruised" in found.notes[0]


def test_strays_are_skipped_and_a_folder_of_frames_is_one_image(tmp_path):
    tree(tmp_path, "a.IS2", "._a.IS2", "plan.docx", "b.frames/1.tif", "b.frames/2.tif")
    (tmp_path / "sheet.csv").write_text("file,grade\na.IS2,1\n")
    found = find_thermal_images(tmp_path)
    assert [file.name for file in found.files] == ["a.IS2", "b.frames"]
    assert list(found.skipped) == ["plan.docx", "sheet.csv"]
    with pytest.raises(InputError, match="holds no thermal images"):
        find_thermal_images(tree(tmp_path / "empty", "plan.docx"))


def test_a_sheet_names_files_as_people_do(tmp_path):
    tree(tmp_path, "good/a.tif", "poor/a.tif", "poor/b.tif", "poor/c.tif")
    sheet = tmp_path / "labels.csv"
    sheet.write_text(
        "Image;Class;Apple;Date\nD:\\trial\\good\\A.TIF;very good;007;25/01/2024\nb;;8;\npoor/a.tif;3,0;;\n"
    )
    found = find_thermal_images(tmp_path, labels=sheet)
    assert [(file.grade, file.apple_id, file.date) for file in found.files] == [
        (1, "007", date(2024, 1, 25)),
        (3, None, None),
        (4, "8", None),
        (4, None, None),
    ]
    assert not found.skipped
    assert any("disagree on 2 grades" in note for note in found.notes)


def test_all_of_a_sheets_problems_come_at_once(tmp_path):
    tree(tmp_path, "good/a.tif", "poor/a.tif", "poor/b.tif")
    sheet = tmp_path / "labels.csv"
    sheet.write_text("file,grade,date\na.tif,1,\ngood/b.tif,1,\nb.tif,2.5,\nb.tif,2,soon\n")
    with pytest.raises(InputError) as refusal:
        find_thermal_images(tmp_path, labels=sheet)
    causes = ["any of good/a.tif, poor/a.tif", "no image", "not a grade", "disagree", "not a date"]
    assert all(cause in problem for cause, problem in zip(causes, refusal.value.problems, strict=True))
