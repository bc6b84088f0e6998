"""A seeded apple, described in tissue coordinates: (x, y, z) in mm from the core's centre, stem up.

Densities are relative to juice. The porosity zones follow "3D pore structure analysis of intact 'Braeburn'
apples using X-ray micro-CT" (13% and 30%); every other size and contrast is assumed.
`core.simulation.rendering` turns a fruit into voxels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core.simulation.outline import DIAMETER_MM, draw_outline, enclosed_ml, skin_points, skin_radii

FIELD_MM = 2.0
"""Pitch of the smooth fields, which are cubes indexed [z, y, x] and centred on the core."""
TEXTURE_MM = 0.8
TEXTURE_SIDE = 32
"""The fine texture is a tile that repeats. Its side is a power of two."""
DENSE_ZONE, POROUS_ZONE = 0.87, 0.70
CARPELS = 5


@dataclass(frozen=True, eq=False)
class Fruit:
    """What stays the same through a fruit's life."""

    outline: np.ndarray
    volume_ml: float
    """All inside the skin, before any shrinkage."""
    core_radius_mm: float
    """How far the star of locules reaches from the axis."""
    locules: np.ndarray
    """An ellipsoid a row: cosine and sine of its bearing, centre (out, up), half-axes (out, across, up)."""
    seeds: np.ndarray
    """Ellipsoids, as for `locules`."""
    bundles: np.ndarray
    """A vascular bundle a row: cosine and sine of its bearing, greatest distance from the axis in mm."""
    flesh: np.ndarray
    """Density of the healthy flesh, without the fine texture."""
    texture: np.ndarray
    reach_mm: np.ndarray
    """Browning takes the tissue in the order of this field, which rises by about 1 per mm."""


@dataclass(frozen=True)
class Browning:
    """How far the disorder has gone at one scan. Volumes are nominal, and before shrinkage."""

    lesion_ml: float = 0.0
    density_loss: float = 0.12
    cavity_ml: float = 0.0
    """The oldest part of the lesions, which has dried out."""
    rim_gain: float = 0.0
    """Density gained by the few millimetres of flesh that take up the lesions' juice."""


HEALTHY = Browning()


def make_fruit(seed: int, *, diameter_mm: float | None = None) -> Fruit:
    """Makes the apple of this seed; 65 to 85 mm across unless `diameter_mm` is given."""
    rng = np.random.default_rng([seed, 0xA991E])
    drawn_mm = rng.uniform(*DIAMETER_MM)
    diameter_mm = diameter_mm or drawn_mm
    outline = draw_outline(rng, diameter_mm)
    core_radius_mm = diameter_mm * rng.uniform(0.155, 0.176)
    locules = _locules(rng, core_radius_mm)
    points = _field_points(outline)
    radii = skin_radii(outline, points.reshape(-1, 3)).reshape(points.shape[:3])
    outwardness = np.linalg.norm(points, axis=-1) / radii
    return Fruit(
        outline=outline,
        volume_ml=enclosed_ml(outline),
        core_radius_mm=core_radius_mm,
        locules=locules,
        seeds=_seeds(rng, locules),
        bundles=_bundles(rng, core_radius_mm),
        flesh=_flesh(rng, outwardness),
        texture=rng.uniform(0.015, 0.03) * _smooth_noise(rng, (TEXTURE_SIDE,) * 3, 0.9),
        reach_mm=_reach(rng, points, outwardness, core_radius_mm),
    )


def _field_points(outline: np.ndarray) -> np.ndarray:
    half = int(np.abs(skin_points(outline)).max() / FIELD_MM) + 3
    axis = FIELD_MM * np.arange(-half, half + 1)
    z, y, x = np.meshgrid(axis, axis, axis, indexing="ij")
    return np.stack([x, y, z], axis=-1)


def _smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], sigma: float) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), sigma, mode="wrap", truncate=3)
    return (noise - noise.mean()) / noise.std()


def _locules(rng: np.random.Generator, core_radius_mm: float) -> np.ndarray:
    bearing = 2 * np.pi * np.arange(CARPELS) / CARPELS + rng.normal(0, 0.05, CARPELS)
    half_axes = core_radius_mm * np.array([0.42, 0.19, 0.75]) * rng.uniform(0.88, 1.12, (CARPELS, 3))
    out = core_radius_mm * rng.uniform(0.55, 0.6, CARPELS)
    return np.column_stack([np.cos(bearing), np.sin(bearing), out, rng.normal(0, 0.6, CARPELS), half_axes])


def _seeds(rng: np.random.Generator, locules: np.ndarray) -> np.ndarray:
    seeds = locules[rng.permutation(CARPELS)[: rng.integers(2, CARPELS + 1)]]
    seeds[:, 3] += seeds[:, 6] * rng.uniform(-0.45, 0.2, len(seeds))
    seeds[:, 4:] *= [0.48, 0.65, 0.42]
    return seeds


def _bundles(rng: np.random.Generator, core_radius_mm: float) -> np.ndarray:
    count = 2 * CARPELS
    bearing = 2 * np.pi * np.arange(count) / count + rng.normal(0, 0.04, count)
    return np.column_stack([np.cos(bearing), np.sin(bearing), core_radius_mm * rng.uniform(1.3, 1.5, count)])


def _flesh(rng: np.random.Generator, outwardness: np.ndarray) -> np.ndarray:
    """Dense around the core, porous in the outer cortex, and denser again just under the skin."""
    border = rng.uniform(0.68, 0.84) + 0.05 * _smooth_noise(rng, outwardness.shape, 3.5)
    porous = 0.5 + 0.5 * np.tanh((outwardness - border) / 0.2)
    dense_zone, porous_zone = rng.normal([DENSE_ZONE, POROUS_ZONE + 0.02], 0.015) + rng.normal(0, 0.022)
    density = dense_zone + (porous_zone - dense_zone) * porous
    density += 0.09 * np.exp(-(np.minimum(outwardness - 1, 0) ** 2) / 0.12**2)
    density += rng.uniform(0.008, 0.02) * _smooth_noise(rng, outwardness.shape, 1.6)
    return np.minimum(density, 0.97).astype(np.float32)


def _reach(
    rng: np.random.Generator, points: np.ndarray, outwardness: np.ndarray, core_radius_mm: float
) -> np.ndarray:
    """Distance from a few foci around the core, made ragged, and steeply higher in the core and periphery."""
    reach = np.full(outwardness.shape, np.inf)
    for _ in range(rng.integers(2, 7)):
        bearing, out = rng.uniform(0, 2 * np.pi), core_radius_mm * rng.uniform(1.4, 1.8)
        focus = [out * np.cos(bearing), out * np.sin(bearing), rng.normal(0, 0.35 * core_radius_mm)]
        distance = np.sqrt((points - focus) ** 2 @ [1, 1, rng.uniform(0.5, 1)])
        reach = np.minimum(reach, distance + rng.uniform(0, 3))
    reach += 0.9 * _smooth_noise(rng, reach.shape, 1.6)
    reach += 5 * np.maximum(core_radius_mm + 2 - np.linalg.norm(points, axis=-1), 0)
    reach += 150 * np.maximum(outwardness - 0.7, 0)
    return reach.astype(np.float32)
