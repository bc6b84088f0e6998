"""Outlines the patches in a map of change, each at half of its own height."""

import numpy as np
from scipy import ndimage

from core.ct.anatomy.changes.pairing import Pair
from core.ct.anatomy.changes.sensitivity import Sensitivity
from core.ct.anatomy.changes.smoothing import MeanOver
from core.ct.morphology import bounding_box, parts_within

LEVEL_OVER_MM = 30.0
"""A patch is level where, at its slope, it would take at least this far to fall to nothing."""
SMALLEST_SEED_ML = 0.03
"""A tenth of the smallest lesion that is sought. Less, over the bar, is a speck and starts no patch."""
PEAK_REACH_MM = 4.0
"""A peak is the highest voxel this far around."""
FADE_IN = 1.4
"""A patch begins to count at the least change, and is outlined at half height from this many times that."""
EDGE_DEVIATIONS = 7.0
"""Edges are drawn with as little blur as leaves a patch this many deviations of the noise high."""
FINEST_BLUR = 0.55
"""In voxels."""
AMPLE_SUPPORT = 0.8
"""With less of its neighbourhood seen, a voxel's mean is noisier, and a slope looks level."""


def patches(
    change: np.ndarray, smooth: np.ndarray, sense: Sensitivity, bar: np.ndarray, pair: Pair
) -> np.ndarray:
    """Marks the seen voxels in which `change` is raised.

    `smooth` is that change under the blur of `sense`. Somewhere in a patch, it passes `bar`.
    """
    mean, noise, least, voxel_mm = sense.mean, sense.noise, sense.least_change, pair.voxel_mm
    found = np.zeros_like(mean.mask)
    confidence = np.sqrt(np.minimum(mean.support / AMPLE_SUPPORT, 1))
    high = mean.mask & (smooth * confidence > bar)
    high[high] = _part_sizes(high) * voxel_mm**3 / 1000 >= SMALLEST_SEED_ML
    if not high.any():
        return found
    box = bounding_box(high, round(2 * mean.width) + 2)
    change, smooth, high, seen = change[box], smooth[box], high[box], mean.mask[box]
    tops, count = ndimage.label(
        seen & (smooth > least) & _level(smooth, seen, mean.support[box], voxel_mm), np.ones((3, 3, 3))
    )
    if not count:
        return found

    # Noise falls as the blur to the power of 1.5.
    blur = mean.width * (EDGE_DEVIATIONS * noise / np.median(smooth[tops > 0])) ** (2 / 3)
    within = MeanOver(seen, float(np.clip(blur, FINEST_BLUR, mean.width)))
    fine = within(change)
    heights = _heights(tops, smooth, fine)
    # Blur, the scans' and ours, draws a convex edge inwards. Adding back what it takes undoes that.
    fine += fine - MeanOver(seen, float(np.hypot(within.width, pair.blur)))(fine)
    edges = np.maximum(heights / 2, least + (heights - least) * (FADE_IN / 2 - 1) / (FADE_IN - 1))
    edge = edges.astype(np.float32)[_nearest(tops)]
    if smooth[seen].min() < -least / 2:
        # Against a change of the other sign, as where a lesion's juice has gone, half way is lower.
        beside = ndimage.minimum_filter(smooth * seen, 2 * round(2 * mean.width) + 1)
        edge += np.clip(beside + least / 2, -edge / 2, 0)
    # The finer map places the edge, and the smoother one overrules its noise well away from that.
    inside = seen & (fine > edge) & (smooth > edge / 2)
    inside |= seen & (smooth > 1.6 * edge) & (fine > edge / 2)
    # Air cuts the core's flesh into islands, which still belong together.
    found[box] = inside & parts_within(inside | (~seen & (smooth > edge)), high)
    return found


def _part_sizes(mask: np.ndarray) -> np.ndarray:
    """For each voxel of the mask, the number of voxels in its connected part."""
    part = ndimage.label(mask)[0][mask]
    return np.bincount(part)[part]


def _level(smooth: np.ndarray, seen: np.ndarray, support: np.ndarray, voxel_mm: float) -> np.ndarray:
    """Plateaus and peaks, as opposed to the flanks of something higher."""
    slope = np.sqrt(sum(along**2 for along in np.gradient(smooth, voxel_mm)))
    nearby = ndimage.maximum_filter(smooth * seen, 2 * round(PEAK_REACH_MM / voxel_mm) + 1)
    return ((slope * LEVEL_OVER_MM < smooth) & (support > AMPLE_SUPPORT)) | (smooth >= nearby)


def _heights(tops: np.ndarray, smooth: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """By the number of each top. Blur lowers a small patch, which the finer map shows at its true height."""
    own = tops[tops > 0]
    sizes = np.maximum(np.bincount(own), 1)
    return np.maximum(np.bincount(own, smooth[tops > 0]), np.bincount(own, fine[tops > 0])) / sizes


def _nearest(tops: np.ndarray) -> np.ndarray:
    """The number of the nearest top. Every second voxel is exact enough, and eight times as fast."""
    coarse, at = np.zeros([(side + 1) // 2 for side in tops.shape], tops.dtype), np.nonzero(tops)
    coarse[tuple(index // 2 for index in at)] = tops[at]
    nearest = coarse[
        tuple(ndimage.distance_transform_edt(coarse == 0, return_distances=False, return_indices=True))
    ]
    for axis, side in enumerate(tops.shape):
        nearest = nearest.take(np.arange(side) // 2, axis)
    return nearest
