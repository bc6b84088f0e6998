"""The outline of a region in a thermal image, and its shape."""

import cv2
import numpy as np

ROUND_ELONGATION = 1.5
"""Length over width, up to which a fruit counts as round."""


def outline_of(mask: np.ndarray) -> np.ndarray:
    """Traces the border pixels of the largest part, in order, as [point, 1, (column, row)]."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(outlines, key=cv2.contourArea)


def mask_within(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Fills an outline, giving a uint8 mask."""
    return cv2.drawContours(np.zeros(shape, np.uint8), [outline], 0, 1, cv2.FILLED)


def on_frame(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Tells for each point whether it lies on the image's border."""
    columns, rows = outline[:, 0].T
    return (columns == 0) | (rows == 0) | (columns == shape[1] - 1) | (rows == shape[0] - 1)


def elongation(outline: np.ndarray) -> float:
    """Returns length over width of the smallest rectangle around an outline."""
    sides = cv2.minAreaRect(outline)[1]
    return max(sides) / max(min(sides), 1)


def disc(radius: int) -> np.ndarray:
    """Makes a round structuring element with this radius in pixels."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
