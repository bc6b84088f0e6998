"""The skin of a simulated apple, as its distance from the core's centre in every direction."""

import numpy as np
from numba import njit

DIAMETER_MM = (65.0, 85.0)
HEIGHT_RATIO = 0.9


def draw_outline(rng: np.random.Generator, diameter_mm: float) -> np.ndarray:
    """Draws `skin_radius`'s coefficients: two half-axes, two hollows, a taper, lobes and 8 lopsided terms."""
    height_ratio = HEIGHT_RATIO * rng.uniform(0.95, 1.05)
    # The hollows pull the poles in, so the ellipsoid is taller than the fruit.
    half_axes = [diameter_mm / 2, 1.07 * height_ratio * diameter_mm / 2]
    hollows = [rng.uniform(0.28, 0.38), rng.uniform(0.2, 0.3)]
    taper_and_lobes = [rng.uniform(0.04, 0.12), rng.uniform(0.01, 0.04)]
    lopsided = rng.normal(0, [0.02, 0.02, 0.045, 0.045, 0.015, 0.03, 0.008, 0.008])
    return np.concatenate([half_axes, hollows, taper_and_lobes, lopsided])


@njit(cache=True, nogil=True, fastmath=True)
def skin_radius(outline: np.ndarray, x: float, y: float, z: float) -> float:
    """Measures the millimetres from the centre to the skin, along the direction of (x, y, z).

    The stem is up.
    """
    inverse = 1 / (np.sqrt(x * x + y * y + z * z) + 1e-12)
    x, y, z = x * inverse, y * inverse, z * inverse
    xx, yy = x * x, y * y
    across = xx + yy
    radius = 1 / np.sqrt(across / outline[0] ** 2 + (1 - across) / outline[1] ** 2)
    if across < 0.8:
        radius *= 1 - (outline[2] if z > 0 else outline[3]) * np.exp(-across / 0.075)
    fivefold = x * (xx * xx - 10 * xx * yy + 5 * yy * yy)
    bulge = outline[4] * z * across + outline[5] * fivefold * (z - 0.2)
    bulge += (outline[6] + outline[8] * z) * x + (outline[7] + outline[9] * z) * y
    bulge += outline[10] * (xx - yy) + outline[11] * x * y
    bulge += outline[12] * x * (xx - 3 * yy) + outline[13] * y * (3 * xx - yy)
    return radius * (1 + bulge)


@njit(cache=True, nogil=True)
def skin_radii(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Computes `skin_radius` for each row of (x, y, z)."""
    radii = np.empty(len(points))
    for row in range(len(points)):
        radii[row] = skin_radius(outline, points[row, 0], points[row, 1], points[row, 2])
    return radii


def skin_points(outline: np.ndarray, count: int = 8000) -> np.ndarray:
    """Returns rows of (x, y, z) on the skin, each standing for the same solid angle."""
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    directions = np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])
    return directions * skin_radii(outline, directions)[:, None]


def enclosed_ml(outline: np.ndarray) -> float:
    """Computes the volume inside the skin, by quadrature: no voxels are involved."""
    return float(4 / 3 * np.pi * np.mean(np.linalg.norm(skin_points(outline), axis=1) ** 3) / 1000)
