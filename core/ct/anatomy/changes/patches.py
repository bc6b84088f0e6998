"""Outlines the patches in a map of change, each at half of its own height."""

import numpy as np
from scipy import ndimage

from core.ct.anatomy.changes.sensitivity import Sensitivity
from core.ct.anatomy.changes.smoothing import MeanOver
from core.ct.morphology import bounding_box, parts_within

LEVEL_OVER_MM = 30.0
"""A patch is level where, at its slope, it would take at least this far to fall to nothing."""
FADE_IN = 1.4
"""A patch begins to count at the least change, and is outlined at half height from this many times that."""
EDGE_DEVIATIONS = 7.0
"""Edges are drawn with as little blur as leaves a patch this many deviations of the noise high."""
FINEST_BLUR = 0.55
"""In voxels."""


def patches(change: np.ndarray, smooth: np.ndarray, sense: Sensitivity, voxel_mm: float) -> np.ndarray:
    """Marks the seen voxels in which `change` is raised. `smooth` is that change under the blur of `sense`."""
    mean, noise, least = sense.mean, sense.noise, sense.least_change
    found = np.zeros_like(mean.mask)
    raised = mean.mask & (smooth > least / 2)
    # Where few voxels are behind the mean, it is noisier.
    high = raised & (smooth * np.sqrt(np.minimum(mean.support / 0.6, 1)) > least)
    if not high.any():
        return found
    box = bounding_box(parts_within(raised, high), 3)
    change, smooth, high, seen = change[box], smooth[box], high[box], mean.mask[box]
    tops, count = ndimage.label(high & _level(smooth, seen, voxel_mm), np.ones((3, 3, 3)))
    if not count:
        return found

    # Noise falls as the blur to the power of 1.5.
    blur = mean.width * (EDGE_DEVIATIONS * noise / np.median(smooth[tops > 0])) ** (2 / 3)
    fine = MeanOver(seen, float(np.clip(blur, FINEST_BLUR, mean.width)))(change)
    heights = _heights(tops, smooth, fine)
    edges = np.maximum(heights / 2, least + (heights - least) * (FADE_IN / 2 - 1) / (FADE_IN - 1))
    nearest = _nearest(tops)
    inside = seen & (fine > edges[nearest]) & (smooth > edges[nearest] / 2)
    inside |= seen & (smooth > 1.6 * edges[nearest]) & (fine > edges[nearest] / 2)
    found[box] = parts_within(inside, tops > 0)
    return found


def _level(smooth: np.ndarray, seen: np.ndarray, voxel_mm: float) -> np.ndarray:
    """Plateaus and peaks, as opposed to the flanks of something higher."""
    slope = np.sqrt(sum(along**2 for along in np.gradient(smooth, voxel_mm)))
    return (slope * LEVEL_OVER_MM < smooth) | (smooth >= ndimage.maximum_filter(smooth * seen, 3))


def _heights(tops: np.ndarray, smooth: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """By the number of each top. Blur lowers a small patch, which the finer map shows at its true height."""
    own = tops[tops > 0]
    sizes = np.maximum(np.bincount(own), 1)
    return np.maximum(np.bincount(own, smooth[tops > 0]), np.bincount(own, fine[tops > 0])) / sizes


def _nearest(tops: np.ndarray) -> np.ndarray:
    index = ndimage.distance_transform_edt(tops == 0, return_distances=False, return_indices=True)
    return tops[tuple(index)]
