"""Reasons why a mask may not be one whole fruit."""

from collections.abc import Iterator

import cv2
import numpy as np

from core.thermal.bruises import DISH_SHARES, SLIGHT, is_bruise
from core.thermal.edges import FAINTEST_EDGE
from core.thermal.outlines import THIN, depth_of, is_slender, on_frame, outline_of
from core.thermal.regions import AS_SHARP, FAINTEST_CONTENT, GAP, ROUND, Region

BRUISE = "it may be a bruise on a larger fruit"
DISH = "it may be a dish with the fruit inside"
FAINT = "the outline is faint"
TOUCHING = "two fruit may be touching"

CLEAR_EDGE = 1.7 * FAINTEST_EDGE
SMALL_SHARE = 0.008
"""Of the image: about 150 pixels, too few for texture."""
SEEN_SHARE = 0.85
"""Of a mask or its outline, which edges must vouch for."""
RIVAL_SHARE = 0.35
"""Of the fruit's evidence."""
REGULAR = 0.88
"""The least `roundness` of a plump fruit. Half a disc has 0.86."""
EVEN = 0.1
"""Of the step to a fruit, by which its dish varies. The outer half of a smooth dome varies by 0.25."""


def doubts_about(
    mask: np.ndarray, image: np.ndarray, *, found: np.ndarray, fruit: Region, others: list[Region]
) -> Iterator[str]:
    """`found` is the mask before its bites were filled, and `fruit` the region that it was made from."""
    final = Region(outline_of(mask), fruit.edges)
    depth = depth_of(mask)
    if fruit.edge(1 - SEEN_SHARE) < CLEAR_EDGE:
        yield FAINT
    if np.count_nonzero(on_frame(final.outline, mask.shape)) > 2:
        yield "the fruit touches the frame"
    if final.area < SMALL_SHARE * mask.size:
        yield "the fruit is very small"
    if np.count_nonzero(found & fruit.mask) < SEEN_SHARE * final.area:
        yield "much of the outline had to be filled in"
    rivals = (other for other in others if other.evidence > RIVAL_SHARE * fruit.evidence)
    rivals = (rival for rival in rivals if rival.is_round or rival.edge() > fruit.edge() / 4)
    if any(np.count_nonzero(rival.mask & mask) < rival.area / 2 for rival in rivals):
        yield "another object could be the fruit"
    if not is_slender(mask):
        if _has_a_waist(Region(outline_of(found), fruit.edges)):
            yield TOUCHING
        elif final.roundness < REGULAR:
            yield "the outline is irregular"
        if _holds_a_sharp_edge(final, fruit, depth, image) or _holds_a_rounded_step(final, depth, image):
            yield DISH
    if depth.max() <= THIN and _goes_on(final, fruit):
        yield "part of the fruit may be missing"


def _has_a_waist(region: Region) -> bool:
    """Two notches, in a region well larger than the disc within it, as an apple with its hollows is not."""
    radius = region.depth
    hull = np.sort(cv2.convexHull(region.outline, returnPoints=False), axis=0)
    notches = cv2.convexityDefects(region.outline, hull)
    if notches is None or region.area < 1.3 * np.pi * radius**2:
        return False
    depths = notches.reshape(-1, 4)[:, 3] / 256  # OpenCV gives them in fixed point.
    return bool(np.count_nonzero(depths > max(0.1 * radius, 1.5)) >= 2)


def _holds_a_sharp_edge(final: Region, fruit: Region, depth: np.ndarray, image: np.ndarray) -> bool:
    """A long edge as sharp as the outline is that of another object, unless all else speaks for a bruise."""
    edges, shortest = fruit.edges, len(final.outline) / 5
    lines = (edges.lines(max(FAINTEST_CONTENT * fruit.edge(), 2 * FAINTEST_EDGE)) > 0) & (depth > GAP + 1)
    if np.count_nonzero(lines) < shortest:
        return False
    count, labels = cv2.connectedComponents(lines.view(np.uint8))
    sharp = lines & (edges.sharpness > AS_SHARP * fruit.sharpness)
    long = np.flatnonzero(np.bincount(labels[sharp], minlength=count) > shortest)
    hulls = (cv2.convexHull(cv2.findNonZero((labels == label).view(np.uint8))) for label in long)
    return not all(is_bruise(Region(hull, edges), final, image) for hull in hulls)


def _holds_a_rounded_step(final: Region, depth: np.ndarray, image: np.ndarray) -> bool:
    """True of an even dish with a round part further from the ground's temperature, however soft its edge."""
    inside = depth > GAP
    if not inside.any():
        return False
    pixels = np.atleast_3d(image)
    away = np.linalg.norm(pixels[inside] - cv2.mean(image, 1 - final.mask)[: pixels.shape[2]], axis=1)
    is_far = away > away.mean()
    if not 0 < is_far.mean() < 0.6:
        return False
    near = np.median(away[~is_far])
    step = np.median(away[is_far]) - near
    if step < SLIGHT / 2 * near or np.median(abs(away[~is_far] - near)) > EVEN * step:
        return False
    inside[inside] = is_far
    inner = Region(outline_of(inside), final.edges)
    fits = DISH_SHARES[0] < inner.area / final.area < DISH_SHARES[1]
    return fits and inner.roundness > ROUND and not is_bruise(inner, final, image)


def _goes_on(final: Region, fruit: Region) -> bool:
    """True if edges much like its own lie close beside a thin fruit, or a little way beyond its ends."""
    distance = depth_of(1 - final.mask)
    lines = (fruit.edges.lines(max(fruit.edge() / 4, FAINTEST_EDGE)) > 0) & (fruit.edges.evidence > 0)
    rows, columns = np.nonzero(lines & (distance > 2))
    (x, y), radius = cv2.minEnclosingCircle(final.outline)
    beyond = np.hypot(columns - x, rows - y) > radius
    near = distance[rows, columns] < np.where(beyond, radius, 10)
    return bool(np.count_nonzero(near) > 0.12 * len(final.outline))
