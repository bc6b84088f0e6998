"""Views that were saved as pictures, or inverted, on their way from the scanner."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

from core.ct.geometry import even_angles
from core.errors import InputError
from core.formats.projections.reader import read_projection_scan
from tests.core.ct.scans import BEAM, CENTRED, DARK, counts_of, write_scan

GEOMETRY = replace(CENTRED, angles_deg=even_angles(12))
COUNTS = counts_of(GEOMETRY, noise=0.01)
DESCRIPTION = """
source_to_axis_mm = 800
source_to_detector_mm = 1000
pixel_mm = 1.5
views = 12
step_deg = 30
object_turns = "clockwise"
view_files = "view*"
"""


def write_views(folder, views, white_level, suffix=".tif"):
    for number, view in enumerate(views):
        Image.fromarray(view).save(folder / f"view{number}{suffix}")
    (folder / "scanner.toml").write_text(f"{DESCRIPTION}white_level = {white_level}")
    return folder


def test_pictures_are_called_what_they_are(tmp_path):
    with pytest.raises(InputError, match="is a PNG picture, as are 11 more") as raised:
        read_projection_scan(write_views(tmp_path, COUNTS, DARK + BEAM, ".png"))
    assert len(raised.value.problems) == 1
    for view in list(write_scan(tmp_path / "flexray", GEOMETRY, COUNTS).glob("scan_*.tif")):
        Image.fromarray(tifffile.imread(view)).save(view.with_suffix(".png"))
        view.unlink()
    with pytest.raises(InputError, match="is a PNG picture"):
        read_projection_scan(tmp_path / "flexray")


@pytest.mark.parametrize(
    ("views", "white_level"),
    [(65535 - COUNTS, 65535), (-np.log((COUNTS - DARK) / BEAM).astype(np.float32), 1)],
)
def test_negatives_and_attenuation_are_refused(tmp_path, views, white_level):
    with pytest.raises(InputError, match="inverted"):
        read_projection_scan(write_views(tmp_path, views, white_level))


@pytest.mark.parametrize("pattern", ["scan_*.tif", "*.tif"])
def test_negatives_with_a_dark_and_a_flat_are_refused(tmp_path, pattern):
    for file in write_scan(tmp_path / "a", GEOMETRY, COUNTS).glob(pattern):
        tifffile.imwrite(file, 65535 - tifffile.imread(file))
    with pytest.raises(InputError, match="inverted"):
        read_projection_scan(tmp_path / "a")


@pytest.mark.parametrize("columns", [slice(None), slice(25, 55)])
def test_a_beam_that_fades_to_its_sides_is_no_inversion(tmp_path, columns):
    counts = COUNTS[:, 20:52, columns]
    fading = 1 - 0.8 * np.linspace(-1, 1, counts.shape[2]) ** 2
    geometry = replace(GEOMETRY, rows=32, columns=counts.shape[2])
    views = (DARK + (counts - DARK) * fading).astype(np.uint16)
    assert read_projection_scan(write_scan(tmp_path / "a", geometry, views, flat=DARK + BEAM * fading))
