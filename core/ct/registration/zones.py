"""The parts of a scan that registration treats differently."""

from dataclasses import dataclass

import numpy as np

from core.ct.morphology import distance_to
from core.ct.registration.ball import Ball
from core.ct.transform import Grid
from core.ct.volume import Volume

CORE_RADII = 0.45
"""The core looks much the same in every fruit, so it is judged apart from the flesh around it."""
DEEPEST_RADII = 0.35
"""The flesh's trend with depth is followed this far from the skin."""


@dataclass(frozen=True, eq=False)
class Zones:
    """Arrays on the voxels of the smooth image."""

    depth_mm: np.ndarray
    """Under the skin, up to `DEEPEST_RADII`. It is 0 outside the fruit."""
    height_mm: np.ndarray
    """Above the skin, up to a little beyond where `outside` begins."""
    core: np.ndarray
    flesh: np.ndarray
    """Around the core, and too deep to see the skin."""
    outside: np.ndarray
    """Too far out to see the skin."""
    skin: np.ndarray
    """Between flesh and outside, except where a holder was cut from the outline."""

    @property
    def inside(self) -> np.ndarray:
        return self.core | self.flesh


def zones_of(outline: Volume, ball: Ball, grid: Grid, sigma_mm: float) -> Zones:
    """Divides the grid of an image that is blurred by `sigma_mm`."""
    fruit, voxel_mm = _on_grid(outline, grid), grid.voxel_mm
    clear_mm = 2.5 * sigma_mm + outline.voxel_mm / 2
    depth_mm = _distances_mm(~fruit, voxel_mm, max(DEEPEST_RADII * ball.radius_mm, clear_mm + voxel_mm))
    height_mm = _distances_mm(fruit, voxel_mm, clear_mm + outline.voxel_mm + voxel_mm)
    from_centre_mm, inside = distances_from(ball.centre_mm, grid), depth_mm > clear_mm
    core = inside & (from_centre_mm <= CORE_RADII * ball.radius_mm)
    skin = ~inside & (from_centre_mm <= ball.reach_mm - sigma_mm)
    return Zones(depth_mm, height_mm, core, inside & ~core, height_mm > clear_mm, skin)


def distances_from(point_mm: np.ndarray, grid: Grid) -> np.ndarray:
    x, y, z = (
        (corner + grid.voxel_mm * np.arange(side, dtype=np.float32) - middle) ** 2
        for corner, side, middle in zip(grid.origin_mm, grid.shape[::-1], point_mm.tolist(), strict=True)
    )
    return np.sqrt(x + y[:, None] + z[:, None, None])


def _distances_mm(mask: np.ndarray, voxel_mm: float, most_mm: float) -> np.ndarray:
    return np.minimum(distance_to(mask, most_mm / voxel_mm) * voxel_mm, most_mm)


def _on_grid(mask: Volume, grid: Grid) -> np.ndarray:
    padded = np.pad(mask.stored, 1)
    for axis, side in enumerate(grid.shape):
        along_mm = grid.origin_mm[2 - axis] - mask.origin_mm[2 - axis] + grid.voxel_mm * np.arange(side)
        padded = padded.take(np.rint(along_mm / mask.voxel_mm + 1).astype(int), axis, mode="clip")
    return padded
