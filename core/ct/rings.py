"""Rings about the scanner's vertical axis, which faulty detector pixels leave in a reconstruction.

A ring is narrow and goes all the way round. Anything broad is left alone, even if it is symmetric about the
axis, as the browned core of an upright fruit is.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage, signal

from core.ct.morphology import eroded
from core.ct.volume import Volume

WIDEST_MM = 7.0
"""A band at every height is a ring up to this width, which allows for several rings side by side."""
WIDEST_SHORT_MM = 3.0
"""The same for a band at some heights only, which a lesion could imitate."""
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
        values[fruit] -= ring_pattern(
            values[fruit], flesh[fruit], radius_mm, z * scan.voxel_mm, scan.voxel_mm
        )
    return replace(scan, stored=values, scale=1.0, offset=0.0)


def even_flesh(values: np.ndarray, fruit: np.ndarray) -> np.ndarray:
    """Marks the fruit's voxels that are clear of its skin, its air and its seeds."""
    if not fruit.any():
        return fruit
    smooth = ndimage.uniform_filter(values, (1, 3, 3))
    low, high = np.median(smooth[fruit][::7]) * np.array(FLESH_RANGE)
    return eroded(fruit & (smooth > low) & (smooth < high), 1.8)


def ring_axis(values: np.ndarray, flesh: np.ndarray) -> tuple[float, float]:
    """Finds the centre of the rings, as voxel indices (x, y). Without rings it is arbitrary."""
    detail, counts = _slab_detail(values, flesh)
    slope_y, slope_x = np.gradient(detail, axis=(1, 2))
    # Each slope votes for the line that it points along. Doubling the angles makes uphill equal downhill.
    slopes = ((slope_x + 1j * slope_y) ** 2 * counts).sum(axis=0)
    y, x = np.ogrid[1 - slopes.shape[0] : slopes.shape[0], 1 - slopes.shape[1] : slopes.shape[1]]
    votes = signal.fftconvolve(slopes, np.exp(-2j * np.arctan2(y, x)), mode="same").real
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


def ring_pattern(
    values: np.ndarray, usable: np.ndarray, radius_mm: np.ndarray, height_mm: np.ndarray, voxel_mm: float
) -> np.ndarray:
    """Estimates what rings add to each of a list of voxels, from those that are `usable`."""
    bin_mm = voxel_mm / BINS_PER_VOXEL
    circle = (radius_mm / bin_mm).astype(int)
    slab = ((height_mm - height_mm.min()) / SLAB_MM).astype(int)
    shape = int(slab.max()) + 1, int(circle.max()) + 1
    profile = _medians(values[usable], circle[usable], shape[1], FEWEST_VOXELS)
    tall = _narrow_part(profile, WIDEST_MM / bin_mm)[circle]
    cell = slab * shape[1] + circle
    profiles = _medians((values - tall)[usable], cell[usable], shape[0] * shape[1], FEWEST_SLAB_VOXELS)
    short = np.concatenate([_narrow_part(row, WIDEST_SHORT_MM / bin_mm) for row in profiles.reshape(shape)])
    return (tall + short[cell]).astype(np.float32)


def _slab_detail(values: np.ndarray, flesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fine detail in the mean of each of a few thick slabs, and the number of voxels behind it."""
    starts = np.linspace(0, len(values), 3, endpoint=False).astype(int)
    weight = flesh.astype(np.float32)
    around = ndimage.uniform_filter(values * weight, (1, 5, 5))
    around /= np.maximum(ndimage.uniform_filter(weight, (1, 5, 5)), 1e-3)
    detail = (values - around) * weight
    # Rings are faint and everywhere, so a few strong edges must not outvote them.
    limit = 2 * np.median(np.abs(detail[flesh][::7]))
    counts = np.add.reduceat(weight, starts)
    return np.add.reduceat(np.clip(detail, -limit, limit), starts) / np.maximum(counts, 1), counts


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


def _narrow_part(profile: np.ndarray, widest_bins: float) -> np.ndarray:
    """Peaks and dips up to this width. A running median follows steps and slopes, so those are not in it."""
    known, narrow = ~np.isnan(profile), np.zeros(len(profile))
    if known.any():
        window = 2 * round(widest_bins) + 1
        # Past its ends the profile goes on at the level of its last few bins.
        padded = np.pad(profile[known], window, mode="median", stat_length=window // 2 + 1)
        narrow[known] = (padded - ndimage.median_filter(padded, window))[window:-window]
    return narrow
