"""The five air locules and their seeds."""

from dataclasses import dataclass

import numpy as np

from benchmarks.phantoms.independent.geometry import Ellipsoid, cylindrical, turn_about_y, turn_about_z
from benchmarks.phantoms.independent.skin import CARPELS, Skin

TYPICAL_HALF_WIDTH_MM = 36.0
CORE_SIZE = (0.88, 1.12)
LOCULE_SEMI_AXES_MM = np.array([4.3, 2.1, 8.5])
"""Radial, tangential and axial, as are the seed's."""
LOCULE_OPENNESS = (0.8, 1.25)
LOCULE_FROM_AXIS_MM = 6.2
SEED_SEMI_AXES_MM = np.array([2.1, 1.35, 3.9])
SEED_CHANCE = 0.7
"""For each of a locule's two ovules."""
SEED_DENSITY = (1.0, 1.12)
FAR_MM = 10.0
"""Stands for any distance too great to matter."""
NEAR_MM = 3.0


@dataclass(frozen=True, eq=False)
class Core:
    locules: list[Ellipsoid]
    seeds: list[Ellipsoid]
    seed_density: float

    def depths_mm(self, points_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How deep the points lie in a locule, and in a seed."""
        reach_mm = NEAR_MM + max(np.hypot(*one.centre_mm[:2]) + one.semi_axes_mm[0] for one in self.locules)
        height_mm = NEAR_MM + max(abs(one.centre_mm[2]) + one.semi_axes_mm[2] for one in self.locules)
        x, y, z = points_mm
        near = np.flatnonzero((x * x + y * y < reach_mm**2) & (np.abs(z) < height_mm))
        near_mm = points_mm[:, near]
        depths_mm = np.full((2, len(x)), -FAR_MM, np.float32)
        for depth_mm, bodies in zip(depths_mm, (self.locules, self.seeds), strict=True):
            if bodies:
                depth_mm[near] = np.max([body.depth_mm(near_mm) for body in bodies], axis=0)
        return depths_mm[0], depths_mm[1]


def grow_core(rng: np.random.Generator, skin: Skin) -> Core:
    size = rng.uniform(*CORE_SIZE) * (skin.half_width_mm / TYPICAL_HALF_WIDTH_MM) ** 0.7
    openness = np.array([1.0, rng.uniform(*LOCULE_OPENNESS), 1.0])
    height_mm = (skin.stem_end_mm + skin.calyx_end_mm) / 2 + rng.uniform(-1.5, 1.5)
    locules, seeds = [], []
    for carpel in range(CARPELS):
        azimuth_rad = skin.carpel_azimuth_rad + 2 * np.pi * carpel / CARPELS + rng.normal(0, 0.06)
        rotation = turn_about_z(azimuth_rad) @ turn_about_y(rng.normal(0.08, 0.05))
        from_axis_mm = size * LOCULE_FROM_AXIS_MM * rng.uniform(0.94, 1.06)
        centre_mm = cylindrical(from_axis_mm, azimuth_rad, height_mm + rng.normal(0, 0.5))
        semi_axes_mm = size * openness * LOCULE_SEMI_AXES_MM * rng.uniform(0.88, 1.12, 3)
        locules.append(Ellipsoid(centre_mm, semi_axes_mm, rotation))
        for side in (-1, 1):
            if rng.random() < SEED_CHANCE:
                # Two seeds lie staggered, each against its own wall.
                offset_mm = semi_axes_mm * np.array([rng.uniform(-0.2, 0.1), 0.35 * side, 0.25 * side])
                seed_axes_mm = SEED_SEMI_AXES_MM * rng.uniform(0.85, 1.1)
                seeds.append(Ellipsoid(centre_mm + rotation @ offset_mm, seed_axes_mm, rotation))
    return Core(locules, seeds, rng.uniform(*SEED_DENSITY))
