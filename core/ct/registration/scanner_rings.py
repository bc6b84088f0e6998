"""The scanner's rings, where they would mislead a registration."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from core.ct.morphology import bounding_box
from core.ct.registration.spline import points_of
from core.ct.registration.zones import Zones
from core.ct.rings import BINS_PER_VOXEL, WIDEST_AT_ALL_HEIGHTS_MM, ring_axis
from core.ct.volume import Volume

AIR_WITHIN = 0.25
"""Of the flesh's level."""
MOST_AIR_VOXELS = 40_000
FEWEST_ON_CIRCLE = 20
"""Voxels, for their median to be far less noisy than one of them."""


def scanner_axis_mm(smooth: Volume, flesh: np.ndarray) -> np.ndarray:
    """The (x, y) about which the rings in the flesh lie. Without rings it is arbitrary, and does no harm."""
    if not flesh.any():
        return np.zeros(2)
    box = bounding_box(flesh, 1)
    indices = np.add(ring_axis(smooth.stored[box], flesh[box]), (box[2].start, box[1].start))
    return indices * smooth.voxel_mm + smooth.origin_mm[:2]


def without_air_rings(fine: Volume, sharp: Volume, zones: Zones, axis_mm: np.ndarray) -> Volume:
    """Takes from the fine image the rings that run through the air above and below the fruit.

    A ring along the skin of a centred fruit moves that edge, and so the scale, and no flesh shows it.
    `sharp` is the fine image on the voxels of the zones.
    """
    air = zones.outside & (np.abs(sharp.stored) < AIR_WITHIN)
    air[np.arange(len(air)) % (1 + np.count_nonzero(air) // MOST_AIR_VOXELS) > 0] = False
    bin_mm = sharp.voxel_mm / BINS_PER_VOXEL
    circles = np.rint(np.linalg.norm(points_of(sharp, air)[:, :2] - axis_mm, axis=1) / bin_mm).astype(int)
    known = np.flatnonzero(np.bincount(circles) >= FEWEST_ON_CIRCLE)
    if not len(known):
        return fine
    profile = np.asarray(ndimage.median(sharp.stored[air], circles, known))
    profile -= ndimage.median_filter(profile, 2 * round(WIDEST_AT_ALL_HEIGHTS_MM / bin_mm) + 1)
    columns_mm = points_of(fine, np.ones((1, *fine.shape[1:]), bool))[:, :2]
    rings = np.interp(np.linalg.norm(columns_mm - axis_mm, axis=1), known * bin_mm, profile, left=0, right=0)
    return replace(fine, stored=fine.stored - rings.reshape(fine.shape[1:]).astype(np.float32))
