"""Air in a fruit's flesh. Values are relative: air is 0 and flesh about 1."""

import numpy as np
from scipy import ndimage

from core.ct.morphology import bounding_box, dilated, local_mean, parts_within

CAVITY_LEVEL = 0.25
"""A cavity is at least this empty somewhere, which a dark lesion is not."""
WALL_VOXELS, AROUND_VOXELS = 2, 4


def cavities_in(values: np.ndarray, flesh: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Finds the cavities in `flesh` that are empty somewhere in `starts`.

    Each one's wall lies at half the level of the tissue around it, which is often brown.
    """
    cavities = np.zeros_like(flesh)
    empty = flesh & starts & (ndimage.gaussian_filter(values, 0.5) < CAVITY_LEVEL)
    if empty.any():
        box = bounding_box(empty, WALL_VOXELS + AROUND_VOXELS)
        values, flesh, empty = values[box], flesh[box], empty[box]
        near = dilated(empty, WALL_VOXELS)
        around = local_mean(values, flesh & ~near, AROUND_VOXELS, 1.0)
        cavities[box] = parts_within(flesh & near & (values < around / 2), empty)
    return cavities
