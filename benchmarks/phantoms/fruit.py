"""A healthy fruit, as fields on a grid of its own, with z from calyx to stem.

Boundaries are signed fields, so that interpolation finds them between the grid's points.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

GRID_MM = 1.0
SEED_DENSITY = 1.08
TEXTURE_DENSITY = 0.012
"""The standard deviation of the fine pattern of porosity, which a fruit keeps through storage."""
TEXTURE_MM = 1.8
CORE_MM = 18
"""Locules and seeds lie within this of the middle, along each axis."""
SKIN_POINTS = 20_000
"""About one for each square millimetre."""


@dataclass(frozen=True, eq=False)
class Fruit:
    """The fields are float32 `[z, y, x]`, on a cube about the fruit's middle."""

    radius_mm: float
    under_skin: np.ndarray
    """Above zero inside the skin."""
    in_air: np.ndarray
    """Above zero in a locule."""
    density: np.ndarray
    """Of tissue. It carries on into the air, so that interpolation does not dim a boundary."""
    skin_mm: np.ndarray
    """Points (x, y, z) all over the skin."""
    first_locule_rad: float

    @property
    def places_mm(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _places_mm(len(self.density) // 2)


@dataclass(frozen=True)
class _Shape:
    radius_mm: float
    squat: float
    taper: float
    stem_hollow: float
    calyx_hollow: float
    lumps: np.ndarray
    """Each row is a wave over the directions: its vector, phase and height."""

    def skin_mm(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """From the middle to the skin, along unit vectors."""
        share = 1 - self.squat * z * z + self.taper * z * (1 - z * z)
        share -= np.where(z > 0, self.stem_hollow, self.calyx_hollow).astype("f4") * np.abs(z) ** 26
        for along_x, along_y, along_z, phase, height in self.lumps.tolist():
            share += height * np.cos(along_x * x + along_y * y + along_z * z + phase)
        return self.radius_mm * share


@lru_cache(maxsize=4)
def grow(seed: int, *, alike: bool) -> Fruit:
    shape = _draw_shape(np.random.default_rng([seed, 0]), variety=0.1 if alike else 1.0)
    skin_mm = _directions(SKIN_POINTS)
    skin_mm *= shape.skin_mm(*skin_mm.T)[:, None]
    x, y, z = _places_mm(int(np.abs(skin_mm).max() / GRID_MM) + 3)
    from_middle_mm = np.sqrt(x * x + y * y + z * z) + 1e-4
    to_skin_mm = shape.skin_mm(x / from_middle_mm, y / from_middle_mm, z / from_middle_mm)

    rng = np.random.default_rng([seed, 1])
    first_locule_rad = rng.uniform(0, 2 * np.pi)
    density = _zones(rng, np.minimum(from_middle_mm / to_skin_mm, 1))
    density += TEXTURE_DENSITY * random_field(rng, len(density), TEXTURE_MM)
    _add_bundles(density, rng, first_locule_rad, shape.radius_mm)
    in_air = _add_core(density, rng, first_locule_rad)
    return Fruit(shape.radius_mm, to_skin_mm - from_middle_mm, in_air, density, skin_mm, first_locule_rad)


def random_field(rng: np.random.Generator, side: int, grain_mm: float) -> np.ndarray:
    """A cube of noise of unit variance, smoothed by a Gaussian of `grain_mm`."""
    knots = int(side * GRID_MM / grain_mm) + 4
    apart = np.arange(side)[:, None] * GRID_MM / grain_mm - (np.arange(knots) - 2)
    weights = np.exp(-(apart**2) / 2).astype("f4")
    field = rng.standard_normal((knots,) * 3, dtype="f4")
    for _ in range(3):
        field = np.tensordot(field, weights, axes=(0, 1))
    return field / field.std()


def _places_mm(half_side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x, y and z, which broadcast to `[z, y, x]`."""
    along = np.arange(-half_side, half_side + 1, dtype="f4") * GRID_MM
    return along[None, None, :], along[None, :, None], along[:, None, None]


def _directions(count: int) -> np.ndarray:
    """Evenly spread unit vectors, on a golden spiral."""
    z = 1 - (2 * np.arange(count) + 1) / count
    angle, across = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - z * z)
    return np.column_stack([across * np.cos(angle), across * np.sin(angle), z])


def _draw_shape(rng: np.random.Generator, variety: float) -> _Shape:
    def about(usual: float, spread: float) -> float:
        return usual + variety * spread * rng.uniform(-1, 1)

    lumps = [(*rng.normal(0, 1.8, 3), rng.uniform(0, 2 * np.pi), about(0, 0.018)) for _ in range(6)]
    return _Shape(
        radius_mm=about(35, 3.5),
        squat=about(0.04, 0.06),
        taper=about(0.08, 0.06),
        stem_hollow=about(0.28, 0.06),
        calyx_hollow=about(0.2, 0.05),
        lumps=np.array(lumps),
    )


def _zones(rng: np.random.Generator, outward: np.ndarray) -> np.ndarray:
    """Density from the middle (0) to the skin (1): a dense core, and flesh more porous outwards."""
    flesh = rng.uniform(0.81, 0.86) - rng.uniform(0.02, 0.06) * (outward - 0.7)
    return flesh + rng.uniform(0.02, 0.06) / (1 + np.exp((outward - rng.uniform(0.3, 0.4)) / 0.04))


def _add_bundles(density: np.ndarray, rng: np.random.Generator, first_rad: float, radius_mm: float) -> None:
    """Ten dense strands that bow around the core from calyx to stem."""
    along = np.linspace(-1, 1, 200)
    strands = np.zeros_like(density)
    for number in range(10):
        angle = first_rad + number * np.pi / 5 + rng.normal(0, 0.07) + rng.normal(0, 0.08) * along
        bow_mm = radius_mm * rng.uniform(0.38, 0.48) * np.cos(along * np.pi / 2) ** 0.7
        path_mm = np.array([0.62 * radius_mm * along, bow_mm * np.sin(angle), bow_mm * np.cos(angle)])
        strands[tuple(np.rint(path_mm / GRID_MM).astype(int) + len(density) // 2)] = rng.uniform(0.2, 0.35)
    density += np.minimum(ndimage.gaussian_filter(strands, 0.6, radius=1), 0.15)


def _add_core(density: np.ndarray, rng: np.random.Generator, first_rad: float) -> np.ndarray:
    """Puts seeds in most of five locules, and returns the field that is above zero in the air around them."""
    half_side = int(CORE_MM / GRID_MM)
    core = (slice(len(density) // 2 - half_side, len(density) // 2 + half_side + 1),) * 3
    x, y, z = _places_mm(half_side)
    in_air = np.full_like(density, -1)
    for number in range(5):
        angle = first_rad + number * 2 * np.pi / 5 + rng.normal(0, 0.1)
        out, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        size, width_mm, seed_z_mm = rng.uniform(0.8, 1.2), rng.uniform(1.7, 2.5), rng.uniform(-3, 0)
        locule = 1 - np.sqrt(
            ((out - 6.5) / (4.2 * size)) ** 2 + (across / width_mm) ** 2 + (z / (8.5 * size)) ** 2
        )
        if rng.random() < 0.8:
            seed = 1 - np.sqrt(((out - 6) / 2.2) ** 2 + (across / 1.5) ** 2 + ((z - seed_z_mm) / 3.6) ** 2)
            density[core][seed > -0.3] = SEED_DENSITY
            locule = np.minimum(locule, -seed)
        in_air[core] = np.maximum(in_air[core], locule)
    return in_air
