"""The voxels of a scan, in the scanner's coordinates."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grid:
    """The coordinates of voxel centres. The middle of each slice is at x = y = 0."""

    x_mm: np.ndarray
    y_mm: np.ndarray
    z_mm: np.ndarray
    voxel_mm: float

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.z_mm), len(self.y_mm), len(self.x_mm)

    def centres_mm(self, z: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.stack([self.x_mm[x], self.y_mm[y], self.z_mm[z]])


def make_grid(half_width_mm: float, bottom_mm: float, top_mm: float, face_mm: float, voxel_mm: float) -> Grid:
    """Two slices meet exactly at the height `face_mm`, so that the scan can be cut there."""
    side = int(np.ceil(2 * half_width_mm / voxel_mm))
    across_mm = ((np.arange(side) - (side - 1) / 2) * voxel_mm).astype(np.float32)
    slices = np.arange(np.floor((bottom_mm - face_mm) / voxel_mm), np.ceil((top_mm - face_mm) / voxel_mm))
    return Grid(across_mm, across_mm, (face_mm + (slices + 0.5) * voxel_mm).astype(np.float32), voxel_mm)
