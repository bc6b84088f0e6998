"""Values and gradients between voxels, from a quadratic B-spline.

The spline is not prefiltered, so it also smooths by half a voxel, and only where it is read.
"""

import numpy as np
from numba import njit

from core.ct.volume import Volume

SPLINE_SIGMA_VOXELS = 0.5


def sample(image: Volume, points_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reads stored values at points (..., 3), and their gradients per mm. Both are NaN outside the image."""
    indices = ((points_mm - image.origin_mm) / image.voxel_mm).reshape(-1, 3)
    samples = np.full((len(indices), 4), np.nan)
    _sample(image.stored, indices, samples)
    samples = samples.reshape(*points_mm.shape[:-1], 4)
    return samples[..., 0], samples[..., 1:] / image.voxel_mm


def points_of(image: Volume, mask: np.ndarray, *, most: int | None = None) -> np.ndarray:
    """Lists the mask's voxels as rows of (x, y, z) in mm, evenly thinned if there are more than `most`."""
    indices = np.flatnonzero(mask)
    indices = indices[:: 1 + len(indices) // most] if most else indices
    return np.column_stack(np.unravel_index(indices, mask.shape)[::-1]) * image.voxel_mm + image.origin_mm


@njit(cache=True, nogil=True)
def _sample(voxels: np.ndarray, indices: np.ndarray, samples: np.ndarray) -> None:
    for row in range(len(indices)):
        x, y, z = indices[row, 0], indices[row, 1], indices[row, 2]
        if holds(voxels, x, y, z):
            samples[row, 0], samples[row, 1], samples[row, 2], samples[row, 3] = spline_at(voxels, x, y, z)


@njit(cache=True, nogil=True)
def holds(voxels: np.ndarray, x: float, y: float, z: float) -> bool:
    """Tells whether all 27 voxels around this position exist."""
    depth, height, width = voxels.shape
    return 0.5 <= x < width - 1.5 and 0.5 <= y < height - 1.5 and 0.5 <= z < depth - 1.5


@njit(cache=True, nogil=True, fastmath=True)
def spline_at(voxels: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """Returns the value and its slopes per voxel along x, y and z, at a position that the array `holds`."""
    i, j, k = int(x - 0.5), int(y - 0.5), int(z - 0.5)
    weight_x, slope_x = _weights(x - i - 1)
    weight_y, slope_y = _weights(y - j - 1)
    weight_z, slope_z = _weights(z - k - 1)
    value = along_x = along_y = along_z = 0.0
    for dz in range(3):
        plane = plane_x = plane_y = 0.0
        for dy in range(3):
            line = line_x = 0.0
            for dx in range(3):
                voxel = voxels[np.uint64(k + dz), np.uint64(j + dy), np.uint64(i + dx)]
                line += weight_x[dx] * voxel
                line_x += slope_x[dx] * voxel
            plane += weight_y[dy] * line
            plane_x += weight_y[dy] * line_x
            plane_y += slope_y[dy] * line
        value += weight_z[dz] * plane
        along_x += weight_z[dz] * plane_x
        along_y += weight_z[dz] * plane_y
        along_z += slope_z[dz] * plane
    return value, along_x, along_y, along_z


@njit(cache=True, nogil=True, fastmath=True)
def _weights(offset: float) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    before, after = 0.5 - offset, 0.5 + offset
    return (before * before / 2, 0.75 - offset * offset, after * after / 2), (-before, -2 * offset, after)
