"""Line integrals through a volume, by Joseph's method on the CPU."""

import numpy as np
from numba import njit

from core.ct.geometry import ConeGeometry
from core.ct.reconstruction.column_blending import BLOCK, BORDER, add_stretched, aligned_zeros, whole_blocks
from core.ct.reconstruction.scanner_grid import bordered_rays, slab_of
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.parallel import core_count, in_threads

SLAB_VOXELS = 1 << 26
"""A large volume is projected a slab at a time, which bounds the float32 copy that is made of it."""


def cpu_project(volume: Volume, geometry: ConeGeometry) -> np.ndarray:
    """Computes float32 line integrals `[view, row, column]`, with rows rising with z."""
    views = np.zeros((geometry.views, geometry.rows, geometry.columns), np.float32)
    depth, height, width = volume.shape
    thickness = max(SLAB_VOXELS // (height * width), BLOCK)
    for bottom in range(0, depth, thickness):
        _add_slab(views, volume, slice(bottom, bottom + thickness), geometry)
    views *= geometry.ray_lengths_mm().astype(np.float32)
    return views


def _add_slab(views: np.ndarray, volume: Volume, slab: slice, geometry: ConeGeometry) -> None:
    stored = volume.stored[slab]
    depth, height, width = stored.shape
    voxels = np.zeros((height + 2, width + 2, depth + 2 * BORDER), np.float32)

    def stand_up(ys: np.ndarray) -> None:
        for y in ys:
            plane = stored[:, y] * np.float32(volume.scale) + np.float32(volume.offset)
            voxels[y + 1, 1:-1, BORDER:-BORDER] = plane.T

    in_threads(stand_up, np.array_split(np.arange(height), core_count()))
    sources, to_rays = bordered_rays(slab_of(Grid.of(volume), slab), geometry)
    shifts = geometry.row_shifts()
    spare = int(np.ceil(np.abs(shifts).max()))

    def cast(chosen: np.ndarray) -> None:
        upright = aligned_zeros(geometry.columns + 2 * spare + 1, whole_blocks(geometry.rows))
        for view in chosen:
            _cast_rays(voxels, sources[view], to_rays[view], -spare, upright)
            _add_rolled(upright, shifts + spare, views[view])

    in_threads(cast, np.array_split(np.arange(geometry.views), core_count()))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cast_rays(
    voxels: np.ndarray, source: np.ndarray, to_ray: np.ndarray, first_column: int, sums: np.ndarray
) -> None:
    """Fills `sums[column, row]` with the mean along the whole of each ray; `voxels` is `[y, x, z]`.

    `to_ray` takes (column, row, 1) to the vector from the source to that pixel, in voxels.
    """
    height, width, length = voxels.shape
    flat_voxels, flat_sums, rows = voxels.reshape(-1), sums.reshape(-1), sums.shape[1]
    sizes, strides = (width, height), (length, width * length)
    sums[:] = 0
    for index in range(len(sums)):
        column = index + first_column
        ray = (to_ray[0, 0] * column + to_ray[0, 2], to_ray[1, 0] * column + to_ray[1, 2])
        rise, rise_per_row = to_ray[2, 0] * column + to_ray[2, 2], to_ray[2, 1]
        along = 0 if abs(ray[0]) > abs(ray[1]) else 1
        across, per_plane = 1 - along, 1 / ray[along]
        first_row, stop_row = rows, 0
        for plane in (0, sizes[along]):
            share = max((plane - source[along]) * per_plane, 1e-6)
            lowest = ((-1 - source[2]) / share - rise) / rise_per_row
            highest = ((length - 2 * BORDER - source[2]) / share - rise) / rise_per_row
            first_row = min(first_row, int(max(lowest, 0)) // BLOCK * BLOCK)
            stop_row = max(stop_row, int(min(highest / BLOCK + 1, rows // BLOCK)) * BLOCK)
        for plane in range(1, sizes[along] - 1):
            share = (plane - source[along]) * per_plane
            crossing = source[across] + share * ray[across]
            if share <= 0 or not 0 <= crossing < sizes[across] - 1:
                continue
            left = plane * strides[along] + int(crossing) * strides[across]
            on_right = (crossing - int(crossing)) * abs(per_plane)
            start = source[2] + share * (rise + first_row * rise_per_row)
            add_stretched(
                flat_sums,
                index * rows + first_row,
                stop_row - first_row,
                flat_voxels,
                left,
                left + strides[across],
                length,
                abs(per_plane) - on_right,
                on_right,
                start,
                share * rise_per_row,
            )


@njit(cache=True, nogil=True, fastmath=True)
def _add_rolled(upright: np.ndarray, shifts: np.ndarray, view: np.ndarray) -> None:
    for row in range(view.shape[0]):
        whole = int(shifts[row])
        share = np.float32(shifts[row] - whole)
        for column in range(view.shape[1]):
            left, right = upright[column + whole, row], upright[column + whole + 1, row]
            view[row, column] += left + share * (right - left)
