"""Rings about the scanner's vertical axis, which faulty detector pixels leave in a reconstruction.

A ring is narrow and goes all the way round. Anything broad is left alone, even if it is symmetric about the
axis, as the browned core of an upright fruit is.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy import ndimage, signal

from core.ct.morphology import eroded
from core.ct.volume import Volume

WIDEST_AT_ALL_HEIGHTS_MM = 12.0
"""A band that runs right through the fruit is rings side by side, up to this width."""
WIDEST_MM = 3.5
"""A band at some heights only, which a lesion could imitate, is a ring up to this width."""
END_SHARE = 0.25
"""A band runs right through if it is also in this share of the voxels at the top, and at the bottom."""
SLAB_MM = 8.0
"""Rings are followed up the fruit in slabs of this height."""
BINS_PER_VOXEL = 2
FEWEST_VOXELS, FEWEST_SLAB_VOXELS = 8, 60
"""On a circle, for its median to count. The second keeps a small lesion on the axis from being a ring."""
FLESH_RANGE = (0.6, 1.4)
"""Of the fruit's median. Beyond lie air and seeds, whose edges would drown the rings."""


def without_rings(scan: Volume, fruit: np.ndarray) -> Volume:
    """Returns the scan as float32, with the rings taken out of the fruit.

    `fruit` is a mask on the scan's voxels, which should be about 1 mm wide. Air must be near zero.
    """
    values = scan.values()
    flesh = even_flesh(values, fruit)
    if flesh.any():
        z, y, x = np.nonzero(fruit)
        axis_x, axis_y = ring_axis(values, flesh)
        radius_mm = np.hypot(x - axis_x, y - axis_y) * scan.voxel_mm
        circles = Circles(radius_mm, z * scan.voxel_mm, scan.voxel_mm)
        values[fruit] -= circles.rings(values[fruit], flesh[fruit], Ends(inner=False, outer=True))
    return replace(scan, stored=values, scale=1.0, offset=0.0)


def even_flesh(values: np.ndarray, fruit: np.ndarray) -> np.ndarray:
    """Marks the fruit's voxels that are clear of its skin, its air and its seeds."""
    if not fruit.any():
        return fruit
    smooth = values.copy()
    smooth[1:-1] = (values[:-2] + values[1:-1] + values[2:]) / 3
    low, high = np.median(smooth[fruit][::7]) * np.array(FLESH_RANGE)
    return eroded(fruit & (smooth > low) & (smooth < high), 1.8)


def ring_axis(values: np.ndarray, flesh: np.ndarray) -> tuple[float, float]:
    """Finds the centre of the rings, as voxel indices (x, y). Without rings it is arbitrary."""
    if not flesh.any():
        return 0.0, 0.0
    detail, counts = _slab_detail(values, flesh)
    slope_y, slope_x = np.gradient(detail, axis=(1, 2))
    # Each slope votes for the line that it points along. Doubling the angles makes uphill equal downhill.
    slopes = ((slope_x + 1j * slope_y) ** 2 * counts).sum(axis=0)
    y, x = np.ogrid[1 - slopes.shape[0] : slopes.shape[0], 1 - slopes.shape[1] : slopes.shape[1]]
    votes = signal.fftconvolve(slopes, np.exp(-2j * np.arctan2(y, x, dtype=np.float32)), mode="same").real
    best = np.array(np.unravel_index(votes.argmax(), votes.shape), float)[::-1]

    slab, y, x = np.nonzero(counts)
    weights, weighted = counts[slab, y, x], (counts * detail)[slab, y, x]

    def explained(centre: np.ndarray) -> float:
        radius = np.sqrt((x - centre[0]) ** 2 + (y - centre[1]) ** 2)
        circle = (radius * BINS_PER_VOXEL).astype(int) * len(counts) + slab
        return float((np.bincount(circle, weighted) ** 2 / (np.bincount(circle, weights) + 1)).sum())

    around = np.indices((3, 3)).reshape(2, -1).T - 1
    for step in (1.0, 0.5, 0.25):
        best = max(best + step * around, key=explained)
    return float(best[0]), float(best[1])


@dataclass(frozen=True)
class Ends:
    """Whether a band at either end of the radii is taken for rings, though only one of its sides is seen."""

    inner: bool
    """If not, a broad column on the axis is kept, since it may be a browned core."""
    outer: bool
    """If not, the outermost band is kept, since it may be the flesh under the skin."""


