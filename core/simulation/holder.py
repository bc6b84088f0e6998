"""What a simulated fruit rests on. It stands upright in the scanner, and does not turn with the fruit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit

FLARE = 0.15
"""Millimetres by which a cup widens for each millimetre of height."""


@dataclass(frozen=True)
class Holder:
    """A "cup" carries the fruit on its rim, a "deep cup" holds it by its sides, and a "stand" is solid.

    Each touches the fruit over a wide area, and gives way to it.
    """

    kind: Literal["cup", "deep cup", "stand"] = "cup"
    density: float = 1.0
    wall_mm: float = 1.2


CUP = Holder()
FOAM = Holder("stand", density=0.06)


def fitted(holder: Holder, skin_mm: np.ndarray) -> np.ndarray:
    """Fits the holder under these skin points, for `holder_density`."""
    low, high = skin_mm.min(axis=0), skin_mm.max(axis=0)
    x, y, middle = (low + high) / 2
    out, z = np.hypot(skin_mm[:, 0] - x, skin_mm[:, 1] - y), skin_mm[:, 2]
    if holder.kind == "deep cup":
        top = middle + 0.2 * (high[2] - low[2])
        radius = np.max(out + FLARE * (top - z)) + holder.wall_mm - 1.5
    else:
        radius = 0.7 * out.max()
        top = z[(z < middle) & (out < radius)].max()
    wall_mm = 1e3 if holder.kind == "stand" else holder.wall_mm
    return np.array([x, y, low[2] - 12, top, radius, wall_mm, holder.density])


@njit(cache=True, nogil=True, fastmath=True)
def holder_density(holder: np.ndarray, x: float, y: float, z: float, voxel_mm: float) -> float:
    """Computes the mean density of the holder in the voxel at this point."""
    bottom, top, wall_mm = holder[2], holder[3], holder[5]
    if z > top + voxel_mm:
        return 0.0
    x, y = x - holder[0], y - holder[1]
    inside_mm = holder[4] - FLARE * (top - z) - np.sqrt(x * x + y * y)
    if x > 0:  # a seam, which would show any turn of the holder
        inside_mm += 0.6 * covered(3 - abs(y), voxel_mm)
    solid = covered(inside_mm, voxel_mm) * covered(z - bottom, voxel_mm)
    hollow = covered(inside_mm - wall_mm, voxel_mm) * covered(z - bottom - wall_mm, voxel_mm)
    return holder[6] * (solid - hollow) * covered(top - z, voxel_mm)


@njit(cache=True, nogil=True, fastmath=True)
def covered(inside_mm: float, voxel_mm: float) -> float:
    """Estimates the share of a voxel that is inside a surface, given how far inside its centre is."""
    return min(max(0.5 + inside_mm / voxel_mm, 0.0), 1.0)
