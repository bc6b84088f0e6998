"""Where the pixels lie that `cold_share` counts."""

import cv2
import numpy as np

from core.thermal.features import PATCH_C, interior_of
from core.thermal.segmentation import working_image
from core.thermal.surface import smooth_surface
from core.thermal.thermogram import Thermogram


def cold_patches(thermogram: Thermogram, mask: np.ndarray) -> np.ndarray:
    """Marks what is `PATCH_C` colder than the fruit's smooth trend, in an array like `mask`.

    It is empty without temperatures.
    """
    values = working_image(thermogram.still)
    inside = interior_of(_resized(mask, values.shape))
    if not (thermogram.has_temperatures and inside.any()):
        return np.zeros_like(mask)
    return _resized(inside & (values - smooth_surface(values, inside) < -PATCH_C), mask.shape)


def _resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA) > 0.5
