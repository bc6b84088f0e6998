"""Whether FDK's handling of a rolled detector is as true to a phantom as the textbook's.

python -m benchmarks.fdk_roll [--roll-deg ANGLE...] [--shrink FACTOR]

The textbook reads the rolled detector by bilinear interpolation. Pomescope first moves each filtered row by a
fraction of a pixel, so the two interpolate differently. Each is held against the phantom itself, as are rows
moved at two samples a pixel, which Pomescope keeps for a large roll.
At the paper's size it needs 5 GB of memory.
"""

import argparse
from dataclasses import astuple, dataclass, replace
from unittest.mock import patch

import numpy as np

from benchmarks.fdk_reference import GEOMETRY, PHANTOM, Ellipsoid, exact_fdk, exact_views, voxel_centres_mm
from core.ct.geometry import even_angles
from core.ct.reconstruction import filtering
from core.ct.reconstruction.fdk import fdk
from core.ct.reconstruction.scanner_grid import default_grid, part_of

PHANTOMS = {
    "balls": PHANTOM,
    "fine parts": (
        Ellipsoid((-4, 5, -2), (33, 36, 39), 0.02),
        Ellipsoid((-9, 4, 22), (9, 5, 4), -0.012),
        Ellipsoid((13, 7, -24), (3, 8, 6), 0.008),
        Ellipsoid((0, 5, 0), (2.5, 6, 11), -0.02),
        Ellipsoid((-20, 6, -12), (2, 2, 2), 0.015),
    ),
}
PLANE = 523
"""The y of an upright plane through the phantoms' parts. A level slice would not do: rows move about the
middle of those that are read, and so hardly at all for one slice."""
DRAWS, EDGE_VOXELS = 120_000, 2
NOISE = 0.01
"""Of a line integral: about what 45,000 photons leave behind a fruit."""


@dataclass(frozen=True)
class Errors:
    """RMS, as shares of the body's attenuation. All but the last are from the phantom."""

    away_from_edges: float
    at_edges: float
    everywhere: float
    from_textbook: float


def measure(phantom: tuple[Ellipsoid, ...], roll_deg: float, shrink: int) -> dict[tuple[str, str], Errors]:
    """By the kind of views, and then the way of reconstructing."""
    angles_deg, random = even_angles(GEOMETRY.views // shrink), np.random.default_rng(0)
    geometry = replace(GEOMETRY.binned(shrink), angles_deg=angles_deg, roll_deg=roll_deg)
    whole, plane = default_grid(geometry), PLANE // shrink
    grid = part_of(whole, np.array([0, plane, 0]), np.array([whole.shape[0], plane + shrink, whole.shape[2]]))
    voxels, margin_mm = random.integers(grid.shape, size=(DRAWS // shrink, 3)), EDGE_VOXELS * grid.voxel_mm
    voxels = voxels[phantom[0].holds(voxel_centres_mm(grid, voxels), grown_mm=margin_mm)]
    points_mm, views = voxel_centres_mm(grid, voxels), exact_views(phantom, geometry)
    truth = sum(part.attenuation * part.holds(points_mm) for part in phantom)
    at_edge = np.any(
        [p.holds(points_mm, grown_mm=margin_mm) != p.holds(points_mm, grown_mm=-margin_mm) for p in phantom],
        axis=0,
    )

    def errors(found: np.ndarray, textbook: np.ndarray) -> Errors:
        gaps = ((found - truth)[~at_edge], (found - truth)[at_edge], found - truth, found - textbook)
        return Errors(*(np.sqrt(np.mean(gap**2)) / phantom[0].attenuation for gap in gaps))

    def of_each_way(kind: str) -> dict[tuple[str, str], Errors]:
        textbook, ours = exact_fdk(views, geometry, points_mm), fdk(views, geometry, grid).stored[*voxels.T]
        with patch.object(filtering, "FINE_FROM_ROLL_DEG", 0):
            fine = fdk(views, geometry, grid).stored[*voxels.T]
        ways = {"textbook": textbook, "Pomescope": ours, "two samples a pixel": fine}
        return {(kind, way): errors(found, textbook) for way, found in ways.items()}

    exact = of_each_way("exact")
    for view in views:
        view += NOISE * random.standard_normal(view.shape, np.float32)
    return exact | of_each_way("noisy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--roll-deg", type=float, nargs="+", default=[GEOMETRY.roll_deg])
    parser.add_argument("--shrink", type=int, default=1, help="divide the views, rows and columns by this")
    options = parser.parse_args()
    print("Simulated. RMS from the phantom, as a share of the body's attenuation.")
    print("| roll | phantom | views | way | away from edges | at edges | everywhere | from the textbook |")
    for roll_deg in options.roll_deg:
        for name, phantom in PHANTOMS.items():
            for labels, errors in measure(phantom, roll_deg, options.shrink).items():
                cells = (f"{roll_deg}°", name, *labels, *(f"{error:.3%}" for error in astuple(errors)))
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
