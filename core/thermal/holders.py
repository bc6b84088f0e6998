"""Tells a tray, dish, glow or stain from a fruit, by what lies within it.

The hard case is a disc within a disc, which is a fruit on a dish, or a bruise on a fruit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal.bruises import DISH_SHARES, PLAIN_SHARE, STRONGEST_BRUISE_C, is_bruise, levels
from core.thermal.edges import FAINTEST_EDGE
from core.thermal.mask_doubts import BRUISE, DISH, TOUCHING
from core.thermal.outlines import along, disc, elongation, is_slender, on_frame, outline_of
from core.thermal.regions import AS_SHARP, FAINTEST_CONTENT, GAP, ROUND, Region, cells_of, enclosed_regions

SMALLEST_CONTENT_SHARE = 0.015
"""Of the image. Within another region, anything smaller is taken for a stalk, a calyx or a spot."""
LEVEL_STEP = 1.6
"""From one steepness that is tried to the next."""
SAME_SHARE = 0.97
"""Of a region's area. What keeps more of it is the same region."""
ALIKE = 0.7
"""Of another region's sharpness or depth, from which one counts as its like."""


@dataclass(frozen=True)
class Contents:
    """The fruit and its neighbours, or none if the outer region is the fruit. `doubt` holds either way."""

    regions: list[Region]
    doubt: str | None = None


def fruit_within(outer: Region, image: np.ndarray) -> Contents:
    """Looks for a fruit that `outer` only surrounds or adjoins."""
    doubt, body = None, cv2.erode(outer.mask, disc(1))
    cell = None if outer.is_round or is_slender(outer.mask) else _round_cell(outer)
    for regions in _regions_within(outer):
        inner = regions[0]
        if inner.area > SAME_SHARE * outer.area or (cell and not inner.is_round):
            continue
        if along(inner.outline, body).mean() < 0.9:
            if _only_adjoins(outer, inner, image):
                return Contents(regions, _doubt_about_the_rest(outer, inner))
        elif _could_be_fruit(outer, image) and is_bruise(inner, outer, image):
            continue
        elif _only_surrounds(outer, inner, image):
            is_spot = inner.area < DISH_SHARES[0] * outer.area and inner.edge() < outer.edge()
            return Contents(regions, BRUISE if is_spot and _could_be_fruit(outer, image) else None)
        elif _may_surround(outer, inner, image):
            doubt = DISH
    if cell:
        return Contents([cell], _doubt_about_the_rest(outer, cell))
    return Contents([], doubt)


def _could_be_fruit(outer: Region, image: np.ndarray) -> bool:
    return outer.roundness > ROUND and not _is_rectangular(outer.outline, image.shape)


def _round_cell(outer: Region) -> Region | None:
    """A fruit that stands in front of its saucer, or of other fruit, is the round part of their outline."""
    for share in (1 / 2, 1 / 4, 1 / 8, FAINTEST_CONTENT):
        cells = cells_of(outer, max(share * outer.edge(), FAINTEST_EDGE))
        for cell in sorted(cells, key=lambda cell: -cell.edge()):
            fits = SMALLEST_CONTENT_SHARE * outer.mask.size < cell.area < SAME_SHARE * outer.area
            if fits and cell.is_round and cell.depth > ALIKE * outer.depth:
                return cell
    return None


def _doubt_about_the_rest(outer: Region, fruit: Region) -> str | None:
    """What is shed could be another fruit, if it is about as plump and as clear."""
    rest = cv2.morphologyEx(
        outer.mask & (1 - fruit.mask), cv2.MORPH_OPEN, disc(max(round(fruit.depth / 2), 1))
    )
    is_clear = rest.any() and Region(outline_of(rest), outer.edges).edge() > fruit.edge() / 3
    return TOUCHING if is_clear else None


def _regions_within(outer: Region) -> Iterator[list[Region]]:
    """What steeper and steeper edges enclose, and then what lies within its outline, layer by layer."""
    smallest = SMALLEST_CONTENT_SHARE * outer.mask.size

    def large(level: float, within: np.ndarray) -> list[Region]:
        regions = enclosed_regions(outer.edges, level, within=within)
        return [each for each in regions if each.area >= smallest and each.evidence]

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
    is_glow = outer.edge(0.3) < 2 * FAINTEST_EDGE
    if inner.edge() > outer.edge() and (is_glow or outer.roundness < ROUND):
        return True
    if inner.edge() > outer.edge() and _stands_out(inner, outer, image):
        return True
    # A dish from the same cold store has the steeper edge of the two.
    is_plain = PLAIN_SHARE * inner.mask.size < inner.area < DISH_SHARES[1] * outer.area
    is_sharp = inner.sharpness > ALIKE * outer.sharpness and inner.edge() > outer.edge() / 4
    return is_plain and is_sharp and inner.roundness > ROUND and _stands_out(inner, outer, image)


def _may_surround(outer: Region, inner: Region, image: np.ndarray) -> bool:
    """True if some signs of a fruit on a dish are there, but too few to go by."""
    share = inner.area / outer.area
    if share > DISH_SHARES[1] or inner.roundness < ROUND:
        return False
    if share > DISH_SHARES[0] and inner.edge() > outer.edge():
        return True
    if inner.area < PLAIN_SHARE * inner.mask.size:
        return False
    is_clear = inner.edge() > outer.edge() / 5
    if is_clear and image.ndim == 2:
        # A dish is nearer to the room's temperature than its fruit. The bruise of a heated fruit is too.
        inner_c, ring_c, ground_c = levels(inner, outer, image)
        is_clear = bool(abs(inner_c - ground_c) > abs(ring_c - ground_c))
    return is_clear or _stands_out(inner, outer, image)


def _stands_out(inner: Region, outer: Region, image: np.ndarray) -> bool:
    """True if it differs from all around it as no bruise does: by degrees, or in a picture by sharpness."""
    if image.ndim == 3:
        is_plain = inner.area > PLAIN_SHARE * inner.mask.size and inner.is_round
        return inner.sharpness > (ALIKE if is_plain else AS_SHARP) * outer.sharpness
    inner_c, ring_c, ground_c = levels(inner, outer, image)
    # A bruise may be as cold as the ground.
    return all(abs(inner_c - other_c) > STRONGEST_BRUISE_C for other_c in (ring_c, ground_c))


def _is_rectangular(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """At any angle, and with a colour bar attached. Long or cropped fruit has straight sides too."""
    corners = cv2.approxPolyDP(outline, 1.5, True)
    sides = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=2)[:, 0]
    cut = on_frame(corners, shape)
    straight = (sides > max(0.1 * sides.sum(), max(shape[:2]) / 4)) & ~(cut & np.roll(cut, 1))
    fills_box = cv2.contourArea(outline) > 0.91 * np.prod(cv2.minAreaRect(outline)[1])
    return elongation(outline) < 2.2 and bool(fills_box or sides[straight].sum() > 0.6 * sides.sum())
