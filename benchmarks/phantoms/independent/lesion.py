"""Irregular patches of changed flesh, grown outwards from a few foci until they have the volume asked for."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.independent.apple import Apple
from benchmarks.phantoms.independent.fields import (
    Lattice,
    Waves,
    lattice_nodes_mm,
    lattice_shape,
    random_waves,
    smooth_noise,
)
from benchmarks.phantoms.independent.geometry import (
    MM3_PER_ML,
    Ellipsoid,
    column,
    coverage,
    cylindrical,
    length,
    transformed,
)

PITCH_MM = 1.5
EDGE_MM = 1.0
PATCH_COUNT_CHANCES = (0.5, 0.3, 0.2)
VOLUME_PER_PATCH_MM3 = 500.0
"""A small lesion is not split into specks."""
NEAR_CORE_CHANCE = 0.8
NEAR_CORE_FROM_AXIS = (0.3, 0.5)
OUTER_FROM_AXIS = (0.55, 0.78)
FOCUS_HEIGHT = (-0.25, 0.25)
"""These three are shares of the half width."""
LOG_STRETCH = 0.35
LATER_PATCH_SIZE = (0.65, 1.0)
LOBE_HEIGHT = 0.15
LOBE_WAVELENGTHS_MM = (14.0, 40.0)
ROUGHNESS_MM = 0.6
ROUGHNESS_GRAIN_MM = 2.0
LEAST_SLOPE = 0.3
MOTTLE_SHARE = 0.08
MOTTLE_WAVELENGTHS_MM = (5.0, 14.0)
SIZING_POINTS = 60_000
EVEN_STEPS = 1.2207440846 ** -np.arange(1.0, 4.0)
"""Multiples of these, modulo 1, fill a cube more evenly than random points do."""


@dataclass(frozen=True, eq=False)
class Lesion:
    onset_mm: Lattice
    """How far the lesion has to spread to reach a point."""
    onset_slope: Lattice
    spread_mm: float
    room_mm: Lattice | None
    """The depth below the layer that is spared."""
    contrast: float
    mottle: Waves

    def depth_mm(self, points_mm: np.ndarray) -> np.ndarray:
        """Zero half-way through the edge."""
        depth_mm = (self.spread_mm - self.onset_mm.at(points_mm)) / self.onset_slope.at(points_mm)
        return np.minimum(depth_mm, self.room_mm.at(points_mm)) if self.room_mm else depth_mm

    def density_lost(self, points_mm: np.ndarray, depth_mm: np.ndarray, pitch_mm: float) -> np.ndarray:
        share = coverage(depth_mm, float(np.hypot(EDGE_MM, pitch_mm)))
        return self.contrast * share * (1 + MOTTLE_SHARE * self.mottle.at(points_mm))


def grow_lesion(
    rng: np.random.Generator, apple: Apple, cavity: Ellipsoid | None, conditions: Conditions, scale: float
) -> Lesion:
    """The conditions hold once the fruit has shrunk to `scale`. A lesion with too little room fills it."""
    nodes_mm = lattice_nodes_mm(PITCH_MM)
    skin_depth_mm = apple.skin.depth_mm(nodes_mm)
    flesh = coverage(np.minimum(skin_depth_mm, _clearance_mm(apple, cavity, nodes_mm)), PITCH_MM)
    if conditions.lesion_share > 0:
        volume_mm3 = conditions.lesion_share * float(flesh.sum()) * PITCH_MM**3
    else:
        volume_mm3 = conditions.lesion_ml * MM3_PER_ML / scale**3
    spared_mm = conditions.spared_mm / scale
    room_mm = _room_mm(apple, nodes_mm, skin_depth_mm, spared_mm) if spared_mm > 0 else None
    allowed = flesh * coverage(room_mm.values.ravel(), PITCH_MM) if room_mm else flesh
    onset_mm = _onset_mm(rng, apple.skin.half_width_mm, nodes_mm, volume_mm3)
    slope = np.maximum(length(np.stack(np.gradient(onset_mm.values, PITCH_MM))), LEAST_SLOPE)

    # The lattice is too coarse to size a small lesion, so it only picks the cells in which to count points.
    rough_spread_mm = _spread_mm(onset_mm.values.ravel(), allowed * PITCH_MM**3, volume_mm3)
    reached = (onset_mm.values - 2 * PITCH_MM * slope).ravel() < rough_spread_mm
    cells_mm = nodes_mm[:, reached & (skin_depth_mm > -PITCH_MM)]
    points_per_cell = -(-SIZING_POINTS // cells_mm.shape[1])
    points_mm = np.repeat(cells_mm, points_per_cell, axis=1)
    points_mm += PITCH_MM * (np.outer(EVEN_STEPS, np.arange(points_mm.shape[1])) % 1 - 0.5)
    counted = (apple.skin.depth_mm(points_mm) > 0) & (_clearance_mm(apple, cavity, points_mm) > 0)
    if room_mm:
        counted &= room_mm.at(points_mm) > 0
    spread_mm = _spread_mm(onset_mm.at(points_mm), counted * PITCH_MM**3 / points_per_cell, volume_mm3)
    mottle = random_waves(rng, MOTTLE_WAVELENGTHS_MM)
    return Lesion(onset_mm, Lattice(slope, PITCH_MM), spread_mm, room_mm, conditions.contrast, mottle)


def _clearance_mm(apple: Apple, cavity: Ellipsoid | None, points_mm: np.ndarray) -> np.ndarray:
    """The distance from what is not flesh inside the fruit."""
    depth_mm = np.maximum(*apple.core.depths_mm(points_mm))
    return -(np.maximum(depth_mm, cavity.depth_mm(points_mm)) if cavity else depth_mm)


def _room_mm(apple: Apple, nodes_mm: np.ndarray, skin_depth_mm: np.ndarray, spared_mm: float) -> Lattice:
    """From true distances, since the skin's own estimate of depth holds only near it."""
    inside = skin_depth_mm.reshape(lattice_shape(PITCH_MM)) > 0
    to_air_mm = ndimage.distance_transform_edt(inside, PITCH_MM).ravel()
    depth_mm = np.where(inside.ravel(), to_air_mm, skin_depth_mm).astype(np.float32)
    # The lattice overstates depths a little, so those that set the layer's edge are measured to the skin.
    near_edge = inside.ravel() & (np.abs(depth_mm - spared_mm) < 2 * PITCH_MM)
    skin = KDTree(apple.skin.points_mm.T, compact_nodes=False, balanced_tree=False)
    depth_mm[near_edge] = skin.query(nodes_mm[:, near_edge].T)[0]
    return Lattice((depth_mm - spared_mm).reshape(inside.shape), PITCH_MM)


