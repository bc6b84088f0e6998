"""Coarser views of a scan: means over blocks of pixels, and over neighbouring views."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.ct.geometry import ConeGeometry
from core.ct.reconstruction.preprocessing import ViewReader
from core.ct.reconstruction.redundancy import arc_of
from core.ct.reduction import add_blocks

RIM_STEP_VOXELS = 2.2
"""How far the rim of the field may move from one binned view to the next. In the CT paper's scans it is 2.1
voxels, and further apart the views would leave streaks."""
FEWEST_PIXELS_A_SIDE = 8


def most_binning(geometry: ConeGeometry) -> int:
    """Finds the largest factor that leaves views worth reconstructing."""
    return max(min(geometry.rows, geometry.columns) // FEWEST_PIXELS_A_SIDE, 1)


def binned_views(read: ViewReader, geometry: ConeGeometry, factor: int) -> tuple[ViewReader, ConeGeometry]:
    """Returns a reader of views whose pixels are `factor` times as wide, and their geometry.

    Every view counts, so no dose is thrown away. They are averaged after `read` has checked and corrected
    them, so a faulty pixel or view is dealt with as it is at full resolution.
    """
    if factor == 1:
        return read, geometry
    coarse = geometry.binned(factor)
    groups = _neighbouring_views(coarse)
    angles_deg = np.array(geometry.angles_deg)
    coarse = replace(coarse, angles_deg=tuple(_mean_deg(angles_deg[group]) for group in groups))
    return block_reader(read, groups, factor, coarse), coarse


def block_reader(
    read: ViewReader, groups: Sequence[np.ndarray], factor: int, coarse: ConeGeometry
) -> ViewReader:
    """Makes a reader whose view `n` is the mean of the views `groups[n]`, in blocks `factor` pixels wide."""

    def read_binned(views: np.ndarray, rows: slice) -> np.ndarray:
        first, stop, _ = rows.indices(coarse.rows)
        means = np.zeros((len(views), stop - first, coarse.columns), np.float32)
        for view, mean in zip(views, means, strict=True):
            for member in groups[view][:, None]:  # One at a time, which stays in the processor's cache.
                add_blocks(read(member, slice(first * factor, stop * factor)), factor, mean)
            mean /= len(groups[view]) * factor**2
        return means

    return read_binned


def _neighbouring_views(geometry: ConeGeometry) -> list[np.ndarray]:
    """Groups the views' numbers by angle, in whatever order they were taken. Sparse views stay single."""
    positions_rad = arc_of(geometry).positions_rad
    order = np.argsort(positions_rad, kind="stable")
    allowed_rad = RIM_STEP_VOXELS * geometry.voxel_mm / geometry.field_radius_mm
    size = max(int(allowed_rad / np.diff(positions_rad[order]).max()), 1)
    # The groups that are one view short are spread over the turn.
    edges = np.linspace(0, geometry.views, -(-geometry.views // size) + 1).round().astype(int)
    return np.split(order, edges[1:-1])


def _mean_deg(angles_deg: np.ndarray) -> float:
    """Of angles that lie close together, perhaps on either side of 360."""
    return float(angles_deg[0] + np.mean((angles_deg - angles_deg[0] + 180) % 360 - 180))
