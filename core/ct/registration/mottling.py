"""The faint mottling of the flesh, without what two different fruit could share.

That is the trend with depth, and the rings and cupping about the scanner's axis.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from core.ct.registration.zones import Zones
from core.ct.rings import BINS_PER_VOXEL
from core.ct.volume import Volume
from core.statistics.spread import SD_PER_MAD

REACH_RADII = 0.09
"""Mottling is the difference from a blur of this deviation: 3 mm for a usual apple."""
VARIANCE_PER_STEP = 2 / 7
"""In voxels squared along each axis, of a mean over a voxel and its six neighbours."""
FLESH_WITHIN = 0.5
"""Of the flesh's level. Further from it lie cavities."""
EDGE_QUARTILES = 3.0
"""An edge is so many times as steep as the flesh's lower quartile, which a large lesion hardly moves."""
OUTLYING_SDS = 3.5
"""A difference of this size is the edge of a lesion or a vascular bundle."""
FAINTEST = 0.001
"""Of the flesh's level. Interpolation alone leaves so much in a scan without noise."""
MOST_VALUES = 6000
"""Enough for a standard deviation to within 2%."""


def mottling_in(smooth: Volume, zones: Zones, axis_mm: np.ndarray, radius_mm: float) -> Volume:
    """The smooth image's departure from its surroundings. It is 0 outside the flesh, and at edges in it.

    `without_rings` spares whatever may be the fruit's. Here a ring left in does more harm than mottling taken
    out, so every circle loses its whole mean, and every column too, in case the axis was not found.
    """
    mottling, flesh = np.zeros_like(smooth.stored), zones.flesh
    z, y, x = np.nonzero(flesh)
    if not len(z):
        return replace(smooth, stored=mottling)
    axis_x, axis_y = (axis_mm - smooth.origin_mm[:2]) / smooth.voxel_mm
    cylinders = (BINS_PER_VOXEL * np.hypot(x - axis_x, y - axis_y)).astype(int)
    circles, columns = cylinders // BINS_PER_VOXEL * len(flesh) + z, y * flesh.shape[2] + x
    layers = (BINS_PER_VOXEL * zones.depth_mm[flesh] / smooth.voxel_mm).astype(int)
    neighbours, values = _neighbours(flesh), smooth.stored[flesh]
    plain = np.abs(values - 1) < FLESH_WITHIN
    for groups in (cylinders, layers, cylinders, layers):
        values -= _means(values, groups, plain)
    steepness = _steepness(values, neighbours)
    plain &= steepness < EDGE_QUARTILES * max(
        np.quantile(steepness[:: 1 + len(z) // MOST_VALUES], 0.25), FAINTEST
    )
    steps = max(round((REACH_RADII * radius_mm / smooth.voxel_mm) ** 2 / VARIANCE_PER_STEP), 1)
    for _ in range(2):  # What was taken from whole circles has left a trace in the surroundings.
        around = _diffused(values, neighbours, plain, steps)
        departures = values - around
        for groups in (columns, circles, layers):
            limit = OUTLYING_SDS * deviation_of(departures[plain])
            departures -= _means(departures.clip(-limit, limit), groups, plain)
        values = departures + around
    mottling[flesh] = departures * plain
    return replace(smooth, stored=mottling)


def deviation_of(values: np.ndarray) -> float:
    """The robust standard deviation of values that scatter about zero, and at least `FAINTEST`."""
    some = values[:: 1 + len(values) // MOST_VALUES]
    return float(np.hypot(SD_PER_MAD * np.median(np.abs(some)) if len(some) else 0, FAINTEST))


def _means(values: np.ndarray, groups: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each value, the mean of those in its group that are counted."""
    means = np.bincount(groups, values * counted) / np.bincount(groups, counted).clip(1)
    return means.astype(np.float32)[groups]


def _neighbours(region: np.ndarray) -> np.ndarray:
    """Numbers the region's voxels, and gives each one's six neighbours. A missing one is the voxel itself."""
    padded = np.pad(region, 1)
    places, numbers = np.flatnonzero(padded), np.full(padded.size, -1, np.int32)
    own = numbers[places] = np.arange(len(places), dtype=np.int32)
    steps = np.outer([1, padded.shape[2], padded[0].size], [-1, 1]).ravel()
    found = numbers[places[:, None] + steps]
    return np.where(found < 0, own[:, None], found)


def _steepness(values: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    rises = values[neighbours[:, ::2]] - values[neighbours[:, 1::2]]
    return np.sqrt(np.einsum("ij,ij->i", rises, rises))


@njit(cache=True, nogil=True, fastmath=True)
def _diffused(values: np.ndarray, neighbours: np.ndarray, plain: np.ndarray, steps: int) -> np.ndarray:
    """A blur that stays within the `plain` voxels, and so never crosses the edge of a lesion."""
    reached = neighbours.astype(np.uint32)
    for row in range(len(values)):
        for side in range(6):
            if not plain[reached[row, side]]:
                reached[row, side] = row
    before, after = values.copy(), values.copy()
    for _ in range(steps):
        for row in range(len(values)):
            total = before[row]
            for side in range(6):
                total += before[reached[row, side]]
            after[row] = total / 7
        before, after = after, before
    return before
