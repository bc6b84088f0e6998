"""The woody stalk, which lies outside the skin and so outside the fruit's volume."""

from dataclasses import dataclass

import numpy as np

from benchmarks.phantoms.independent.geometry import cylindrical
from benchmarks.phantoms.independent.skin import Skin

STALK_CHANCE = 0.75
LENGTH_MM = (9.0, 20.0)
RADIUS_MM = (1.0, 1.5)
BEND_MM = (0.0, 5.0)
DENSITY = (0.65, 0.9)
ROOT_MM = 1.5
"""It starts this far under the skin, so that no gap opens at its foot."""


@dataclass(frozen=True, eq=False)
class Stalk:
    foot_mm: float
    tip_mm: np.ndarray
    radius_mm: float
    density: float

    def depth_mm(self, points_mm: np.ndarray) -> np.ndarray:
        x, y, z = points_mm
        tip_x, tip_y, tip_z = self.tip_mm.tolist()
        bend = np.clip((z - self.foot_mm) / (tip_z - self.foot_mm), 0, 1) ** 2
        side_mm = self.radius_mm - np.sqrt((x - bend * tip_x) ** 2 + (y - bend * tip_y) ** 2)
        return np.minimum(side_mm, np.minimum(z - self.foot_mm, tip_z - z))


def grow_stalk(rng: np.random.Generator, skin: Skin) -> Stalk | None:
    if rng.random() > STALK_CHANCE:
        return None
    tip_height_mm = skin.stem_end_mm + rng.uniform(*LENGTH_MM)
    tip_mm = cylindrical(rng.uniform(*BEND_MM), rng.uniform(0, 2 * np.pi), tip_height_mm)
    return Stalk(skin.stem_end_mm - ROOT_MM, tip_mm, rng.uniform(*RADIUS_MM), rng.uniform(*DENSITY))
