"""Small shapes and edges. Points are `(3, n)` arrays of x, y and z in mm. Depths are positive inside."""

from dataclasses import dataclass

import numpy as np

MM3_PER_ML = 1000.0
TINY = 1e-6


def coverage(depth_mm: np.ndarray, pitch_mm: float) -> np.ndarray:
    """The share of a cell of this pitch that lies inside a surface."""
    return np.clip(depth_mm / pitch_mm + 0.5, 0.0, 1.0)


def sheet_coverage(offset_mm: np.ndarray, thickness_mm: float, pitch_mm: float) -> np.ndarray:
    """The same for a sheet, which keeps its mass even when it is thinner than the cell."""
    return coverage(offset_mm + thickness_mm / 2, pitch_mm) - coverage(offset_mm - thickness_mm / 2, pitch_mm)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2)


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`matrix @ points` in float32, without waking BLAS threads for so thin a product."""
    return np.einsum("ij,jn->in", matrix.astype(np.float32), points.astype(np.float32, copy=False))


def column(vector: np.ndarray) -> np.ndarray:
    return vector.astype(np.float32)[:, None]


def cylindrical(radius_mm: float, azimuth_rad: float, height_mm: float) -> np.ndarray:
    return np.array([radius_mm * np.cos(azimuth_rad), radius_mm * np.sin(azimuth_rad), height_mm])


def turn_about_z(angle_rad: float) -> np.ndarray:
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def turn_about_y(angle_rad: float) -> np.ndarray:
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.array([[cos, 0.0, sin], [0.0, 1.0, 0.0], [-sin, 0.0, cos]])


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    centre_mm: np.ndarray
    semi_axes_mm: np.ndarray
    rotation: np.ndarray

    def depth_mm(self, points_mm: np.ndarray) -> np.ndarray:
        """Exact at the surface, which is where partial volumes need it."""
        semi_axes_mm = column(self.semi_axes_mm)
        scaled = transformed(self.rotation.T, points_mm - column(self.centre_mm)) / semi_axes_mm + TINY
        reach = length(scaled)
        return (1 - reach) * reach / length(scaled / semi_axes_mm)
