"""Voxels of a simulated fruit, computed directly at any pose and voxel size, with partial-volume edges."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import ndimage

from core.ct.transform import Grid
from core.ct.volume import Volume
from core.parallel import in_threads
from core.simulation.fruit import FIELD_MM, HEALTHY, TEXTURE_MM, TEXTURE_SIDE, Browning, Fruit
from core.simulation.holder import Holder, covered, fitted, holder_density
from core.simulation.outline import skin_points, skin_radius
from core.simulation.pose import UPRIGHT, Pose

FIELD_OF_VIEW_MM = 104.0
SEED_DENSITY = 0.95
BUNDLE_GAIN, BUNDLE_SIGMA_MM = 0.14, 0.6
LESION_EDGE_MM, RIM_MM = 1.5, 4.0
_DENSITY, _FRUIT, _LESION, _CAVITY = range(4)


@dataclass(frozen=True, eq=False)
class Scene:
    """One fruit as it is at one scan. It gives the voxels, and the truth about them."""

    fruit: Fruit
    pose: Pose = UPRIGHT
    browning: Browning = HEALTHY
    holder: Holder | None = None

    @property
    def fruit_ml(self) -> float:
        return self.fruit.volume_ml * self.pose.scale**3

    @property
    def skin_mm(self) -> np.ndarray:
        """Rows of (x, y, z) on the skin, in the scanner."""
        matrix = self.pose.matrix
        return skin_points(self.fruit.outline) @ matrix[:3, :3].T + matrix[:3, 3]

    def render(self, voxel_mm: float, *, shape: tuple[int, int, int] | None = None) -> Volume:
        """Renders noise-free float32 density about the origin, in `shape` or a cube that holds any fruit."""
        grid = centred_grid(voxel_mm, shape)
        return Volume(self.density(grid), voxel_mm, "density", grid.origin_mm)

    def density(self, grid: Volume | Grid) -> np.ndarray:
        """Renders noise-free density on the voxels of `grid`, whose own values are not read."""
        return self._paint(grid, _DENSITY)

    def fruit_mask(self, grid: Volume | Grid) -> np.ndarray:
        return self._paint(grid, _FRUIT) > 0.5

    def lesion_mask(self, grid: Volume | Grid) -> np.ndarray:
        """Marks the brown tissue, with the cavities in it."""
        return self._paint(grid, _LESION) > 0.5

    def cavity_mask(self, grid: Volume | Grid) -> np.ndarray:
        return self._paint(grid, _CAVITY) > 0.5

    def _paint(self, grid: Volume | Grid, what: int) -> np.ndarray:
        tissue = _tissue(self.fruit, self.browning, grid.voxel_mm / self.pose.scale)
        holder = fitted(self.holder, self.skin_mm) if self.holder and what == _DENSITY else np.empty(0)
        to_tissue, origin_mm = np.linalg.inv(self.pose.matrix), np.array(grid.origin_mm, float)
        voxels, voxel_mm = np.zeros(grid.shape, np.float32), float(grid.voxel_mm)

        def paint(z: int) -> None:
            corner_mm = origin_mm + np.array([0, 0, z * voxel_mm])
            _paint_slab(voxels[z : z + 8], corner_mm, voxel_mm, to_tissue, tissue, holder, what)

        in_threads(paint, range(0, len(voxels), 8))
        return voxels


def centred_grid(voxel_mm: float, shape: tuple[int, int, int] | None = None) -> Grid:
    """Lays out a grid about the origin: of this `shape`, or a cube that holds any fruit."""
    side = round(FIELD_OF_VIEW_MM / voxel_mm)
    shape = shape or (side, side, side)
    z, y, x = (-voxel_mm * (length - 1) / 2 for length in shape)
    return Grid(shape, voxel_mm, (x, y, z))


class _Tissue(NamedTuple):
    """A fruit and its browning, as a kernel can take them. `edge_mm` is a voxel's side in tissue mm."""

    outline: np.ndarray
    locules: np.ndarray
    seeds: np.ndarray
    bundles: np.ndarray
    flesh: np.ndarray
    texture: np.ndarray
    reach_mm: np.ndarray
    core_radius_mm: float
    edge_mm: float
    lesion_front_mm: float
    cavity_front_mm: float
    density_loss: float
    rim_gain: float