def _onset_mm(
    rng: np.random.Generator, half_width_mm: float, nodes_mm: np.ndarray, volume_mm3: float
) -> Lattice:
    lobes = np.exp(LOBE_HEIGHT * random_waves(rng, LOBE_WAVELENGTHS_MM, count=12).at(nodes_mm))
    roughness_mm = ROUGHNESS_MM * smooth_noise(rng, PITCH_MM, ROUGHNESS_GRAIN_MM)
    count = 1 + int(rng.choice(len(PATCH_COUNT_CHANCES), p=PATCH_COUNT_CHANCES))
    distances_mm = []
    for patch in range(count):
        from_axis = NEAR_CORE_FROM_AXIS if rng.random() < NEAR_CORE_CHANCE else OUTER_FROM_AXIS
        focus = cylindrical(rng.uniform(*from_axis), rng.uniform(0, 2 * np.pi), rng.uniform(*FOCUS_HEIGHT))
        size = rng.uniform(*LATER_PATCH_SIZE) if patch else 1.0
        stretch = size * np.exp(rng.uniform(-LOG_STRETCH, LOG_STRETCH, (3, 1)))
        to_round = Rotation.from_quat(rng.standard_normal(4)).as_matrix() / stretch
        distances_mm.append(length(transformed(to_round, nodes_mm - column(half_width_mm * focus))))
    nearest_mm = np.min(distances_mm[: max(1, int(volume_mm3 / VOLUME_PER_PATCH_MM3))], axis=0)
    return Lattice((nearest_mm * lobes).reshape(roughness_mm.shape) + roughness_mm, PITCH_MM)


def _spread_mm(onsets_mm: np.ndarray, volumes_mm3: np.ndarray, wanted_mm3: float) -> float:
    """The onset below which the points hold the wanted volume."""
    order = np.argsort(onsets_mm)
    last = np.searchsorted(np.cumsum(volumes_mm3[order], dtype=np.float64), wanted_mm3)
    return float(onsets_mm[order[min(int(last), len(order) - 1)]])
