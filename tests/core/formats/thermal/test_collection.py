from datetime import date

import pytest

from core.errors import InputError
from core.formats.thermal.collection import find_thermal_images


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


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
    assert [(file.written_class, file.apple_id, file.date) for file in found.files] == [
        ("very good", "007", date(2024, 1, 25)),
        ("3", None, None),
        (None, "8", None),
        (None, None, None),
    ]
    assert not found.skipped


def test_all_of_a_sheets_problems_come_at_once(tmp_path):
    tree(tmp_path, "good/a.tif", "poor/a.tif", "poor/b.tif")
    sheet = tmp_path / "labels.csv"
    sheet.write_text("file,grade,date\na.tif,1,\ngood/b.tif,1,\nb.tif,2.5,\nb.tif,2,soon\n")
    with pytest.raises(InputError) as refusal:
        find_thermal_images(tmp_path, labels=sheet)
    causes = ["any of good/a.tif, poor/a.tif", "no image", "not a grade", "disagree", "not a date"]
    assert all(cause in problem for cause, problem in zip(causes, refusal.value.problems, strict=True))
