"""A scan seen on another scan's grid, whole or one plane at a time."""

import numpy as np
from numba import njit

from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.parallel import core_count, in_threads

MOST_TAPS = 4
"""Samples averaged along each side of a coarse voxel. Each sample already blends two fine voxels."""


def resample(volume: Volume, transform: Similarity, grid: Grid) -> Volume:
    """Samples `volume` where `transform` takes the grid's voxels, as float32 in its own units.

    Interpolation is trilinear, and points outside the volume get the level of air. Voxels at least 1.5 times
    as wide as the volume's are averages over their extent.
    """
    sampler = _Sampler(volume, transform, grid)
    values = np.empty(grid.shape, np.float32)
    in_threads(lambda z: sampler.fill(values[z], axis=0, index=z), range(len(values)))
    return Volume(values, grid.voxel_mm, volume.units, grid.origin_mm)


def resample_slice(volume: Volume, transform: Similarity, grid: Grid, axis: int, index: int) -> np.ndarray:
    """Computes one plane of what `resample` gives. Axes 0, 1 and 2 are z, y and x."""
    sampler = _Sampler(volume, transform, grid)
    plane = np.empty(np.delete(grid.shape, axis), np.float32)
    band = -(-len(plane) // core_count())
    in_threads(
        lambda row: sampler.fill(plane[row : row + band], axis=axis, index=index, first_row=row),
        range(0, len(plane), band),
    )
    return plane


def air_level(volume: Volume) -> float:
    """Returns the value of air: zero on a calibrated scale, and the median of the faces on a grey one."""
    if volume.units != "grey":
        return 0.0
    lattice = volume.values(np.ix_(*(np.linspace(0, side - 1, 9).astype(int) for side in volume.shape)))
    on_face = np.ones(lattice.shape, bool)
    on_face[1:-1, 1:-1, 1:-1] = False
    return float(np.median(lattice[on_face]))


class _Sampler:
    def __init__(self, volume: Volume, transform: Similarity, grid: Grid) -> None:
        to_index = Grid.of(volume).index_to_mm.inverse() @ transform @ grid.index_to_mm
        # Sizes such as 1.5 and 1 mm lie on the step, where the last bit of a turn must not decide.
        count = int(np.clip(np.floor(round(to_index.scale, 6) + 0.5), 1, MOST_TAPS))
        taps = (np.indices((count,) * 3).reshape(3, -1).T + 0.5) / count - 0.5
        self._starts = to_index.apply(taps)
        self._steps = np.ascontiguousarray(to_index.matrix.T[::-1])
        self._volume = volume
        self._stored_air = (air_level(volume) - volume.offset) / (volume.scale or 1)

    def fill(self, plane: np.ndarray, *, axis: int, index: int, first_row: int = 0) -> None:
        down, across = np.delete(self._steps, axis, axis=0)
        starts = self._starts + index * self._steps[axis] + first_row * down
        _sum_samples(np.asarray(self._volume.stored), starts, down, across, self._stored_air, plane)
        plane *= np.float32(self._volume.scale / len(starts))
        plane += np.float32(self._volume.offset)


@njit(cache=True, nogil=True, fastmath=True)
def _sum_samples(
    stored: np.ndarray, starts: np.ndarray, down: np.ndarray, across: np.ndarray, air: float, sums: np.ndarray
) -> None:
    depth, height, width = stored.shape
    dx, dy, dz = across
    for row in range(sums.shape[0]):
        line = sums[row]
        line[:] = 0
        for start in starts:
            x0, y0, z0 = start[0] + row * down[0], start[1] + row * down[1], start[2] + row * down[2]
            for column in range(len(line)):
                x, y, z = x0 + column * dx, y0 + column * dy, z0 + column * dz
                if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5 and -0.5 <= z < depth - 0.5:
                    line[column] += _trilinear(stored, x, y, z)
                else:
                    line[column] += np.float32(air)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _neighbours(position: float, side: int) -> tuple[np.uint64, np.uint64, np.float32]:
    """The voxels on either side and the second's weight. Unsigned, so that indexing needs no wraparound."""
    position = max(position, 0.0)
    below = int(position)
    return np.uint64(below), np.uint64(min(below + 1, side - 1)), np.float32(position - below)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _blend(first: np.float32, second: np.float32, weight: np.float32) -> np.float32:
    return np.float32(first) + weight * (np.float32(second) - np.float32(first))


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _trilinear(stored: np.ndarray, x: float, y: float, z: float) -> np.float32:
    i, i1, u = _neighbours(x, stored.shape[2])
    j, j1, v = _neighbours(y, stored.shape[1])
    k, k1, w = _neighbours(z, stored.shape[0])
    low = _blend(
        _blend(stored[k, j, i], stored[k, j, i1], u), _blend(stored[k, j1, i], stored[k, j1, i1], u), v
    )
    high = _blend(
        _blend(stored[k1, j, i], stored[k1, j, i1], u), _blend(stored[k1, j1, i], stored[k1, j1, i1], u), v
    )
    return _blend(low, high, w)