def _tissue(fruit: Fruit, browning: Browning, edge_mm: float) -> _Tissue:
    return _Tissue(
        fruit.outline,
        fruit.locules,
        fruit.seeds,
        fruit.bundles,
        fruit.flesh,
        ndimage.gaussian_filter(fruit.texture, edge_mm / 12**0.5 / TEXTURE_MM, mode="wrap").astype(
            np.float32
        ),
        fruit.reach_mm,
        float(fruit.core_radius_mm),
        float(edge_mm),
        _front_mm(fruit, browning.lesion_ml),
        _front_mm(fruit, browning.cavity_ml),
        float(browning.density_loss),
        float(browning.rim_gain),
    )


def _front_mm(fruit: Fruit, volume_ml: float) -> float:
    """The level of the fruit's reach field that encloses this volume."""
    if volume_ml <= 0:
        return -1e3
    cells = int(volume_ml * 1000 / FIELD_MM**3)
    return float(np.partition(fruit.reach_mm.ravel(), cells)[cells])


@njit(cache=True, nogil=True, fastmath=True)
def _paint_slab(
    slab: np.ndarray,
    corner_mm: np.ndarray,
    voxel_mm: float,
    to_tissue: np.ndarray,
    tissue: _Tissue,
    holder: np.ndarray,
    what: int,
) -> None:
    m, outline, edge_mm = to_tissue, tissue.outline, tissue.edge_mm
    for k in range(slab.shape[0]):
        for j in range(slab.shape[1]):
            for i in range(slab.shape[2]):
                sx, sy = corner_mm[0] + i * voxel_mm, corner_mm[1] + j * voxel_mm
                sz = corner_mm[2] + k * voxel_mm
                x = m[0, 0] * sx + m[0, 1] * sy + m[0, 2] * sz + m[0, 3]
                y = m[1, 0] * sx + m[1, 1] * sy + m[1, 2] * sz + m[1, 3]
                z = m[2, 0] * sx + m[2, 1] * sy + m[2, 2] * sz + m[2, 3]
                inside = _inside_skin(outline, x, y, z, edge_mm)
                value = inside * _interior(tissue, x, y, z, what) if inside > 0 else 0.0
                if len(holder) and inside < 1:
                    value += (1 - inside) * holder_density(holder, sx, sy, sz, voxel_mm)
                slab[k, j, i] = value


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _inside_skin(outline: np.ndarray, x: float, y: float, z: float, edge_mm: float) -> float:
    distance = np.sqrt(x * x + y * y + z * z)
    if distance > 1.4 * outline[0] + edge_mm:
        return 0.0
    if distance < 0.45 * outline[1] - edge_mm:
        return 1.0
    radius = skin_radius(outline, x, y, z)
    if abs(radius - distance) > 1.5 * edge_mm:
        return 1.0 if radius > distance else 0.0
    # Where the skin slopes away, it is nearer than it is along the radius.
    step = 0.01
    slope = (skin_radius(outline, x + step, y, z) - radius) ** 2
    slope += (skin_radius(outline, x, y + step, z) - radius) ** 2
    slope += (skin_radius(outline, x, y, z + step) - radius) ** 2
    return covered((radius - distance) / np.sqrt(1 + slope / step**2), edge_mm)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _interior(tissue: _Tissue, x: float, y: float, z: float, what: int) -> float:
    if what == _FRUIT:
        return 1.0
    edge_mm, core_mm = tissue.edge_mm, tissue.core_radius_mm
    reach = _field(tissue.reach_mm, x, y, z) if tissue.lesion_front_mm > -1e3 else 1e3
    lesion = covered(tissue.lesion_front_mm - reach, np.sqrt(edge_mm**2 + LESION_EDGE_MM**2))
    cavity = covered(tissue.cavity_front_mm - reach, edge_mm)
    if what != _DENSITY:
        return lesion if what == _LESION else cavity
    density = _field(tissue.flesh, x, y, z) + _tile(tissue.texture, x, y, z)
    rim = covered(tissue.lesion_front_mm + RIM_MM - reach, RIM_MM) * (1 - lesion)
    density += tissue.rim_gain * rim - tissue.density_loss * lesion
    across = x * x + y * y
    if across < (1.5 * core_mm + 2 + edge_mm) ** 2:
        density += _bundles(tissue.bundles, x, y, z / (2.1 * core_mm), edge_mm)
    if across + z * z < (1.15 * core_mm + edge_mm) ** 2:
        air = _inside_ellipsoids(tissue.locules, x, y, z, edge_mm)
        seed = min(_inside_ellipsoids(tissue.seeds, x, y, z, edge_mm), air)
        density = density * (1 - air) + SEED_DENSITY * seed
    return density * (1 - cavity)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _bundles(bundles: np.ndarray, x: float, y: float, height: float, edge_mm: float) -> float:
    """Density added by strands that arch from the stem (`height` 1) round the core to the calyx (-1)."""
    arch = 1 - height * height
    if arch <= 0:
        return 0.0
    variance = BUNDLE_SIGMA_MM**2 + edge_mm**2 / 12
    strands = 0.0
    for row in range(len(bundles)):
        out = bundles[row, 2] * arch
        squared = (x - out * bundles[row, 0]) ** 2 + (y - out * bundles[row, 1]) ** 2
        if squared < 12 * variance:
            strands += np.exp(-squared / (2 * variance))
    return BUNDLE_GAIN * min(strands * BUNDLE_SIGMA_MM**2 / variance, 1.0) * min(5 * arch, 1.0)


