"""A sound fruit, in the coordinates of its own tissue."""

from dataclasses import dataclass

import numpy as np

from benchmarks.phantoms.independent.core import Core, grow_core
from benchmarks.phantoms.independent.flesh import Flesh, grow_flesh
from benchmarks.phantoms.independent.skin import Skin, grow_skin
from benchmarks.phantoms.independent.stalk import Stalk, grow_stalk


@dataclass(frozen=True, eq=False)
class Apple:
    skin: Skin
    core: Core
    flesh: Flesh
    stalk: Stalk | None

    @property
    def reach_mm(self) -> float:
        """No part lies farther from the centre."""
        stalk_mm = float(np.linalg.norm(self.stalk.tip_mm)) if self.stalk else 0.0
        return max(float(self.skin.radius_mm.max()), stalk_mm)


def grow_apple(rng: np.random.Generator, alike: bool, voxel_mm: float) -> Apple:
    skin = grow_skin(rng, alike)
    return Apple(skin, grow_core(rng, skin), grow_flesh(rng, skin, voxel_mm), grow_stalk(rng, skin))
