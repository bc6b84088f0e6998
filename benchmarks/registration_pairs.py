"""Seeded pairs of simulated scans whose true transform is known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from core.ct.anatomy.segmentation import segment
from core.ct.registration.preparation import OUTLINE_VOXEL_MM
from core.ct.registration.spline import points_of
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.simulation.fruit import HEALTHY, Browning, make_fruit
from core.simulation.holder import CUP, FOAM, Holder
from core.simulation.pose import Pose, random_pose
from core.simulation.rendering import Scene

SEVERE = Browning(lesion_ml=50, density_loss=0.25, cavity_ml=12, rim_gain=0.05)
BROWNINGS = (HEALTHY, Browning(lesion_ml=8), Browning(lesion_ml=25, cavity_ml=2, rim_gain=0.03), SEVERE)
HOLDERS = (CUP, Holder("deep cup"), FOAM, None, CUP)


@dataclass(frozen=True, eq=False)
class Pair:
    reference: Volume
    moving: Volume
    truth: Similarity
    skin_mm: np.ndarray
    """Points on the reference's skin, where a wrong turn or scale shows most."""

    def error_voxels(self, transform: Similarity) -> float:
        """The mean distance from the truth, in the finer scan's voxels."""
        errors_mm = np.linalg.norm(transform.apply(self.skin_mm) - self.truth.apply(self.skin_mm), axis=1)
        return float(errors_mm.mean()) / min(self.reference.voxel_mm, self.moving.voxel_mm)


def noisy(volume: Volume, deviation: float, rng: np.random.Generator) -> Volume:
    return replace(
        volume,
        stored=volume.values() + deviation * rng.standard_normal(volume.shape, np.float32),
        scale=1.0,
        offset=0.0,
    )


def between(first: Pose, second: Pose) -> Similarity:
    matrix = second.matrix @ np.linalg.inv(first.matrix)
    return Similarity(matrix[:3, :3], matrix[:3, 3])


def apple_pair(
    seed: int, *, voxel_mm: float, max_tilt_deg: float = 30, voxel_spread: float = 0.1, noise: float = 0.05
) -> Pair:
    """A healthy apple, and the same later: shrunk, put down anew and, three times in four, browned."""
    rng = np.random.default_rng(seed)
    fruit, holder = make_fruit(seed), HOLDERS[seed % len(HOLDERS)]
    first = Scene(fruit, random_pose(rng), holder=holder)
    pose = random_pose(rng, max_tilt_deg=max_tilt_deg, max_shift_mm=5, scale=rng.uniform(0.96, 1))
    later = Scene(fruit, pose, BROWNINGS[seed % len(BROWNINGS)], holder)
    reference = noisy(first.render(voxel_mm), noise, rng)
    moving = noisy(later.render(voxel_mm * (1 + voxel_spread * rng.uniform(-1, 1))), noise, rng)
    return Pair(reference, moving, between(first.pose, pose), first.skin_mm)


def plain_phantom(
    seed: int, pose: Pose, *, voxel_mm: float, half_axes_mm: tuple[float, float, float], lesions: int = 0
) -> Volume:
    """An even ellipsoid with an exactly five-fold core. Only its four faint blobs depend on the seed."""
    axis_mm = np.arange(-50, 50, voxel_mm, dtype=np.float32)
    to_tissue = np.linalg.inv(pose.matrix).astype(np.float32)
    tissue = [
        x * axis_mm + y * axis_mm[:, None] + z * axis_mm[:, None, None] + shift
        for x, y, z, shift in to_tissue[:3]
    ]

    def ellipsoid(centre_mm: np.ndarray, half_mm: tuple[float, float, float]) -> np.ndarray:
        level = np.sqrt(
            sum(
                ((along - float(at)) / half) ** 2
                for along, at, half in zip(tissue, centre_mm, half_mm, strict=True)
            )
        )
        return (0.5 + (1 - level) * (min(half_mm) / 1.5 / voxel_mm)).clip(0, 1)

    rng = np.random.default_rng(seed)
    density = 0.85 * ellipsoid(np.zeros(3), half_axes_mm)
    for bearing in np.radians(72 * np.arange(5)):
        density *= 1 - ellipsoid(7 * np.array([np.cos(bearing), np.sin(bearing), 0]), (3, 3, 8))
    for direction in Rotation.random(4, rng=rng).apply([1, 0, 0]):
        density += rng.choice([-0.15, 0.15]) * ellipsoid(direction * rng.uniform(16, 25), (4, 4, 4))
    for direction in Rotation.random(lesions, rng=rng).apply([1, 0, 0]) if lesions else []:
        density *= 1 - rng.uniform(0.2, 1) * ellipsoid(direction * rng.uniform(10, 18), (9, 9, 9))
    return Volume(density.astype(np.float32), voxel_mm, "density", (-50, -50, -50))


def moved_copy(volume: Volume, seed: int, *, noise: float) -> Pair:
    """A real scan, and a copy moved by SciPy's cubic splines. Each gets its own noise, in its units."""
    rng = np.random.default_rng(seed)
    found = segment(volume, working_mm=OUTLINE_VOXEL_MM)
    fruit = found.share > 0.5
    skin_mm = points_of(found.relative, fruit & ~ndimage.binary_erosion(fruit))
    pose = random_pose(rng, max_tilt_deg=30, max_shift_mm=5, scale=rng.uniform(0.96, 1))
    truth = between(Pose(shift_mm=tuple(skin_mm.mean(axis=0))), pose)
    voxel_mm, half_mm = volume.voxel_mm * rng.uniform(1, 1.3), float(np.abs(truth.apply(skin_mm)).max()) + 6
    grid = Grid((int(2 * half_mm / voxel_mm),) * 3, voxel_mm, (-half_mm,) * 3)
    back = Grid.of(volume).index_to_mm.inverse() @ truth.inverse() @ grid.index_to_mm
    values = ndimage.affine_transform(
        volume.values(), back.matrix[::-1, ::-1], back.shift_mm[::-1], grid.shape
    )
    moving = Volume(values, voxel_mm, volume.units, grid.origin_mm)
    return Pair(noisy(volume, noise, rng), noisy(moving, noise, rng), truth, skin_mm)
