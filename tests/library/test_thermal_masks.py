import numpy as np
import pytest
import tifffile
from PIL import Image

import pomescope
from core.errors import InputError
from core.thermal.drawing import drawn_mask, outline_text
from tests.thermal_folders import DOUBTFUL, LEFT_FRUIT, RIGHT_FRUIT, write_image, write_images

AROUND_THE_RIGHT = [(83, 25), (150, 25), (150, 95), (83, 95)]


@pytest.fixture
def study(tmp_path):
    study = pomescope.create(tmp_path / "study")
    study.import_thermal(write_images(tmp_path / "images"))
    study.run("thermal")
    return study


def rows_of(study):
    return study.table("thermal_images").set_index("file")


def test_a_doubtful_mask_stays_out_of_the_models_until_it_is_reviewed(study, tmp_path):
    rows = rows_of(study)
    assert set(rows.index[rows.split == "left out"]) == {*DOUBTFUL, "poor/empty.tif"}
    assert "5 of 13 images have a doubtful mask" in str(study.status())

    accepted, redrawn, left_out, waiting = DOUBTFUL
    study.accept_masks(accepted)
    study.redraw_mask(redrawn, study.thermal_masks.draft(redrawn, AROUND_THE_RIGHT, stroke="find"))
    study.leave_out_images(left_out, "one-00.tif")
    # All of that shows at once, and the other images keep their masks and features.
    rows = rows_of(study)
    assert rows["mask"][DOUBTFUL].tolist() == ["accepted", "redrawn", "left out", "doubtful"]
    assert rows.flag[accepted] == ""
    assert set(rows.index[rows.mean_c.isna()]) == {redrawn, "poor/empty.tif"}
    assert (study.thermal_images.mask(redrawn) != RIGHT_FRUIT).sum() < 20

    study.run("thermal")
    rows = rows_of(study)
    assert set(rows.index[rows.split != "test"]) == {left_out, waiting, "good/one-00.tif", "poor/empty.tif"}
    assert rows.centroid_x_px[redrawn] == pytest.approx(115, abs=0.3)
    study.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "7 were used as found, 1 were doubtful and accepted on review, and 1 were redrawn" in report
    assert "1 in which no fruit was found, and 2 that were left out" in report


def test_a_review_follows_the_file_and_never_another_mask(study, tmp_path):
    folder, (moved, rewritten, reread, drawn) = tmp_path / "images", DOUBTFUL
    study.redraw_mask(drawn, RIGHT_FRUIT)
    assert study.accept_masks(all_doubtful=True) == 3
    study.undo()
    assert study.thermal_masks.counts["doubtful"] == 3
    study.accept_masks(all_doubtful=True)

    (folder / moved).rename(folder / "poor" / "moved.tif")
    write_image(folder / rewritten, LEFT_FRUIT | RIGHT_FRUIT, 9, seed=7)
    study.import_thermal(folder)
    study.run("thermal")
    states = rows_of(study)["mask"]
    assert states[["poor/moved.tif", rewritten, reread, drawn]].tolist() == [
        "accepted",
        "doubtful",
        "accepted",
        "redrawn",
    ]

    # As after a release that finds another mask in the same file.
    with study._store.writing() as db:
        db.execute("UPDATE mask_reviews SET accepted = 'of another mask' WHERE accepted IS NOT NULL")
    row = rows_of(study).loc[reread]
    assert row["mask"] == "doubtful"
    assert "changed since it was accepted" in row.flag


def test_mistakes_are_refused_and_can_be_put_right(study, tmp_path):
    image, file = DOUBTFUL[0], tmp_path / "mask.png"
    changes = len(study.list_changes())
    for mask, words in (
        (LEFT_FRUIT | RIGHT_FRUIT, "several pieces"),
        (LEFT_FRUIT[::2, ::2], "80 x 60 pixels"),
        ([(1, 1), (2, 1), (2, 2)], "too small"),
        ([(1, 1), (50, 50)], "three points"),
        ({"a": 1}, "Give the mask as"),
        (tmp_path / "images" / "poor" / "empty.tif", "is no mask"),
    ):
        with pytest.raises(InputError, match=words):
            study.redraw_mask(image, mask)
    with pytest.raises(InputError, match=r"no mask to accept for poor/empty\.tif"):
        study.accept_masks(image, "empty.tif")
    assert len(study.list_changes()) == changes

    for picture in (RIGHT_FRUIT, ~RIGHT_FRUIT):
        Image.fromarray(picture).save(file)
        study.redraw_mask(image, file)
        assert (study.thermal_images.mask(image) == RIGHT_FRUIT).all()
    cut = study.thermal_masks.draft(image, [(115, -9), (200, -9), (200, 200), (115, 200)], stroke="cut")
    assert (cut[:, :115] == RIGHT_FRUIT[:, :115]).all()
    assert not cut[:, 115:].any()
    study.leave_out_images(image)
    study.take_back_images(image)
    assert rows_of(study)["mask"][image] == "redrawn"
    study.reset_masks(image)
    assert rows_of(study)["mask"][image] == "doubtful"
    assert not study.status("thermal").to_do


def test_counts_are_graded_as_the_temperatures_that_they_stand_for(study, tmp_path):
    degrees, counts = tmp_path / "images" / "poor" / "one-01.tif", tmp_path / "counts.png"
    Image.fromarray(np.rint(100 * (tifffile.imread(degrees) + 273.15)).astype(np.uint16)).save(counts)
    expected = study.grade(degrees).quality_percent[0]
    assert study.grade(counts, unit="K", scale=0.01).quality_percent[0] == pytest.approx(expected, abs=1)
    with pytest.raises(InputError, match="whole numbers"):
        study.grade(counts, kind="thermal")


def test_a_stored_outline_gives_the_same_pixels():
    mask = LEFT_FRUIT | np.roll(LEFT_FRUIT, (30, -21), (0, 1)) | np.roll(LEFT_FRUIT, 30, 1)
    assert (drawn_mask(outline_text(mask), mask.shape) == mask).all()
