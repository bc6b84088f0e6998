"""Simulated apples in any pose, on holders that the simulator does not have, with the true transforms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from core.ct.anatomy.agreement import guides
from core.ct.anatomy.labelling import find_anatomy, finish_anatomy
from core.ct.anatomy.regions import Anatomy
from core.ct.transform import Similarity
from core.ct.volume import Volume
from core.simulation.fruit import HEALTHY, Browning, Fruit, make_fruit
from core.simulation.pose import UPRIGHT, Pose
from core.simulation.rendering import Scene

FLESH = 0.8
Spoil = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Changes the noiseless density, given that and each voxel's x, y and z."""

HOLDERS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "o-ring": lambda x, y, up: 6 - np.hypot(np.hypot(x, y) - 24, up - 2),
    "v-block": lambda x, y, up: _least((abs(x) - 12 - up) / 1.4, up + 14, 38 - abs(x), 25 - abs(y)),
    "plate": lambda x, y, up: _least(2 - up, up + 4, 45 - np.hypot(x, y)),
    "pedestal": lambda x, y, up: _least(9 - up, 22 - np.hypot(x, y)),
    "jaws": lambda x, y, up: _least(abs(x) - 30, 42 - abs(x), 14 - abs(y), 50 - up),
    "pins": lambda x, y, up: _least(4 - np.hypot(abs(x) - 14, abs(y) - 14), 14 - up),
    "bed at the side": lambda x, y, up: _least(-y - 29, y + 42),
    "thin v": lambda x, y, up: _least(1.5 - abs(abs(x) - 14 - up) / 1.4, 36 - abs(x), 30 - abs(y)),
    "funnel": lambda x, y, up: _least(2 - abs(np.hypot(x, y) - 16 - up) / 1.4, 26 - up),
    "mould": lambda x, y, up: _least(22 - up, 40 - abs(x), 40 - abs(y)),
}
"""Millimetres inside each holder, at x and y and a height over the fruit's lowest point."""


def _least(*distances: np.ndarray) -> np.ndarray:
    return np.min(np.broadcast_arrays(*distances), axis=0)


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    volume: Volume

    def to(self, other: "Shot") -> Similarity:
        return other.scene.pose.similarity @ self.scene.pose.similarity.inverse()

    def volume_error(self, anatomy: Anatomy) -> float:
        return anatomy.fruit_ml / self.scene.fruit_ml - 1

    def axis_error_deg(self, anatomy: Anatomy) -> float:
        pose = self.scene.pose
        return float(np.degrees(np.arccos(min(pose.matrix[:3, 2] @ anatomy.axis / pose.scale, 1))))


@cache
def apple(seed: int) -> Fruit:
    return make_fruit(seed, diameter_mm=68 + seed % 7)


def shot(
    seed: int,
    pose: Pose = UPRIGHT,
    holder: str | None = None,
    density: float = FLESH,
    *,
    voxel_mm: float = 1.5,
    noise: float = 0.015,
    browning: Browning = HEALTHY,
    spoil: Spoil | None = None,
) -> Shot:
    """Scans the apple of this seed. `density` is the holder's."""
    scene = Scene(apple(seed), pose, browning)
    volume = scene.render(voxel_mm)
    values = volume.stored
    z, y, x = (volume.origin_mm[0] + voxel_mm * index for index in np.indices(volume.shape, sparse=True))
    if holder:
        inside_mm = HOLDERS[holder](x, y, z - scene.skin_mm[:, 2].min())
        # At the skin, a voxel's value tells how much of it the fruit takes.
        taken = np.where(ndimage.binary_erosion(scene.fruit_mask(volume)), 1, values / FLESH).clip(0, 1)
        values = values + density * np.minimum(np.clip(0.5 + inside_mm / voxel_mm, 0, 1), 1 - taken)
    if spoil:
        values = spoil(values, x, y, z)
    rng = np.random.default_rng([seed, int(pose.turn_deg)])
    values = ndimage.gaussian_filter(values, 0.4) + rng.normal(0, noise, values.shape)
    return Shot(scene, replace(volume, stored=values.astype(np.float32)))


def fading(to: float, *, from_mm: float = 12, by_mm: float = 32) -> Spoil:
    """A coil whose signal falls towards both ends."""
    return lambda values, x, y, z: values * np.interp(abs(z), (from_mm, by_mm), (1, to))


def measured(*shots: Shot) -> tuple[list[Anatomy], list[Anatomy]]:
    """Finds the anatomy in each of one fruit's scans alone, and then finishes it as a study does."""
    lone = [find_anatomy(one.volume) for one in shots]
    chosen = guides([anatomy.quality for anatomy in lone], [one.scene.pose.scale for one in shots])
    done: list[Anatomy] = []
    for one, own, guide in zip(shots, lone, chosen, strict=True):
        outline_from = None if guide is None else (lone[guide], shots[guide].to(one))
        first = (done[0], shots[0].to(one)) if done else None
        done.append(finish_anatomy(one.volume, own, outline_from=outline_from, first=first))
    return lone, done
