"""What the scanner does to true densities. All of it is fixed to the scanner, and none to the fruit."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.independent.geometry import cylindrical
from benchmarks.phantoms.independent.grid import Grid

AXIS_OFFSET_MM = (0.4, 2.0)
POINT_SPREAD_SIGMA_VOXELS = (0.5, 0.9)
NOISE_SIGMA_VOXELS = (0.4, 0.5)
"""Neighbouring voxels then correlate by about 0.1 to 0.25."""
CUPPING_RADIUS_MM = 45.0
RING_SPACING_MM = 5.0
RING_SIGMA_VOXELS = (0.5, 1.1)
RING_STRENGTH = (0.6, 1.2)
RING_SWAY = (0.15, 0.45)
RING_SWAY_WAVELENGTH_MM = (25.0, 120.0)


@dataclass(frozen=True, eq=False)
class Scanner:
    axis_at_mm: np.ndarray
    point_spread_sigma_voxels: float
    noise_sigma_voxels: float

    def acquire(
        self, rng: np.random.Generator, truth: np.ndarray, grid: Grid, conditions: Conditions, gain: float
    ) -> np.ndarray:
        ring_rng, noise_rng = rng.spawn(2)
        radius_mm = np.hypot(grid.x_mm - self.axis_at_mm[0], grid.y_mm[:, None] - self.axis_at_mm[1])
        density = ndimage.gaussian_filter(truth, self.point_spread_sigma_voxels, mode="nearest")
        density *= gain * (1 - conditions.cupping * np.maximum(1 - (radius_mm / CUPPING_RADIUS_MM) ** 2, 0))
        if conditions.rings:
            density += conditions.rings * _rings(ring_rng, radius_mm, grid)
        if conditions.noise:
            white = noise_rng.standard_normal(grid.shape, dtype=np.float32)
            noise = ndimage.gaussian_filter(white, self.noise_sigma_voxels, mode="wrap")
            density += noise * (conditions.noise / noise.std())
        return density


def random_scanner(rng: np.random.Generator) -> Scanner:
    axis_at_mm = cylindrical(rng.uniform(*AXIS_OFFSET_MM), rng.uniform(0, 2 * np.pi), 0.0)
    return Scanner(axis_at_mm, rng.uniform(*POINT_SPREAD_SIGMA_VOXELS), rng.uniform(*NOISE_SIGMA_VOXELS))


def _rings(rng: np.random.Generator, radius_mm: np.ndarray, grid: Grid) -> np.ndarray:
    """Bright and dark rings with a height of about 1, which wax and wane along the axis."""
    count = int(radius_mm.max() / RING_SPACING_MM)

    def for_each_ring(limits: tuple[float, float]) -> np.ndarray:
        return rng.uniform(*limits, (count, 1))

    ring_radii_mm = (np.arange(count)[:, None] + for_each_ring((0.0, 1.0))) * RING_SPACING_MM
    sigmas_mm = for_each_ring(RING_SIGMA_VOXELS) * grid.voxel_mm
    profiles = np.exp(-0.5 * ((radius_mm.ravel() - ring_radii_mm) / sigmas_mm) ** 2)
    phases_rad = 2 * np.pi * (grid.z_mm / for_each_ring(RING_SWAY_WAVELENGTH_MM) + for_each_ring((0.0, 1.0)))
    heights = rng.choice([-1.0, 1.0], (count, 1)) * for_each_ring(RING_STRENGTH)
    heights = heights * (1 + for_each_ring(RING_SWAY) * np.sin(phases_rad))
    return np.einsum("rz,rp->zp", heights, profiles).astype(np.float32).reshape(grid.shape)
