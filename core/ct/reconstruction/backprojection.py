"""Smears filtered views through a grid on the CPU. It knows matrices and arrays, and no scanner."""

import numpy as np
from numba import njit

from core.ct.reconstruction.column_blending import BORDER, add_stretched, aligned_zeros, whole_blocks
from core.parallel import in_threads

TILE = 16
"""Voxel columns a side that take every view of a batch in turn, while they are in the cache."""
SLAB = 384
"""Slices that are summed together."""


def blank_batch(views: int, rows: int, columns: int) -> np.ndarray:
    """Makes room for filtered views as `[view, column, row]`, with zeros all round."""
    return aligned_zeros(views, columns + 2, rows + 2 * BORDER)


def put_views(batch: np.ndarray, first: int, filtered: np.ndarray) -> None:
    """Copies `[view, row, column]` into the batch, from its view `first` on."""
    for view, image in enumerate(filtered, first):
        _transpose(image, batch[view, 1:-1, BORDER:-BORDER])


class Backprojection:
    """A running sum over batches of views. Only the voxel columns that `wanted[y, x]` marks are computed."""

    def __init__(self, depth: int, wanted: np.ndarray) -> None:
        height, width = wanted.shape
        self._depth, self._wanted = depth, wanted
        self._voxels = aligned_zeros(whole_blocks(depth), height, width)
        # Until the end each slab's memory is used as [y, x, z]; it is then turned in place.
        slab = whole_blocks(-(-depth // -(-depth // SLAB)))
        self._slabs = {
            z: self._voxels[z : z + slab].reshape(height, width, -1) for z in range(0, depth, slab)
        }

    def add(self, batch: np.ndarray, matrices: np.ndarray) -> None:
        """Backprojects a batch.

        `matrices` take (x, y, z, 1) to (column, row, 1) times w, weighted by 1 / w².
        """

        def add_band(place: tuple[int, int]) -> None:
            z, y = place
            band = slice(y, y + TILE)
            _add_band(self._slabs[z][band], self._wanted[band], y, z, batch, matrices)

        in_threads(add_band, [(z, y) for z in self._slabs for y in range(0, len(self._wanted), TILE)])

    def finished(self) -> np.ndarray:
        """Returns the sum as `[z, y, x]`. Nothing can be added afterwards."""
        in_threads(_turn_planes, [band for slab in self._slabs.values() for band in np.array_split(slab, 8)])
        in_threads(_swap_lines, self._slabs.values())
        self._slabs.clear()
        return self._voxels[: self._depth]


@njit(cache=True, nogil=True)
def _turn_planes(slab: np.ndarray) -> None:
    """Rearranges the memory of `[y, x, z]` to `[y, z, x]`."""
    _, width, depth = slab.shape
    for y in range(len(slab)):
        _transpose(slab[y].copy(), slab[y].reshape(depth, width))


@njit(cache=True, nogil=True)
def _swap_lines(slab: np.ndarray) -> None:
    """Goes on from `[y, z, x]` to `[z, y, x]`, by passing whole lines round the permutation's cycles."""
    height, width, depth = slab.shape
    lines, placed = slab.reshape(-1, width), np.zeros(height * depth, np.bool_)
    for first in range(len(lines)):
        line = first
        while not placed[line]:
            placed[line] = True
            wanted = line % height * depth + line // height
            if wanted != first:
                here, there = lines[line], lines[wanted]
                for x in range(width):
                    here[x], there[x] = there[x], here[x]
            line = wanted


@njit(cache=True, nogil=True)
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for first in range(0, len(source), 16):
        for column in range(source.shape[1]):
            for row in range(np.uint64(first), np.uint64(min(first + 16, len(source)))):
                target[column, row] = source[row, column]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_band(
    band: np.ndarray, wanted: np.ndarray, first_y: int, first_z: int, batch: np.ndarray, matrices: np.ndarray
) -> None:
    _, width, depth = band.shape
    _, columns, length = batch.shape
    voxels, samples = band.reshape(-1), batch.reshape(-1)
    lefts, starts, steps = np.empty(TILE**2, np.int64), np.empty(TILE**2), np.empty(TILE**2)
    on_left, on_right = np.empty(TILE**2), np.empty(TILE**2)
    for first_x in range(0, width, TILE):
        js, is_ = np.nonzero(wanted[:, first_x : first_x + TILE])
        xs, ys, firsts = is_ + float(first_x), js + float(first_y), (js * width + is_ + first_x) * depth
        for view in range(len(matrices)):
            (ux, uy, _, u), (vx, vy, vz, v), (wx, wy, _, w) = matrices[view]
            # A loop of its own, so that it is vectorised and no column waits for a division.
            for k in range(len(xs)):
                scale = 1 / max(wx * xs[k] + wy * ys[k] + w, 1e-3)
                column = min(max((ux * xs[k] + uy * ys[k] + u) * scale + 1, 0.0), columns - 1 - 1e-9)
                lefts[k] = (view * columns + int(column)) * length
                on_right[k] = (column - int(column)) * scale**2
                on_left[k] = scale**2 - on_right[k]
                starts[k], steps[k] = (vx * xs[k] + vy * ys[k] + vz * first_z + v) * scale, vz * scale
            for k in range(len(xs)):
                add_stretched(
                    voxels,
                    firsts[k],
                    depth,
                    samples,
                    lefts[k],
                    lefts[k] + length,
                    length,
                    on_left[k],
                    on_right[k],
                    starts[k],
                    steps[k],
                )
