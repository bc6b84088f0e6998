"""The density of sound flesh: its trend from core to skin, its texture and its vascular bundles."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.independent.fields import (
    HALF_SPAN_MM,
    Lattice,
    Waves,
    lattice_shape,
    random_waves,
    smooth_noise,
)
from benchmarks.phantoms.independent.geometry import TINY, length
from benchmarks.phantoms.independent.skin import CARPELS, Skin

PITCH_MM = 1.0
CORTEX_DENSITY = (0.77, 0.87)
CORE_EXCESS = (0.015, 0.06)
"""Flesh grows more porous from the core outwards."""
CORE_REACH = (0.4, 0.6)
"""Of the half width."""
PEEL_EXCESS = (0.03, 0.07)
"""The small cells under the skin hold little air."""
PEEL_DEPTH_MM = 1.2
DRIFT = (0.003, 0.008)
DRIFT_WAVELENGTHS_MM = (25.0, 90.0)
TEXTURE_SHARE = (0.01, 0.02)
TEXTURE_GRAIN_MM = (0.8, 1.4)
BUNDLE_EXCESS = (0.07, 0.13)
BUNDLE_SIGMA_MM = 0.7
BUNDLE_BOW = (0.4, 0.5)
"""How far the ten main bundles bow out from the axis, as a share of the half width."""
BUNDLE_STEPS = 200


@dataclass(frozen=True, eq=False)
class Flesh:
    cortex_density: float
    core_excess: float
    core_reach_mm: float
    peel_excess: float
    drift_height: float
    drift: Waves
    detail: Lattice

    def density(self, points_mm: np.ndarray, skin_depth_mm: np.ndarray) -> np.ndarray:
        return (
            self.cortex_density
            + self.core_excess * np.exp(-((length(points_mm) / self.core_reach_mm) ** 2))
            + self.peel_excess * np.exp(-np.maximum(skin_depth_mm, 0) / PEEL_DEPTH_MM)
            + self.drift_height * self.drift.at(points_mm)
            + self.detail.at(points_mm)
        )


def grow_flesh(rng: np.random.Generator, skin: Skin, voxel_mm: float) -> Flesh:
    cortex_density = rng.uniform(*CORTEX_DENSITY)
    texture = smooth_noise(rng, PITCH_MM, rng.uniform(*TEXTURE_GRAIN_MM))
    detail = texture * cortex_density * rng.uniform(*TEXTURE_SHARE) + _bundles(rng, skin)
    # A voxel averages the detail. Interpolation does as much for a voxel up to the lattice's pitch.
    aperture_mm = np.sqrt(max(voxel_mm**2 - PITCH_MM**2, 0.0) / 12)
    detail = ndimage.gaussian_filter(detail, aperture_mm / PITCH_MM)
    return Flesh(
        cortex_density,
        rng.uniform(*CORE_EXCESS),
        skin.half_width_mm * rng.uniform(*CORE_REACH),
        rng.uniform(*PEEL_EXCESS),
        rng.uniform(*DRIFT),
        random_waves(rng, DRIFT_WAVELENGTHS_MM),
        Lattice(detail, PITCH_MM),
    )


def _bundles(rng: np.random.Generator, skin: Skin) -> np.ndarray:
    """Ten strands from stem to calyx around the core, as excess density on the lattice."""
    along = np.linspace(0, 1, BUNDLE_STEPS)
    height_mm = skin.stem_end_mm + (skin.calyx_end_mm - skin.stem_end_mm) * along
    bow_mm = skin.half_width_mm * rng.uniform(*BUNDLE_BOW)
    excess = rng.uniform(*BUNDLE_EXCESS)
    strands = np.zeros(lattice_shape(PITCH_MM), np.float32)
    for bundle in range(2 * CARPELS):
        azimuth_rad = skin.carpel_azimuth_rad + np.pi * bundle / CARPELS + rng.normal(0, 0.05)
        azimuth = azimuth_rad + rng.normal(0, 0.06) * np.sin(2 * np.pi * along)
        radius_mm = bow_mm * rng.uniform(0.92, 1.08) * np.sin(np.pi * along).clip(TINY) ** 1.2
        path_mm = np.stack([radius_mm * np.cos(azimuth), radius_mm * np.sin(azimuth), height_mm])
        cross_section_mm2 = 2 * np.pi * BUNDLE_SIGMA_MM**2 * rng.uniform(0.7, 1.2)
        mass = excess * cross_section_mm2 * length(np.gradient(path_mm, axis=1)) / PITCH_MM**3
        np.add.at(strands, tuple(np.rint((path_mm + HALF_SPAN_MM) / PITCH_MM).astype(int)), mass)
    # Strands merge at both ends, where they can be no denser than a full bundle's cells allow.
    return np.minimum(ndimage.gaussian_filter(strands, BUNDLE_SIGMA_MM / PITCH_MM, truncate=3.0), excess)
