import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import tifffile

from benchmarks.fdk_reference import PHANTOM, exact_views
from core.ct.geometry import even_angles
from core.ct.reconstruction.pipeline import reconstruct
from core.errors import InputError
from core.formats.projections.reader import is_projection_folder, read_projection_scan
from tests.core.ct.scans import ASKEW, BEAM, DARK, assert_is_the_phantom, counts_of

GEOMETRY = replace(ASKEW, angles_deg=even_angles(100, range_deg=-200))
DESCRIPTION = """
source_to_axis_mm = 800
source_to_detector_mm = 1000
pixel_mm = 1.5
views = 100
step_deg = 2
object_turns = "anticlockwise"
view_files = "*.tif"
dark_files = "dark.tif"
flat_files = "flat*.tif"
axis_offset_mm = 2.3
detector_x_mm = 1.1
detector_z_mm = -6
roll_deg = 1
scan_date = 2024-03-05
"""


@pytest.fixture
def folder(tmp_path):
    for number, view in enumerate(counts_of(GEOMETRY), 1):
        tifffile.imwrite(tmp_path / f"apple7_{number}.tif", view[::-1])
    for name, level in (("dark", DARK), ("flat1", DARK + BEAM)):
        tifffile.imwrite(tmp_path / f"{name}.tif", np.full((72, 80), level, np.uint16))
    (tmp_path / "scanner.toml").write_text(DESCRIPTION, encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def test_another_scanners_short_scan(folder):
    assert is_projection_folder(folder)
    scan = read_projection_scan(folder)
    assert (scan.geometry, scan.scan_date, scan.simulated) == (GEOMETRY, date(2024, 3, 5), False)
    assert_is_the_phantom(reconstruct(scan).volume)


def test_corrected_float_images_stored_bottom_first(tmp_path):
    for number, view in enumerate(exact_views(PHANTOM, GEOMETRY)):
        tifffile.imwrite(tmp_path / f"{number:04}.tif", np.exp(-view))
    description = re.sub(r"dark_files.*\n.*", 'white_level = 1\nfirst_row = "bottom"', DESCRIPTION)
    (tmp_path / "scanner.toml").write_text(description.replace("step_deg = 2", "last_angle_deg = 198"))
    assert_is_the_phantom(reconstruct(read_projection_scan(tmp_path)).volume)


def test_the_manuals_example_is_a_whole_description(tmp_path):
    manual = (Path(__file__).parents[4] / "docs" / "formats" / "projections.md").read_text(encoding="utf-8")
    (tmp_path / "scanner.toml").write_text(manual.split("```toml")[1].split("```")[0])
    with pytest.raises(InputError) as raised:
        read_projection_scan(tmp_path)
    assert all("no file beside it matches" in problem for problem in raised.value.problems)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pixel_mm = 1.5", "", "'pixel_mm' is missing"),
        ("roll_deg", "rol_deg", "'rol_deg' is not a known key"),
        ("1.5", "1,5", "line 4"),
        ("1.5", "nan", "finite"),
        ("1.5", "150", "lengths are in mm"),
        ("= 800", "= 1800", "more than"),
        ("anticlockwise", "left", "'clockwise' or 'anticlockwise'"),
        ("step_deg = 2", "", "either 'step_deg' or 'last_angle_deg'"),
        ("step_deg = 2", "step_deg = 0.035", "at least 180"),
        ("flat*", "white*", "no file beside it matches flat_files"),
        ("views = 100", "views = 110", "apple7_101.tif: is missing"),
        ("views = 100", "views = 95", "100 files match"),
    ],
)
def test_a_mistake_is_named(folder, old, new, cause):
    (folder / "scanner.toml").write_text(DESCRIPTION.replace(old, new))
    with pytest.raises(InputError, match=re.escape(cause)):
        read_projection_scan(folder)
