"""Draws a fruit into a scan's voxels, and counts what was drawn."""

import numba
import numpy as np


@numba.njit(cache=True, fastmath=True)
def draw(
    volume: np.ndarray, fields: np.ndarray, to_grid: np.ndarray, contrast: float, samples: int
) -> tuple[float, float, float]:
    """Draws over what `volume` holds, from `samples` cubed points a voxel.

    `fields` is `[z, y, x, field]`: under the skin, in a locule, in the cavity, in the lesion, and density.
    `to_grid` is the 3 × 4 matrix from a voxel's (x, y, z) to a place in them.
    Returns the voxels of fruit, lesion and cavity.
    """
    fruit = lesion = cavity = 0
    each, last = samples**3, len(fields) - 1
    offsets = (np.arange(samples) + 0.5) / samples - 0.5
    for k, j, i in np.ndindex(volume.shape):
        x, y, z = _moved(to_grid, i, j, k)
        if min(x, y, z) < 0 or max(x, y, z) >= last:
            continue
        inside, total = 0, 0.0
        for dz in offsets:
            for dy in offsets:
                for dx in offsets:
                    x, y, z = _moved(to_grid, i + dx, j + dy, k + dz)
                    if min(x, y, z) < 0 or max(x, y, z) >= last or _at(fields, x, y, z, 0) <= 0:
                        continue
                    inside += 1
                    if _at(fields, x, y, z, 1) > 0:
                        continue
                    if _at(fields, x, y, z, 2) > 0:
                        cavity += 1
                        continue
                    total += _at(fields, x, y, z, 4)
                    if _at(fields, x, y, z, 3) > 0:
                        lesion += 1
                        total -= contrast
        fruit += inside
        volume[k, j, i] = (total + volume[k, j, i] * (each - inside)) / each
    return fruit / each, lesion / each, cavity / each


@numba.njit(inline="always")
def _moved(matrix: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@numba.njit(inline="always")
def _at(fields: np.ndarray, x: float, y: float, z: float, field: int) -> float:
    """Trilinear interpolation."""
    i, j, k = int(x), int(y), int(z)
    u, v, w = x - i, y - j, z - k
    low_near = fields[k, j, i, field] * (1 - u) + fields[k, j, i + 1, field] * u
    low_far = fields[k, j + 1, i, field] * (1 - u) + fields[k, j + 1, i + 1, field] * u
    high_near = fields[k + 1, j, i, field] * (1 - u) + fields[k + 1, j, i + 1, field] * u
    high_far = fields[k + 1, j + 1, i, field] * (1 - u) + fields[k + 1, j + 1, i + 1, field] * u
    return (low_near * (1 - v) + low_far * v) * (1 - w) + (high_near * (1 - v) + high_far * v) * w
