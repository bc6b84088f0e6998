"""Whole numbers that stand for temperatures, units in headers, and which way up an image is."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import pomescope
from benchmarks.thermal_files import flir_frame, flir_jpeg
from core.errors import InputError
from core.formats.thermal.reader import read_thermal

TRUE_C = np.linspace(10, 22, 12 * 16).reshape(12, 16).round(2)
CENTIKELVIN = np.rint(100 * (TRUE_C + 273.15)).astype(np.uint16)
WRITERS = {
    "a.tif": lambda path, counts: tifffile.imwrite(path, counts, metadata=None),
    "a.png": lambda path, counts: Image.fromarray(counts).save(path),
    "a.npy": np.save,
    "a.csv": lambda path, counts: np.savetxt(path, counts, "%d", ";"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_counts_become_temperatures(tmp_path, name):
    WRITERS[name](file := tmp_path / name, CENTIKELVIN)
    assert read_thermal(file, unit="K", scale=0.01).still == pytest.approx(TRUE_C, abs=1e-3)
    assert read_thermal(file, scale=0.01, offset=-273.15).still == pytest.approx(TRUE_C, abs=1e-3)
    with pytest.raises(InputError, match="--scale"):
        read_thermal(file, unit="K")
    WRITERS[name](file, np.rint(10 * (TRUE_C - 5)).astype(np.uint8))
    assert read_thermal(file, scale=0.1, offset=5).still == pytest.approx(TRUE_C, abs=0.051)


def test_counts_with_thousands_separators_do_not_pass_for_degrees(tmp_path):
    np.savetxt(tmp_path / "a.csv", CENTIKELVIN / 1000, "%.3f", ";")
    with pytest.raises(InputError, match="thousands"):
        read_thermal(tmp_path / "a.csv", scale=0.01, offset=-273.15)


@pytest.mark.parametrize("given", [{"scale": 0}, {"scale": -1}, {"scale": np.nan}, {"offset": np.inf}])
def test_a_scale_that_cannot_be_is_refused(tmp_path, given):
    with pytest.raises(InputError, match=f"--{next(iter(given))} is"):
        read_thermal(tmp_path / "a.tif", **given)


@pytest.mark.parametrize(
    ("counts", "calibration", "given"),
    [
        (CENTIKELVIN, "cf=0\nc0=0.0\nc1=0.01\nvunit=K", {}),
        (CENTIKELVIN, "cf=0\nc0=-273.15\nc1=1.0E-2\nvunit=\\u00B0C", {"unit": "K", "scale": 0.04}),
        (CENTIKELVIN, "cf=0\nc0=0.0\nc1=0.01\nvunit=Gray Value", {"unit": "K"}),
        (np.rint(1e4 * np.sqrt(TRUE_C)).astype(np.uint16), "cf=1\nc0=0\nc1=0\nc2=1.0E-8\nvunit=C", {}),
        (CENTIKELVIN + 32768, "cf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value", {"unit": "K", "scale": 0.01}),
        ((TRUE_C + 273.15).astype(np.float32), "cf=20\nvunit=Kelvin", {}),
    ],
)
def test_the_calibration_of_imagej_is_applied(tmp_path, counts, calibration, given):
    tifffile.imwrite(tmp_path / "a.tif", counts, description=f"ImageJ=1.54f\n{calibration}\n", metadata=None)
    assert read_thermal(tmp_path / "a.tif", **given).still == pytest.approx(TRUE_C, abs=0.002)


def test_another_calibration_of_imagej_is_refused(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", CENTIKELVIN, description="ImageJ=1.54f\ncf=6\nc0=1\nc1=2", metadata=None
    )
    with pytest.raises(InputError, match="32-bit"):
        read_thermal(tmp_path / "a.tif")


@pytest.mark.parametrize("line", ["TempUnit=K", "temperature_unit: K", 'Temp.Unit = "K"', "Einheit;K"])
def test_a_header_states_the_unit(tmp_path, line):
    header = f"[Settings]\nImageWidth=16\nImageHeight=12\n{line}\n\n[Data]"
    np.savetxt(file := tmp_path / "a.asc", TRUE_C + 273.15, "%.2f", "\t", header=header, comments="")
    assert read_thermal(file, unit="F").still == pytest.approx(TRUE_C, abs=1e-3)
    file.write_text("\n".join(file.read_text().splitlines()[:-2]))
    with pytest.raises(InputError, match="height of 12, and has 10"):
        read_thermal(file)


@pytest.mark.parametrize(("degrees", "turns"), [(0, 0), (90, 2), (180, 2), (32767, 0)])
def test_a_flir_image_follows_the_cameras_orientation(tmp_path, degrees, turns):
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(flir_frame(TRUE_C, orientation_deg=degrees)))
    assert read_thermal(tmp_path / "a.jpg").still == pytest.approx(np.rot90(TRUE_C, turns), abs=0.01)


def test_importing_again_with_another_conversion_takes_effect(tmp_path):
    (folder := tmp_path / "camera").mkdir()
    tifffile.imwrite(folder / "counts.tif", CENTIKELVIN, metadata=None)
    tifffile.imwrite(folder / "degrees.tif", TRUE_C.astype(np.float32), metadata={"unit": "C"})
    study = pomescope.create(tmp_path / "study")

    def imported(**given):
        notes = " ".join(study.import_thermal(folder, **given).notes)
        assert study.thermal_images.read("degrees.tif").still == pytest.approx(TRUE_C)
        return study.thermal_images.read("counts.tif").still, notes

    assert "1 hold whole numbers" in imported()[1]
    assert imported(scale=0.01, offset=-200)[0] == pytest.approx(TRUE_C + 73.15, abs=1e-3)
    values, notes = imported(unit="K", scale=0.01)
    assert values == pytest.approx(TRUE_C, abs=1e-3)
    assert "The unit does not apply to 1 file(s), which state their own: degrees.tif" in notes
    values, notes = imported()
    assert values == pytest.approx(TRUE_C, abs=1e-3)
    assert "whole numbers" not in notes
