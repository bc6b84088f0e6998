"""The faint mottling of the flesh, without what two different fruit could share.

That is the trend with depth, and the rings and cupping about the scanner's axis.
"""

from dataclasses import replace

import numpy as np

from core.ct.morphology import bounding_box, local_mean
from core.ct.rings import BINS_PER_VOXEL, ring_axis
from core.ct.volume import Volume
from core.statistics.spread import SD_PER_MAD

REACH_RADII = 0.15
"""Mottling is the difference from the mean within this distance: 5 mm for a usual apple."""
OUTLYING_SDS = 3.5
"""A difference of this size is the edge of a lesion or a vascular bundle."""
FAINTEST = 0.001
"""Of the flesh's level. Interpolation alone leaves so much in a scan without noise."""
MOST_VALUES = 6000
"""Enough for a standard deviation to within 2%."""


def scanner_axis_mm(smooth: Volume, flesh: np.ndarray) -> np.ndarray:
    """The (x, y) about which the rings in the flesh lie. Without rings it is arbitrary, and does no harm."""
    if not flesh.any():
        return np.zeros(2)
    box = bounding_box(flesh, 1)
    indices = np.add(ring_axis(smooth.stored[box], flesh[box]), (box[2].start, box[1].start))
    return indices * smooth.voxel_mm + smooth.origin_mm[:2]


def mottling_in(
    smooth: Volume, flesh: np.ndarray, depth_mm: np.ndarray, axis_mm: np.ndarray, radius_mm: float
) -> Volume:
    """The smooth image's departure from its surroundings, in the voxels of `flesh`; 0 elsewhere."""
    mottling = np.zeros_like(smooth.stored)
    if flesh.any():
        box = bounding_box(flesh, 1)
        layers = (BINS_PER_VOXEL * depth_mm[flesh] / smooth.voxel_mm).astype(int)
        reach = max(round(REACH_RADII * radius_mm / smooth.voxel_mm), 1)
        axis = (axis_mm - smooth.origin_mm[:2]) / smooth.voxel_mm - (box[2].start, box[1].start)
        mottling[flesh] = _departures(smooth.stored[box], flesh[box], layers, axis, reach)
    return replace(smooth, stored=mottling)


def deviation_of(values: np.ndarray) -> float:
    """The robust standard deviation of values that scatter about zero, and at least `FAINTEST`."""
    some = values[:: 1 + len(values) // MOST_VALUES]
    return float(np.hypot(SD_PER_MAD * np.median(np.abs(some)) if len(some) else 0, FAINTEST))


def _departures(
    image: np.ndarray, flesh: np.ndarray, layers: np.ndarray, axis: np.ndarray, reach: int
) -> np.ndarray:
    """A value for each voxel of the flesh.

    `without_rings` spares whatever may be the fruit's. Here a ring left in does more harm than mottling taken
    out, so every circle loses its whole mean, and every column too, in case the axis was not found.
    """
    z, y, x = np.nonzero(flesh)
    cylinders = (BINS_PER_VOXEL * np.hypot(x - axis[0], y - axis[1])).astype(int)
    circles, columns = cylinders // BINS_PER_VOXEL * len(flesh) + z, y * flesh.shape[2] + x
    values, plain = image[flesh], flesh.copy()
    for groups in (cylinders, layers, cylinders, layers):
        values -= _means(values, groups)
    spread_out = np.zeros_like(image)
    for _ in range(2):  # The second time, sharp marks no longer spoil the mean around them.
        spread_out[flesh] = values
        around = local_mean(spread_out, plain, reach, 0.0)[flesh]
        departures = values - around
        for groups in (columns, circles, layers):
            limit = OUTLYING_SDS * deviation_of(departures)
            departures -= _means(departures.clip(-limit, limit), groups)
        values, plain[flesh] = departures + around, np.abs(departures) < limit
    return departures


def _means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean of each value's group."""
    return (np.bincount(groups, values) / np.bincount(groups).clip(1)).astype(np.float32)[groups]
