"""Grids of voxels as a scanner sees them."""

from itertools import product

import numpy as np

from core.ct.geometry import ConeGeometry, rays_of
from core.ct.transform import Grid


def default_grid(geometry: ConeGeometry) -> Grid:
    """Lays out rows x columns x columns voxels around the axis, each the size of a pixel there."""
    voxel_mm = geometry.voxel_mm
    corner = -(geometry.columns - 1) / 2 * voxel_mm
    bottom = geometry.centre_z_mm - (geometry.rows - 1) / 2 * voxel_mm
    return Grid((geometry.rows, geometry.columns, geometry.columns), voxel_mm, (corner, corner, bottom))


def part_of(grid: Grid, first: np.ndarray, stop: np.ndarray) -> Grid:
    """Cuts out the voxels from index `first` up to `stop`, both `[z, y, x]`."""
    depth, height, width = (stop - first).tolist()
    x, y, z = grid.index_to_mm.apply(first[::-1]).tolist()
    return Grid((depth, height, width), grid.voxel_mm, (x, y, z))


def slab_of(grid: Grid, slices: slice) -> Grid:
    """Cuts out a run of whole slices."""
    first, stop, _ = slices.indices(grid.shape[0])
    return part_of(grid, np.array([first, 0, 0]), np.array([stop, *grid.shape[1:]]))


def to_millimetres(grid: Grid) -> np.ndarray:
    """Builds the 4 x 4 matrix from (x index, y index, z index, 1) to scanner coordinates."""
    matrix = np.diag([grid.voxel_mm, grid.voxel_mm, grid.voxel_mm, 1.0])
    matrix[:3, 3] = grid.origin_mm
    return matrix


def bordered_rays(grid: Grid, geometry: ConeGeometry) -> tuple[np.ndarray, np.ndarray]:
    """Computes `rays_of` the upright columns, in voxels of the grid with one more on all four sides."""
    border = np.array([0, 1, 1])
    return rays_of(geometry.upright_matrices() @ to_millimetres(part_of(grid, -border, grid.shape + border)))


def rows_needed(matrices: np.ndarray, rows: int, grid: Grid) -> slice:
    """Finds those of a detector's `rows` on which the grid falls in any view."""
    corners = np.array([(*corner, 1) for corner in product(*((0, side - 1) for side in grid.shape[::-1]))])
    _, heights, depths = (matrices @ to_millimetres(grid) @ corners.T).transpose(1, 0, 2)
    if depths.min() <= 0:
        return slice(0, rows)
    first = int(np.clip((heights / depths).min() - 1, 0, rows - 1))
    return slice(first, int(np.clip((heights / depths).max() + 3, first + 1, rows)))


def within(grid: Grid, radius_mm: float) -> np.ndarray:
    """Marks, as `[y, x]`, the columns of voxels that are that near to the axis."""
    x, y = (grid.origin_mm[axis] + grid.voxel_mm * np.arange(grid.shape[2 - axis]) for axis in (0, 1))
    return np.hypot(x, y[:, None]) <= radius_mm
