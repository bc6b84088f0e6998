from dataclasses import replace

import numpy as np
import pytest

from benchmarks import fdk_roll
from benchmarks.fdk_reference import (
    PHANTOM,
    exact_fdk,
    exact_views,
    phantom_errors,
    relative_rms,
    voxel_centres_mm,
    voxels_inside,
)
from core.ct.geometry import even_angles
from core.ct.reconstruction import backprojection, cpu_fdk
from core.ct.reconstruction.fdk import fdk
from core.ct.reconstruction.filtering import FINE_FROM_ROLL_DEG
from core.ct.reconstruction.scanner_grid import default_grid
from core.ct.transform import Grid
from tests.core.ct.scans import ASKEW, CENTRED, assert_is_the_phantom

WIDE = replace(ASKEW, source_to_axis_mm=150.0, source_to_detector_mm=187.5, roll_deg=-2.0)
GEOMETRIES = {
    "centred": CENTRED,
    "askew": ASKEW,
    "backwards": replace(ASKEW, angles_deg=even_angles(120, range_deg=-360, first_deg=40)),
    "short": replace(ASKEW, angles_deg=even_angles(100, range_deg=192, first_deg=300)),
    "short backwards": replace(ASKEW, angles_deg=even_angles(100, range_deg=-230)),
    "first view repeated": replace(ASKEW, angles_deg=tuple(np.linspace(0, 360, 121))),
    "more than a turn": replace(ASKEW, angles_deg=even_angles(150, range_deg=430)),
    "uneven": replace(ASKEW, angles_deg=(*even_angles(90, range_deg=90), *np.arange(90, 360, 3))),
}


@pytest.mark.parametrize("name", GEOMETRIES)
def test_exact_projections_come_back(name):
    assert_is_the_phantom(fdk(exact_views(PHANTOM, GEOMETRIES[name]), GEOMETRIES[name]))


@pytest.mark.parametrize("mirror", [np.s_[:, ::-1], np.s_[:, :, ::-1], np.s_[::-1]])
def test_the_phantom_shows_up_a_mirror(mirror):
    assert phantom_errors(fdk(exact_views(PHANTOM, CENTRED)[mirror], CENTRED))[0] > 0.5


@pytest.mark.parametrize(
    ("geometry", "grid", "tolerance"),
    [
        (replace(WIDE, roll_deg=0), None, 1e-4),
        (WIDE, None, 0.01),
        (replace(WIDE, roll_deg=0), Grid((21, 30, 33), 2.9, (-45, -42, -28)), 1e-4),
        (replace(ASKEW, roll_deg=0), Grid((37, 20, 25), 0.5, (10, 0, 8)), 1e-4),
    ],
)
def test_equals_the_textbook(geometry, grid, tolerance, monkeypatch):
    monkeypatch.setattr(backprojection, "SLAB", 32)
    monkeypatch.setattr(cpu_fdk, "BATCH_PIXELS", 1)
    views, grid = exact_views(PHANTOM, geometry), grid or default_grid(geometry)
    inside = voxels_inside(PHANTOM[0], grid, draws=4000)
    exact = exact_fdk(views, geometry, voxel_centres_mm(grid, inside))
    assert relative_rms(fdk(views, geometry, grid).stored[*inside.T], exact) < tolerance


def test_undoing_roll_costs_little_sharpness_adds_no_ripples_and_lowers_noise():
    """At the largest roll that is undone at one sample a pixel, where rows move by every fraction."""
    found = fdk_roll.measure(fdk_roll.PHANTOMS["fine parts"], FINE_FROM_ROLL_DEG, shrink=4)
    ours, textbook = found["exact", "Pomescope"], found["exact", "textbook"]
    assert ours.at_edges < 1.03 * textbook.at_edges
    assert ours.away_from_edges < 1.03 * textbook.away_from_edges
    assert found["noisy", "Pomescope"].away_from_edges < 0.92 * found["noisy", "textbook"].away_from_edges
    assert found["exact", "two samples a pixel"].from_textbook < 0.0015


def test_is_linear_in_the_views():
    views = exact_views(PHANTOM, ASKEW)
    parts = fdk(views, ASKEW).stored + 0.3 * fdk(views**2, ASKEW).stored
    assert np.abs(fdk(views + 0.3 * views**2, ASKEW).stored - parts).max() < 1e-6


def test_views_must_fit_the_geometry():
    with pytest.raises(ValueError, match="do not fit"):
        fdk(np.zeros((3, 72, 80), np.float32), CENTRED)
