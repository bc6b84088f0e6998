"""Where one scan's points lie in another, and the grids that scans are sampled on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.ct.volume import Volume

Vector = Sequence[float] | np.ndarray


@dataclass(frozen=True, eq=False)
class Similarity:
    """Maps a point (x, y, z) of the reference scan, in mm, to `matrix @ point + shift_mm` in the other scan.

    This is ITK's direction: the one that resampling the other scan on the reference's grid needs.
    `matrix` is a rotation times a positive number.
    """

    matrix: np.ndarray
    shift_mm: np.ndarray

    @classmethod
    def identity(cls) -> "Similarity":
        return cls(np.eye(3), np.zeros(3))

    @property
    def scale(self) -> float:
        """The fruit's length in the other scan over its length in the reference."""
        return float(np.cbrt(np.linalg.det(self.matrix)))

    @property
    def rotation_deg(self) -> float:
        """The whole angle, from 0 to 180, about whatever axis."""
        twice_sine = np.linalg.norm(self.matrix - self.matrix.T) / np.sqrt(2)
        return float(np.degrees(np.arctan2(twice_sine, np.trace(self.matrix) - self.scale)))

    def apply(self, points_mm: Vector) -> np.ndarray:
        """Maps one point, or an array of them with (x, y, z) along its last axis."""
        return np.asarray(points_mm) @ self.matrix.T + self.shift_mm

    def inverse(self) -> "Similarity":
        """Returns the transform from the other scan back to the reference."""
        matrix = np.linalg.inv(self.matrix)
        return Similarity(matrix, -matrix @ self.shift_mm)

    def __matmul__(self, first: "Similarity") -> "Similarity":
        """`second @ first` applies `first`, then `second`."""
        return Similarity(self.matrix @ first.matrix, self.apply(first.shift_mm))


@dataclass(frozen=True)
class Grid:
    """A volume's geometry without its voxels: `shape` is (z, y, x) and `origin_mm` is (x, y, z)."""

    shape: tuple[int, int, int]
    voxel_mm: float
    origin_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @classmethod
    def of(cls, volume: Volume) -> "Grid":
        return cls(volume.shape, volume.voxel_mm, volume.origin_mm)

    @property
    def index_to_mm(self) -> Similarity:
        """From voxel indices in the order (x, y, z) to millimetres."""
        return Similarity(np.eye(3) * self.voxel_mm, np.array(self.origin_mm, float))
