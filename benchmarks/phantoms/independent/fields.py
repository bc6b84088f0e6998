"""Smooth fields that are fixed to the tissue."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.independent.geometry import column, transformed

HALF_SPAN_MM = 48.0
"""Holds the largest fruit."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """Values `[x, y, z]` on a cubic lattice about the fruit's centre."""

    values: np.ndarray
    pitch_mm: float

    def at(self, points_mm: np.ndarray) -> np.ndarray:
        indices = (points_mm + HALF_SPAN_MM) / self.pitch_mm
        return ndimage.map_coordinates(self.values, indices, order=1, mode="nearest", output=np.float32)


def lattice_shape(pitch_mm: float) -> tuple[int, int, int]:
    side = round(2 * HALF_SPAN_MM / pitch_mm) + 1
    return side, side, side


def lattice_nodes_mm(pitch_mm: float) -> np.ndarray:
    return np.indices(lattice_shape(pitch_mm), dtype=np.float32).reshape(3, -1) * pitch_mm - HALF_SPAN_MM


def smooth_noise(rng: np.random.Generator, pitch_mm: float, grain_mm: float) -> np.ndarray:
    """Lattice values with a standard deviation of 1."""
    white = rng.standard_normal(lattice_shape(pitch_mm), dtype=np.float32)
    noise = ndimage.gaussian_filter(white, grain_mm / pitch_mm, mode="wrap", truncate=3.0)
    return noise / noise.std()


@dataclass(frozen=True, eq=False)
class Waves:
    """A sum of plane waves: a cheap random field for slow variation."""

    vectors_per_mm: np.ndarray
    phases_rad: np.ndarray

    def each_at(self, points_mm: np.ndarray) -> np.ndarray:
        """A row for each wave, scaled so that their sum has a standard deviation of 1."""
        angles_rad = transformed(self.vectors_per_mm, points_mm) + column(self.phases_rad)
        return np.sin(angles_rad) * (2 / len(self.phases_rad)) ** 0.5

    def at(self, points_mm: np.ndarray) -> np.ndarray:
        return self.each_at(points_mm).sum(axis=0)


def random_waves(rng: np.random.Generator, wavelengths_mm: tuple[float, float], count: int = 8) -> Waves:
    directions = rng.standard_normal((count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    vectors_per_mm = directions * 2 * np.pi / rng.uniform(*wavelengths_mm, (count, 1))
    return Waves(vectors_per_mm, rng.uniform(0, 2 * np.pi, count))
