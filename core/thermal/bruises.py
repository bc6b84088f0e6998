"""Tells a bruise on a fruit from a fruit on a dish, however sharp its edge."""

import cv2
import numpy as np

from core.thermal.outlines import elongation
from core.thermal.regions import Region

STRONGEST_BRUISE_C = 3.0
"""Bruises differ from sound tissue by 1 to 2 °C (Varith et al. 2003)."""
STRONGEST_SPOT_C = 5.0
"""A small wound or rot is wet, and cools further."""
DISH_SHARES = (0.2, 0.75)
"""Of its dish, which a fruit covers. Less is likelier a bruise, and more the fruit without its rim."""
PLAIN_SHARE = 0.03
"""Of the image. A sharp thing on a fruit, such as a label, is smaller."""
SLIGHT = 1 / 5
"""Of the step from the ground to a region."""
POD_ELONGATION = 2.5


def is_bruise(inner: Region, outer: Region, image: np.ndarray) -> bool:
    """True if `inner` is too small, too slight or too cold to be a fruit that lies on `outer`.

    A dish is nearer to the room's temperature than its fruit, and a heated fruit further than its bruise.
    """
    inner_c, ring_c, ground_c = levels(inner, outer, image)
    step, contrast = np.linalg.norm(inner_c - ring_c), np.linalg.norm(ring_c - ground_c)
    if step > contrast or elongation(inner.outline) > POD_ELONGATION:
        return False
    is_small, is_tiny = inner.area < DISH_SHARES[0] * outer.area, inner.area < PLAIN_SHARE * inner.mask.size
    if image.ndim == 3:
        return is_small and is_tiny
    if is_small:
        is_between = abs(inner_c - ground_c) < contrast
        return bool(step < STRONGEST_SPOT_C and (is_tiny or is_between or step < SLIGHT * contrast))
    return bool(ground_c < inner_c < ring_c and step < STRONGEST_BRUISE_C)


def levels(inner: Region, outer: Region, image: np.ndarray) -> list[np.ndarray]:
    """The mean temperatures, or colours, of `inner`, of the rest of `outer`, and of the ground."""
    parts = inner.mask, outer.mask & (1 - inner.mask), 1 - outer.mask
    means = (np.array(cv2.mean(image, part)) for part in parts)
    return [mean if image.ndim == 3 else mean[0] for mean in means]
