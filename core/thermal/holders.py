"""Tells a tray, dish, glow or stain from a fruit, by what lies within it.

The hard case is a disc within a disc, which is a fruit on a dish, or a bruise on a fruit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal.edges import FAINTEST_EDGE
from core.thermal.outlines import along, disc, elongation, on_frame
from core.thermal.regions import AS_SHARP, FAINTEST_CONTENT, GAP, ROUND, Region, enclosed_regions

SMALLEST_CONTENT_SHARE = 0.015
"""Of the image. Within another region, anything smaller is taken for a stalk, a calyx or a spot."""
STRONGEST_BRUISE_C = 3.0
"""Bruises differ from sound tissue by 1 to 2 °C (Varith et al. 2003)."""
LEVEL_STEP = 1.6
"""From one steepness that is tried to the next."""
SAME_SHARE = 0.97
"""Of a region's area. What keeps more of it is the same region."""
DISH_SHARES = (0.2, 0.75)
"""Of its dish, which a fruit covers. Less is likelier a bruise, and more the fruit without its rim."""
PALETTE_SLACK = 0.6
"""Palettes change colour unevenly, so an edge in a picture counts as the steeper from this share of another."""


@dataclass(frozen=True)
class Contents:
    """The fruit and its neighbours. Without `regions` the outer region is the fruit, though maybe `unsure`."""

    regions: list[Region]
    unsure: bool = False


def fruit_within(outer: Region, image: np.ndarray) -> Contents:
    """Looks for a fruit that `outer` only surrounds or adjoins."""
    unsure, body = False, cv2.erode(outer.mask, disc(1))
    for regions in _regions_within(outer):
        inner = regions[0]
        share = inner.area / outer.area
        if share > SAME_SHARE:
            continue
        if along(inner.outline, body).mean() < 0.9:
            if _only_adjoins(outer, inner, image):
                return Contents(regions)
        elif _only_surrounds(outer, inner, image):
            return Contents(regions)
        elif DISH_SHARES[0] < share < DISH_SHARES[1] and inner.edge() > outer.edge():
            unsure = True
    return Contents([], unsure)


def _regions_within(outer: Region) -> Iterator[list[Region]]:
    """What steeper and steeper edges enclose, and then what lies within its outline, layer by layer."""
    smallest = SMALLEST_CONTENT_SHARE * outer.mask.size

    def large(level: float, within: np.ndarray) -> list[Region]:
        return [each for each in enclosed_regions(outer.edges, level, within=within) if each.area >= smallest]

    # Nothing changes below the steepness of the outline's own faintest stretch.
    level, around = max(outer.edge(0.03), FAINTEST_EDGE), cv2.dilate(outer.mask, disc(1))
    while regions := large(level := LEVEL_STEP * level, around):
        yield regions
    level, layer = max(FAINTEST_CONTENT * outer.edge(), 2 * FAINTEST_EDGE), outer
    while regions := large(level, cv2.erode(layer.mask, disc(GAP), borderValue=0)):
        yield regions
        layer = regions[0]


def _only_adjoins(outer: Region, inner: Region, image: np.ndarray) -> bool:
    """Of two regions that share some of their outline. If either is round, the rounder is the fruit."""
    if inner.is_round:
        is_far_steeper = inner.edge(0.2) > 2 * outer.edge()
        return inner.roundness > outer.roundness + 0.005 or (
            is_far_steeper and _stands_out(inner, outer, image)
        )
    # A long fruit may well have a faint end, but not one that is this much fainter.
    is_far_steeper = inner.edge(0.2) > 4 * outer.edge(0.1)
    return outer.roundness < ROUND and is_far_steeper and _stands_out(inner, outer, image)


def _only_surrounds(outer: Region, inner: Region, image: np.ndarray) -> bool:
    """Of a region that lies all around another: true of a tray, a dish or a glow, but not a bruised fruit."""
    if _is_rectangular(outer.outline, image.shape):
        return True
    if inner.edge() < outer.edge() * (1 if image.ndim == 2 else PALETTE_SLACK):
        return False
    is_glow = outer.edge(0.3) < 2 * FAINTEST_EDGE
    return is_glow or outer.roundness < ROUND or _stands_out(inner, outer, image)


def _stands_out(inner: Region, outer: Region, image: np.ndarray) -> bool:
    """True if it differs from all around it as no bruise does: by degrees, or in a picture by a sharp edge."""
    if image.ndim == 3:
        return inner.sharpness > AS_SHARP * outer.sharpness
    parts = inner.mask, outer.mask & (1 - inner.mask), 1 - outer.mask
    inner_c, ring_c, ground_c = (cv2.mean(image, part)[0] for part in parts)
    # A bruise may be as cold as the ground.
    return min(abs(inner_c - ring_c), abs(inner_c - ground_c)) > STRONGEST_BRUISE_C


def _is_rectangular(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """At any angle, and with a colour bar attached. Long or cropped fruit has straight sides too."""
    corners = cv2.approxPolyDP(outline, 1.5, True)
    sides = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=2)[:, 0]
    cut = on_frame(corners, shape)
    straight = (sides > max(0.1 * sides.sum(), max(shape[:2]) / 4)) & ~(cut & np.roll(cut, 1))
    fills_box = cv2.contourArea(outline) > 0.91 * np.prod(cv2.minAreaRect(outline)[1])
    return elongation(outline) < 2.2 and bool(fills_box or sides[straight].sum() > 0.6 * sides.sum())
