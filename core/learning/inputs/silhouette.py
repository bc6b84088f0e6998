"""Where the fruit lies in one radiograph, found from that radiograph alone."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from core.errors import InputError

COARSE_PIXELS = 96
OUTLINE_LEVEL = 0.45
"""Of the thickest part's line integral: above a cup's wall, and below any flesh."""
RIM_PATH = 0.6
"""The rays that probe the outer flesh cross this share of a round fruit's width."""
NO_FRUIT = "No fruit was found in the radiograph. Check that it shows one fruit with air around it."


@dataclass(frozen=True)
class Silhouette:
    """In the radiograph's pixels."""

    row: float
    column: float
    width: float
    rim: float
    """The line integral that a diameter of outer flesh, which browning spares, would give."""


def coarse(image: np.ndarray) -> tuple[np.ndarray, int]:
    """Shrinks an image to the means of square blocks, and also returns the blocks' side."""
    factor = max(min(image.shape) // COARSE_PIXELS, 1)
    whole = (0, 0, image.shape[1] // factor * factor, image.shape[0] // factor * factor)
    return np.asarray(Image.fromarray(image.astype(np.float32, copy=False)).reduce(factor, whole)), factor


def find_silhouette(line_integrals: np.ndarray) -> Silhouette:
    """Finds the fruit's middle and, taking it for a ball, its width. Raises `InputError` if there is none."""
    small, factor = coarse(line_integrals)
    smooth = ndimage.uniform_filter(small, 3)
    solid = ndimage.grey_opening(smooth, size=5)  # without a cup's floor, which is thin but seen edge on
    peak = float(solid.max())
    parts, count = ndimage.label(solid > OUTLINE_LEVEL * peak)
    if not count or peak < 8 * np.median(np.abs(small - smooth)) or parts.all():
        raise InputError(NO_FRUIT)
    rows, columns = np.nonzero(
        ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())
    )
    row, column = rows.mean(), columns.mean()
    radius = max(2 * columns.std(), 1) / np.sqrt(1 - OUTLINE_LEVEL**2)
    bearings = np.radians(np.r_[-30:31:5, 150:211:5])
    ring = radius * np.sqrt(1 - RIM_PATH**2) * np.array([np.sin(bearings), np.cos(bearings)])
    rim = ndimage.map_coordinates(smooth, ring + np.array([[row], [column]]), order=1, mode="nearest").mean()
    middle = (factor - 1) / 2
    return Silhouette(
        row=float(factor * row + middle),
        column=float(factor * column + middle),
        width=float(2 * factor * radius),
        rim=float(max(rim / RIM_PATH, 1e-3 * peak)),
    )
