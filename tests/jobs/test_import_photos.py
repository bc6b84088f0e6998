import re

import pytest
from PIL import Image


def picture(path, colour):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (20, 10), colour).save(path)


def test_photographs_find_their_apples_and_outlive_their_files(cli, tmp_path):
    cli.sheet("apple_id\nB1\nB2\nB12\n")
    picture(tmp_path / "cut" / "12_half.jpg", "red")
    picture(tmp_path / "cut" / "B2" / "1.png", "blue")
    cli("import", "photos", tmp_path / "cut")
    assert "0 added" in cli("import", "photos", tmp_path / "cut").out
    original = (tmp_path / "cut" / "12_half.jpg").read_bytes()
    (tmp_path / "cut" / "12_half.jpg").unlink()
    photos = {photo.apple_id: photo for photo in cli.plan().snapshot.photos}
    assert {apple: photo.name for apple, photo in photos.items()} == {"B12": "12_half.jpg", "B2": "1.png"}
    assert (cli.study.photos / photos["B12"].file).read_bytes() == original


def test_one_bad_photograph_stops_them_all(cli, tmp_path):
    cli.sheet("apple_id\n1\n2\n")
    picture(tmp_path / "cut" / "1.jpg", "red")
    picture(tmp_path / "cut" / "IMG_0002.jpg", "red")
    (tmp_path / "cut" / "2.jpg").write_text("not a picture")
    complaint = cli.refusal("import", "photos", tmp_path / "cut")
    assert "IMG_0002.jpg: its name matches no apple" in complaint and "2.jpg: is damaged" in complaint
    assert cli.plan().snapshot.photos == []


def test_dates_and_counters_in_names_are_no_apples(cli, tmp_path):
    cli.sheet("apple_id\n001\n008\n010\n012\n")
    truth = {
        "12-01-2023 008.png": "008",
        "008_12-01-2023.png": "008",
        "008 half/1.png": "008",
        "10 weeks/1.png": "001",
        "12-01-2023/008.png": "008",
        "12-01-2023.png": None,
        "2023-01-30 12.30.45.png": None,
    }
    for name in truth:
        picture(tmp_path / "cut" / name, "red")
    assert {row.path: row.apple_id for row in cli.library.preview_photos(tmp_path / "cut").readings} == truth
    assert (
        "read: 1.png as apple 008" in cli("import", "photos", tmp_path / "cut" / "008 half", "--dry-run").out
    )


@pytest.mark.parametrize("name", ["cut_12.png", "1/12.png", "2023/1/12 half.png"])
def test_a_doubtful_photograph_is_refused_with_the_layout_to_give(cli, tmp_path, name):
    cli.sheet("apple_id\n1\n12\n")
    picture(tmp_path / "cut" / name, "red")
    layout = re.findall(r'--layout "([^"]*)"', cli.refusal("import", "photos", tmp_path / "cut"))[-1]
    cli("import", "photos", tmp_path / "cut", "--layout", layout)
    assert [photo.apple_id for photo in cli.plan().snapshot.photos] == ["12"]
