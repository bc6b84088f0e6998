"""What a scanner adds to the truth: blur, cupping, rings and noise."""

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.conditions import Conditions

BLUR_VOXELS = 0.5
AXIS_OFF_MIDDLE_MM = 1.0
CUPPED_WITHIN_MM = 36.0
"""Cupping fades as a parabola, to nothing at about the skin."""
RINGS = 10


def image(truth: np.ndarray, conditions: Conditions, gain: float, rng: np.random.Generator) -> np.ndarray:
    """Takes the same numbers from `rng` under any conditions, so that a sweep varies one thing alone."""
    z, y, x = ((np.arange(side) - (side - 1) / 2) * conditions.voxel_mm for side in truth.shape)
    axis_x, axis_y = rng.uniform(-AXIS_OFF_MIDDLE_MM, AXIS_OFF_MIDDLE_MM, 2)
    from_axis_mm = np.hypot(x - axis_x, y[:, None] - axis_y)
    volume = ndimage.gaussian_filter(truth, BLUR_VOXELS)
    volume *= gain * (1 - conditions.cupping * np.maximum(1 - (from_axis_mm / CUPPED_WITHIN_MM) ** 2, 0))
    volume += conditions.rings * _rings(from_axis_mm, z, rng)
    volume += conditions.noise * rng.standard_normal(truth.shape, dtype="f4")
    return volume


def _rings(from_axis_mm: np.ndarray, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of height 1, bright or dark. Half run through every slice, and half through a band of them."""
    radius_mm, width_mm = rng.uniform(3, 42, (RINGS, 1, 1)), rng.uniform(0.7, 1.2, (RINGS, 1, 1))
    across = rng.choice([-1, 1], (RINGS, 1, 1)) * np.exp(-(((from_axis_mm - radius_mm) / width_mm) ** 2))
    along = np.exp(-(((z[:, None] - rng.uniform(-25, 25, RINGS)) / rng.uniform(10, 30, RINGS)) ** 4))
    along[:, ::2] = 1
    return np.tensordot(along.astype("f4"), across.astype("f4"), axes=1)
