"""Finds the axis, and the direction of turning, from rays that were measured twice.

In the source's plane, a ray at fan angle g is measured again from the other side: at -g, after a further
turn of pi - 2 g. The axis is where that holds best.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from core.ct.geometry import ConeGeometry
from core.ct.reconstruction.preprocessing import ViewReader, gathered
from core.ct.reconstruction.redundancy import arc_of

MOST_VIEWS = 480
SEARCH_VIEWS = 48
"""Enough to find the axis to a pixel; all the views then refine it."""
LEAST_OVERLAP = 0.05
"""The share of the detector's width that must lie on each side of the axis."""
WORST_MISMATCH = 0.35
"""Unrelated rays score 1 and equal ones 0. Above this, the best axis is no evidence."""
LEAST_PAIRED = 0.02
"""The share of the sinogram's structure that must have been measured twice."""


@dataclass(frozen=True)
class AxisEstimate:
    axis_offset_mm: float
    turns_other_way: bool


def estimate_axis(read: ViewReader, geometry: ConeGeometry, z_mm: float) -> AxisEstimate | None:
    """Finds the axis in a level band at `z_mm`, best near the source's height.

    None if the data cannot tell.
    """
    views = np.arange(0, geometry.views, -(-geometry.views // MOST_VIEWS))
    slopes = gaussian_filter1d(_level_sinogram(read, geometry, views, z_mm), 1.5, order=1, mode="nearest")
    stated = geometry.of_views(views)
    column, mismatch = _best_axis(slopes, stated)
    other_column, other_mismatch = _best_axis(slopes, stated.turned_other_way())
    turns_other_way = other_mismatch < min(mismatch / 2, mismatch - 0.03, WORST_MISMATCH)
    if turns_other_way:
        column, mismatch = other_column, other_mismatch
    if mismatch > WORST_MISMATCH:
        return None
    return AxisEstimate(float(_level_x_mm(geometry, column)) / geometry.magnification, bool(turns_other_way))


def _level_x_mm(geometry: ConeGeometry, column: np.ndarray | float) -> np.ndarray:
    return geometry.detector_x_mm + (np.asarray(column) - (geometry.columns - 1) / 2) * geometry.pixel_mm


def _level_sinogram(read: ViewReader, geometry: ConeGeometry, views: np.ndarray, z_mm: float) -> np.ndarray:
    """`[view, column]` along a level line, which on a rolled detector crosses rows."""
    reach = max(geometry.columns // 100, 1)
    band_mm = np.arange(-reach, reach + 1)[:, None] * geometry.pixel_mm
    height_mm = (z_mm - geometry.source_z_mm) * geometry.magnification
    rows, columns = geometry.pixel_at(_level_x_mm(geometry, np.arange(geometry.columns)), height_mm + band_mm)
    rows, columns = rows.clip(0, geometry.rows - 1.001), columns.clip(0, geometry.columns - 1.001)
    first, stop = int(rows.min()), int(rows.max()) + 2
    return gathered(
        read, views, slice(first, stop), reduce=lambda band: _band_means(band, rows - first, columns)
    )


def _best_axis(slopes: np.ndarray, geometry: ConeGeometry) -> tuple[float, float]:
    """The column on which the axis falls, and its mismatch."""
    arc = arc_of(geometry)
    order = np.argsort(arc.positions_rad)
    slopes, positions = slopes[order], arc.positions_rad[order]
    if arc.is_full:
        slopes, positions = np.vstack([slopes, slopes[:1]]), np.append(positions, positions[0] + 2 * np.pi)
    step = (positions[-1] - positions[0]) / (len(positions) - 1)
    ray_angles = np.arctan2(
        _level_x_mm(geometry, np.arange(geometry.columns)), geometry.source_to_detector_mm
    )

    def mismatches(candidates: np.ndarray, stride: int) -> np.ndarray:
        axis_angles = np.interp(candidates, np.arange(geometry.columns), ray_angles)[:, None]
        mirrored = np.interp(2 * axis_angles - ray_angles, ray_angles, np.arange(geometry.columns), -1, -1)
        turns = (np.pi - 2 * (ray_angles - axis_angles)) / step
        return _mismatches(slopes, mirrored, turns, 2 * np.pi / step, stride)

    spare = max(int(LEAST_OVERLAP * geometry.columns), 3)
    columns = np.arange(spare, geometry.columns - spare, dtype=float)
    rough = mismatches(columns, max(len(slopes) // SEARCH_VIEWS, 1) if arc.is_full else 1)
    near = columns[np.argmin(rough)] + np.arange(-1, 1.1, 0.25)
    fine = mismatches(near, 1)
    best = int(np.clip(np.argmin(fine), 1, len(near) - 2))
    before, at, after = fine[best - 1 : best + 2]
    curvature = before - 2 * at + after
    if curvature <= 0:
        return near[best], 1.0
    return near[best] + 0.25 * np.clip((before - after) / (2 * curvature), -1, 1), at


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _bilinear(image: np.ndarray, row: float, column: float) -> float:
    y, x = np.uint64(row), np.uint64(column)
    y1, x1 = y + np.uint64(1), x + np.uint64(1)
    low = image[y, x] + (column - x) * (image[y, x1] - image[y, x])
    high = image[y1, x] + (column - x) * (image[y1, x1] - image[y1, x])
    return low + (row - y) * (high - low)


@njit(cache=True, nogil=True, fastmath=True)
def _band_means(views: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    means = np.zeros((len(views), rows.shape[1]), np.float32)
    for view in range(len(views)):
        image = views[view]
        for line in range(len(rows)):
            for column in range(rows.shape[1]):
                means[view, column] += _bilinear(image, rows[line, column], columns[line, column])
    return means / np.float32(len(rows))


@njit(cache=True, nogil=True, fastmath=True)
def _mismatches(
    slopes: np.ndarray, mirrored: np.ndarray, turns: np.ndarray, period: float, stride: int
) -> np.ndarray:
    """For each candidate axis, how far the slopes of opposite rays are from cancelling.

    Slopes ignore the tube's drift. `mirrored` and `turns` are `[candidate, column]`, in columns and views.
    """
    views, columns = slopes.shape
    least_energy = LEAST_PAIRED * np.sum(slopes[::stride] ** 2)
    scores = np.ones(len(mirrored))
    for candidate in range(len(mirrored)):
        misfit, energy = 0.0, 0.0
        for view in range(0, views, stride):
            for column in range(columns):
                opposite, later = mirrored[candidate, column], view + turns[candidate, column]
                later = later - period if later >= period else later
                if 0 <= opposite < columns - 1 and 0 <= later < views - 1:
                    here, there = slopes[view, column], _bilinear(slopes, later, opposite)
                    misfit += (here + there) ** 2
                    energy += here**2 + there**2
        if energy > least_energy:
            scores[candidate] = misfit / energy
    return scores
