"""What lies at given points of a fruit, sound or damaged."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from benchmarks.phantoms.independent.apple import Apple
from benchmarks.phantoms.independent.geometry import Ellipsoid, coverage
from benchmarks.phantoms.independent.lesion import EDGE_MM, Lesion

LINING_EXCESS = 0.1
"""The locules are lined with cartilage, which holds no air."""
LINING_MM = 0.6
BEYOND_SKIN_MM = 3.0
"""No cell that is centred farther out holds any flesh."""


class Layer(IntEnum):
    """The density of a cell, and the shares of it that the truths count."""

    DENSITY = 0
    FRUIT = 1
    LESION = 2
    CAVITY = 3


@dataclass(frozen=True, eq=False)
class Damage:
    lesion: Lesion | None = None
    cavity: Ellipsoid | None = None


def sample(
    apple: Apple, damage: Damage, points_mm: np.ndarray, pitch_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """The layers of cells of this pitch, and the distance from each cell's centre to the nearest edge."""
    layers = np.zeros((len(Layer), points_mm.shape[1]), np.float32)
    skin_depth_mm = apple.skin.depth_mm(points_mm)
    to_edge_mm = np.abs(skin_depth_mm)
    near = np.flatnonzero(skin_depth_mm > -BEYOND_SKIN_MM)
    layers[:, near], to_edge_mm[near] = _inside(
        apple, damage, points_mm[:, near], skin_depth_mm[near], pitch_mm
    )
    if apple.stalk:
        stalk_depth_mm = apple.stalk.depth_mm(points_mm)
        stalk = np.minimum(coverage(stalk_depth_mm, pitch_mm), 1 - layers[Layer.FRUIT])
        layers[Layer.DENSITY] += apple.stalk.density * stalk
        to_edge_mm = np.minimum(to_edge_mm, np.abs(stalk_depth_mm))
    return layers, to_edge_mm


def _inside(
    apple: Apple, damage: Damage, points_mm: np.ndarray, skin_depth_mm: np.ndarray, pitch_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    locule_depth_mm, seed_depth_mm = apple.core.depths_mm(points_mm)
    to_edge_mm = np.abs([skin_depth_mm, locule_depth_mm, seed_depth_mm]).min(axis=0)
    fruit = coverage(skin_depth_mm, pitch_mm)
    seed = coverage(seed_depth_mm, pitch_mm)
    flesh = fruit - np.maximum(coverage(locule_depth_mm, pitch_mm), seed)
    flesh_density = apple.flesh.density(points_mm, skin_depth_mm)
    flesh_density += LINING_EXCESS * coverage(locule_depth_mm + LINING_MM, pitch_mm)
    lesion, cavity = np.zeros((2, len(fruit)), np.float32)
    if damage.cavity:
        cavity_depth_mm = damage.cavity.depth_mm(points_mm)
        opened = coverage(cavity_depth_mm, pitch_mm)
        # Only new air counts, so a locule that the cavity runs into adds nothing.
        cavity = opened * (flesh + seed)
        flesh, seed = flesh * (1 - opened), seed * (1 - opened)
        to_edge_mm = np.minimum(to_edge_mm, np.abs(cavity_depth_mm))
    if damage.lesion:
        lesion_depth_mm = damage.lesion.depth_mm(points_mm)
        lesion = flesh * coverage(lesion_depth_mm, pitch_mm)
        flesh_density -= damage.lesion.density_lost(points_mm, lesion_depth_mm, pitch_mm)
        to_edge_mm = np.minimum(to_edge_mm, np.abs(lesion_depth_mm) - EDGE_MM / 4)
    density = flesh * np.maximum(flesh_density, 0) + seed * apple.core.seed_density
    return np.stack([density, fruit, lesion, cavity]), to_edge_mm
