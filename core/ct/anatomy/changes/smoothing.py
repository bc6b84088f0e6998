"""Gaussian means over the voxels that can be trusted. Widths are standard deviations, in voxels."""

from functools import lru_cache

import numpy as np


def blurred(values: np.ndarray, width: float) -> np.ndarray:
    """Blurs as float32, with zeros beyond the array's faces."""
    # As products of matrices, this is several times as fast as SciPy's filter on arrays of a fruit's size.
    planes = blurred_in_slices(values, width)
    return (_kernel(len(planes), width) @ planes.reshape(len(planes), -1)).reshape(planes.shape)


def blurred_in_slices(values: np.ndarray, width: float) -> np.ndarray:
    """The same along y and x alone."""
    _, height, length = values.shape
    rows = values.astype(np.float32, copy=False).reshape(-1, length) @ _kernel(length, width)
    return _kernel(height, width) @ rows.reshape(values.shape)


class MeanOver:
    """Blurs within a mask, so that what lies outside it has no say."""

    def __init__(self, mask: np.ndarray, width: float) -> None:
        self.mask, self.width = mask, width
        self.support = np.maximum(blurred(mask, width), np.float32(1e-12))
        """The share of each voxel's neighbourhood that is in the mask."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return blurred(values * self.mask, self.width) / self.support


@lru_cache(maxsize=64)
def _kernel(side: int, width: float) -> np.ndarray:
    offsets = np.arange(-side, side + 1)
    weights = np.exp(-0.5 * (offsets / width) ** 2) * (np.abs(offsets) <= 4 * width + 1)
    return (weights / weights.sum()).astype(np.float32)[side + np.arange(side) - np.arange(side)[:, None]]
