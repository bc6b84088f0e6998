"""What a folder that is to be graded is taken for."""

import numpy as np
import pytest
import SimpleITK
import tifffile
from PIL import Image

from jobs.actions.grading.inputs import kind_of

Z, Y, X = np.mgrid[-32:32, -32:32, -32:32]
RADIUS = np.sqrt(X**2 + Y**2 + Z**2)
FRUIT = (0.8 * ((RADIUS < 27) & (RADIUS > 4)) + np.random.default_rng(0).normal(0, 0.03, X.shape)).astype("f")
INTEGRALS = 0.03 * FRUIT.sum(1)


def saved(folder, pictures):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        tifffile.imwrite(folder / f"{number:03}.tif", picture)
    return folder


def kind(path):
    return kind_of(path, thermal=False, radiographs=True)


@pytest.mark.parametrize("part", [slice(None), slice(20, 44), slice(0, 40)])
def test_slices_are_a_scan_however_much_of_the_fruit_they_cover(tmp_path, part):
    assert kind(saved(tmp_path, 1000 * FRUIT[part] + 300)) == "scans"


@pytest.mark.parametrize("empty", [None, 0, 5, 9])
@pytest.mark.parametrize("shown", [lambda p: p, lambda p: 9000 * np.exp(-p)], ids=["integrals", "counts"])
def test_radiographs_stay_radiographs_beside_an_empty_frame(tmp_path, shown, empty):
    assert kind(saved(tmp_path, [shown(INTEGRALS * (n != empty)) for n in range(10)])) == "radiographs"


def test_a_stray_picture_does_not_hide_the_scans_beside_it(tmp_path):
    for name in ("volumes", "stacks"):
        (tmp_path / name).mkdir()
        Image.new("RGB", (40, 30), "red").save(tmp_path / name / "a picture.png")
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(FRUIT), tmp_path / "volumes" / "b1.nii")
    saved(tmp_path / "stacks" / "b1", 1000 * FRUIT + 300)
    assert kind(tmp_path / "volumes") == kind(tmp_path / "stacks") == "scans"