@njit(cache=True, nogil=True, fastmath=True)
def _inside_ellipsoids(rows: np.ndarray, x: float, y: float, z: float, edge_mm: float) -> float:
    inside = 0.0
    for row in range(len(rows)):
        a, b, c = rows[row, 4], rows[row, 5], rows[row, 6]
        u = (x * rows[row, 0] + y * rows[row, 1] - rows[row, 2]) / a
        v = (y * rows[row, 0] - x * rows[row, 1]) / b
        w = (z - rows[row, 3]) / c
        level = np.sqrt(u * u + v * v + w * w) + 1e-9
        slope = np.sqrt((u / a) ** 2 + (v / b) ** 2 + (w / c) ** 2) / level + 1e-9
        inside += covered((1 - level) / slope, edge_mm)
    return min(inside, 1.0)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _field(field: np.ndarray, x: float, y: float, z: float) -> float:
    middle, last = (len(field) - 1) / 2, len(field) - 1.001
    u = min(max(x / FIELD_MM + middle, 0.0), last)
    v = min(max(y / FIELD_MM + middle, 0.0), last)
    w = min(max(z / FIELD_MM + middle, 0.0), last)
    return _trilinear(field, u, v, w, 0xFFFF)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _tile(tile: np.ndarray, x: float, y: float, z: float) -> float:
    return _trilinear(
        tile, x / TEXTURE_MM + 1024, y / TEXTURE_MM + 1024, z / TEXTURE_MM + 1024, TEXTURE_SIDE - 1
    )


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _trilinear(cube: np.ndarray, u: float, v: float, w: float, wrap: int) -> float:
    """The value at positive indices [w, v, u], which are masked with `wrap`."""
    i, j, k = int(u), int(v), int(w)
    u, v, w = u - i, v - j, w - k
    i1, j1, k1 = (i + 1) & wrap, (j + 1) & wrap, (k + 1) & wrap
    i, j, k = i & wrap, j & wrap, k & wrap
    low = (cube[k, j, i] * (1 - u) + cube[k, j, i1] * u) * (1 - v)
    low += (cube[k, j1, i] * (1 - u) + cube[k, j1, i1] * u) * v
    high = (cube[k1, j, i] * (1 - u) + cube[k1, j, i1] * u) * (1 - v)
    high += (cube[k1, j1, i] * (1 - u) + cube[k1, j1, i1] * u) * v
    return low * (1 - w) + high * w
