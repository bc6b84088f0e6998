"""From a file's own axes and voxel sides to ours: z up, right-handed, cubic."""

import math
from itertools import compress, permutations, product

import numpy as np

from core.parallel import in_threads

CUBIC_TOLERANCE = 1e-3
"""Sides that differ by less are rounding in a header, and not worth blurring the voxels for."""

RESAMPLED_VOXELS = 350_000_000
"""Resampling grows a volume to about the paper's size at most, which is 1.4 GB as float32."""

_SWAPS_AND_FLIPS = [
    np.eye(3)[:, order] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
]
_HANDS = np.linalg.det(_SWAPS_AND_FLIPS)


def nearest_axes(direction: np.ndarray) -> np.ndarray:
    """Finds the swap and flip of axes nearest to `direction` with the same handedness: never a mirror."""
    same_hand = compress(_SWAPS_AND_FLIPS, _HANDS * np.linalg.det(direction) > 0)
    return max(same_hand, key=lambda axes: float((axes * direction).sum())).copy(order="K")


def cubic_side_mm(shape: tuple[int, ...], spacing_mm: np.ndarray) -> float:
    """Chooses the side of cubic voxels: the finest side, or as near to it as memory allows."""
    if is_cubic(spacing_mm):
        return float(spacing_mm[0])
    voxels = math.prod(shape)
    return float(max(spacing_mm.min(), np.cbrt(voxels * spacing_mm.prod() / max(voxels, RESAMPLED_VOXELS))))


def is_cubic(spacing_mm: np.ndarray) -> bool:
    """Tells whether a voxel's sides are equal but for rounding."""
    return bool(spacing_mm.max() / spacing_mm.min() < 1 + CUBIC_TOLERANCE)


def turned(voxels: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Views an array `[k, j, i]` as `[z, y, x]`. The columns of `axes` are the directions of i, j, k."""
    flipped = np.flip(voxels, tuple(2 - index for index in range(3) if axes[:, index].sum() < 0))
    return flipped.transpose([2 - int(np.abs(axes[world]).argmax()) for world in (2, 1, 0)])


def resampled(voxels: np.ndarray, sides_mm: np.ndarray, voxel_mm: float) -> np.ndarray:
    """Interpolates linearly to float32 cubes over the same extent and about the same centre.

    `sides_mm` is in the order of the array's axes.
    """
    along_z, along_y, along_x = (
        _taps(count, side, voxel_mm) for count, side in zip(voxels.shape, sides_mm, strict=True)
    )
    cubes = np.empty([len(taps[0]) for taps in (along_z, along_y, along_x)], np.float32)

    def fill(z: int) -> None:
        below, above, share = (part[z] for part in along_z)
        plane = _blend(voxels[below], voxels[above], share)
        if plane.shape[0] != cubes.shape[1] or along_y[2].any():
            plane = _blend(plane[along_y[0]], plane[along_y[1]], along_y[2][:, None])
        if plane.shape[1] != cubes.shape[2] or along_x[2].any():
            plane = _blend(plane[:, along_x[0]], plane[:, along_x[1]], along_x[2])
        cubes[z] = plane

    in_threads(fill, range(len(cubes)))
    return cubes


def _taps(count: int, side_mm: float, voxel_mm: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each new voxel, its two old neighbours and the share of the second."""
    cubes = max(round(count * side_mm / voxel_mm), 1)
    at = np.clip((np.arange(cubes) - (cubes - 1) / 2) * (voxel_mm / side_mm) + (count - 1) / 2, 0, count - 1)
    below = at.astype(np.intp)
    return below, np.minimum(below + 1, count - 1), (at - below).astype(np.float32)


def _blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    return first + np.subtract(second, first, dtype=np.float32) * share
