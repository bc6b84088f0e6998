"""Simulated apples in any pose, on holders that the simulator does not have, with the true transforms."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from core.ct.anatomy.agreement import guides
from core.ct.anatomy.labelling import find_anatomy, finish_anatomy
from core.ct.transform import Similarity
from core.ct.volume import Volume
from core.simulation.fruit import make_fruit
from core.simulation.pose import Pose
from core.simulation.rendering import Scene

FLESH = 0.8

# Millimetres inside each holder, at x and y from the fruit's centre and a height over its lowest point.
HOLDERS = {
    "o-ring": lambda x, y, up: 6 - np.hypot(np.hypot(x, y) - 24, up - 2),
    "v-block": lambda x, y, up: least((abs(x) - 12 - up) / 1.4, up + 14, 38 - abs(x), 25 - abs(y)),
    "plate": lambda x, y, up: least(2 - up, up + 4, 45 - np.hypot(x, y)),
    "pedestal": lambda x, y, up: least(9 - up, 22 - np.hypot(x, y)),
    "jaws": lambda x, y, up: least(abs(x) - 30, 42 - abs(x), 14 - abs(y), 50 - up),
    "pins": lambda x, y, up: least(4 - np.hypot(abs(x) - 14, abs(y) - 14), 14 - up),
    "bed at the side": lambda x, y, up: least(-y - 29, y + 42),
    "thin v": lambda x, y, up: least(1.5 - abs(abs(x) - 14 - up) / 1.4, 36 - abs(x), 30 - abs(y)),
    "funnel": lambda x, y, up: least(2 - abs(np.hypot(x, y) - 16 - up) / 1.4, 26 - up),
    "mould": lambda x, y, up: least(22 - up, 40 - abs(x), 40 - abs(y)),
}


def least(*distances):
    return np.minimum.reduce(np.broadcast_arrays(*distances))


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    volume: Volume

    def to(self, other: "Shot") -> Similarity:
        return other.scene.pose.similarity @ self.scene.pose.similarity.inverse()


@cache
def apple(seed):
    return make_fruit(seed, diameter_mm=68 + seed % 7)


def shot(seed, pose=Pose(), holder=None, density=FLESH, *, voxel_mm=1.5, noise=0.015, spoil=None, **options):  # noqa: B008
    """`spoil` changes the noiseless density, given that and each voxel's x, y and z."""
    scene = Scene(apple(seed), pose, **options)
    volume = scene.render(voxel_mm)
    values = volume.stored
    z, y, x = (volume.origin_mm[0] + voxel_mm * index for index in np.indices(volume.shape, sparse=True))
    if holder:
        inside_mm = HOLDERS[holder](x, y, z - scene.skin_mm[:, 2].min())
        # Flesh is all that is solid at the skin, so its value there tells how much of a voxel it takes.
        taken = np.where(ndimage.binary_erosion(scene.fruit_mask(volume)), 1, values / FLESH).clip(0, 1)
        values = values + density * np.minimum(np.clip(0.5 + inside_mm / voxel_mm, 0, 1), 1 - taken)
    if spoil:
        values = spoil(values, x, y, z)
    rng = np.random.default_rng([seed, int(pose.turn_deg)])
    values = ndimage.gaussian_filter(values, 0.4) + rng.normal(0, noise, values.shape)
    return Shot(scene, replace(volume, stored=values.astype(np.float32)))


def fading(to, *, from_mm=12, by_mm=32):
    """A coil whose signal falls towards both ends."""
    return lambda values, x, y, z: values * np.interp(abs(z), (from_mm, by_mm), (1, to))


def finished(*shots):
    """Measures one fruit's scans as a study does."""
    lone = [find_anatomy(one.volume) for one in shots]
    chosen = guides([anatomy.quality for anatomy in lone], [one.scene.pose.scale for one in shots])
    done = []
    for one, own, guide in zip(shots, lone, chosen, strict=True):
        outline_from = None if guide is None else (lone[guide], shots[guide].to(one))
        first = (done[0], shots[0].to(one)) if done else None
        done.append(finish_anatomy(one.volume, own, outline_from=outline_from, first=first))
    return done
