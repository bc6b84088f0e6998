"""The outline of a region in a thermal image, and its shape."""

import cv2
import numpy as np

ROUND_ELONGATION = 1.5
"""Length over width, up to which a fruit counts as round."""
THIN = 12
"""In pixels of the working image. A region nowhere deeper than this may be a piece of a long fruit."""


def outline_of(mask: np.ndarray) -> np.ndarray:
    """Traces the border pixels of the largest part, in order, as [point, 1, (column, row)]."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(outlines, key=cv2.contourArea)


def mask_within(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Fills an outline, giving a uint8 mask."""
    return cv2.drawContours(np.zeros(shape, np.uint8), [outline], 0, 1, cv2.FILLED)


def along(outline: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Returns the values of an image at the points of an outline."""
    return np.asarray(image[outline[:, 0, 1], outline[:, 0, 0]])


def on_frame(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Tells for each point whether it lies on the image's border."""
    columns, rows = outline[:, 0].T
    return (columns == 0) | (rows == 0) | (columns == shape[1] - 1) | (rows == shape[0] - 1)


def elongation(outline: np.ndarray) -> float:
    """Returns length over width of the smallest rectangle around an outline."""
    sides = cv2.minAreaRect(outline)[1]
    return max(sides) / max(min(sides), 1)


def length_of(mask: np.ndarray) -> float:
    """Returns the greatest extent of a uint8 mask, in pixels."""
    return 2 * cv2.minEnclosingCircle(cv2.findNonZero(mask))[1]


def is_slender(mask: np.ndarray) -> bool:
    """True of a pod, and false of an apple, or of two that touch."""
    depth = float(depth_of(mask).max())
    return depth <= THIN and length_of(mask) > 5 * depth


def disc(radius: int) -> np.ndarray:
    """Makes a round structuring element with this radius in pixels."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def roundness(outline: np.ndarray) -> float:
    """Returns how far a region and the ellipse of its own moments overlap: 1 for any ellipse."""
    moments = cv2.moments(outline)
    if moments["m00"] < 1:
        return 0.0
    left, top, width, height = cv2.boundingRect(outline)
    rows, columns = np.nonzero(mask_within(outline - (left, top), (height, width)))
    x, y = columns - columns.mean(), rows - rows.mean()
    xx, xy, yy = ((a * b).mean() for a, b in ((x, x), (x, y), (y, y)))
    determinant = max(xx * yy - xy * xy, 1e-6)
    shared = np.count_nonzero(yy * x * x - 2 * xy * x * y + xx * y * y <= 4 * determinant)
    return float(shared / (len(x) + 4 * np.pi * np.sqrt(determinant) - shared))


def depth_of(mask: np.ndarray) -> np.ndarray:
    """Returns each pixel's distance from the nearest one outside a uint8 mask."""
    return np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 5), max(mask.shape))