class Circles:
    """A list of voxels, sorted into circles about the axis by their distance from it and their height."""

    def __init__(self, radius_mm: np.ndarray, height_mm: np.ndarray, voxel_mm: float) -> None:
        self._bin_mm = voxel_mm / BINS_PER_VOXEL
        self._radius = (radius_mm / self._bin_mm).astype(int)
        sizes = np.maximum(np.bincount(self._radius), 1)
        self._radii = len(sizes)
        slab = ((height_mm - height_mm.min()) / SLAB_MM).astype(int)
        above = height_mm - (np.bincount(self._radius, height_mm) / sizes)[self._radius]
        # Voxels spread evenly over a height reach twice their mean distance from its middle.
        reach = 2 * np.bincount(self._radius, np.abs(above)) / sizes
        end = ((1 - 2 * END_SHARE) * reach)[self._radius]
        zone = 1 + (above > end).astype(int) - (above < -end)
        self._in_slab, self._in_zone = slab * self._radii + self._radius, zone * self._radii + self._radius

    def rings(self, values: np.ndarray, usable: np.ndarray, ends: Ends) -> np.ndarray:
        """Estimates what rings add to each voxel, from the values of those that are `usable`."""

        def bands(left: np.ndarray, circle: np.ndarray, fewest: int, widest_mm: float) -> np.ndarray:
            """`[height, radius]`: the peaks and dips in the circles' medians, up to that width."""
            circles = (int(circle.max()) // self._radii + 1) * self._radii
            profiles = _medians(left[usable], circle[usable], circles, fewest).reshape(-1, self._radii)
            return _narrow_parts(profiles, max(round(widest_mm / self._bin_mm), 1), ends.inner, ends.outer)

        zones = bands(values, self._in_zone, FEWEST_VOXELS, WIDEST_AT_ALL_HEIGHTS_MM)
        # What all three zones agree on: the one nearest to zero, or nothing if they differ in sign.
        tall = (np.maximum(zones.min(axis=0), 0) + np.minimum(zones.max(axis=0), 0))[self._radius]
        tall += bands(values - tall, self._radius, FEWEST_VOXELS, WIDEST_MM)[0][self._radius]
        return (
            tall + bands(values - tall, self._in_slab, FEWEST_SLAB_VOXELS, WIDEST_MM).ravel()[self._in_slab]
        )


def _slab_detail(values: np.ndarray, flesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fine detail in the mean of each of a few thick slabs, and the number of voxels behind it."""
    starts = np.linspace(0, len(values), 3, endpoint=False).astype(int)
    counts, sums = np.add.reduceat(flesh, starts, dtype=np.float32), np.add.reduceat(values * flesh, starts)
    around = ndimage.uniform_filter(sums, (1, 5, 5)) / np.maximum(
        ndimage.uniform_filter(counts, (1, 5, 5)), 1e-3
    )
    detail = sums / np.maximum(counts, 1) - around * (counts > 0)
    # Rings are faint and everywhere, so a few strong edges must not outvote them.
    limit = 3 * np.median(np.abs(detail[counts > 0]))
    return np.clip(detail, -limit, limit), counts


def _medians(values: np.ndarray, group: np.ndarray, groups: int, fewest: int) -> np.ndarray:
    """Each group's median, or NaN if it has too few values."""
    sizes = np.bincount(group, minlength=groups)
    medians, enough = np.full(groups, np.nan), sizes >= fewest
    if enough.any():
        # One sort serves all groups, once they are moved apart.
        apart = 2.0 * float(np.abs(values).max()) + 1
        ordered = np.sort(group * apart + values)
        medians[enough] = ordered[(np.cumsum(sizes) - (sizes + 1) // 2)[enough]] - apart * np.flatnonzero(
            enough
        )
    return medians


@njit(cache=True, nogil=True)
def _narrow_parts(profiles: np.ndarray, widest: int, inner: bool, outer: bool) -> np.ndarray:
    """Each row's peaks and dips up to this many bins wide. A running median follows steps and slopes."""
    narrow = np.zeros(profiles.shape, np.float32)
    for row in range(len(profiles)):
        known = np.flatnonzero(~np.isnan(profiles[row]))
        if len(known):
            values = profiles[row][known]
            # Past its ends the profile goes on at the level of the bins there.
            padded = np.full(
                len(values) + 2 * widest, np.median(values[: 3 * widest if inner else widest // 2 + 1])
            )
            padded[widest:-widest] = values
            padded[-widest:] = np.median(values[-widest - 1 :]) if outer else values[-1]
            for index in range(len(known)):
                narrow[row, known[index]] = values[index] - np.median(padded[index : index + 2 * widest + 1])
    return narrow
