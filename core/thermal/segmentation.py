"""Finding the fruit in a thermal image, whether it is warmer or colder than its ground.

The fruit is the best of `core.thermal.candidates` that is not a dish.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal.candidates import (
    CLEAR_EDGE,
    SMALLEST_SHARE,
    WIDEST_EDGE,
    Candidate,
    central_mask,
    find_candidates,
)
from core.thermal.mask_repair import with_rim_bruises, without_attachments, without_halo
from core.thermal.outlines import ROUND_ELONGATION, disc, elongation, mask_within, on_frame, outline_of

WORKING_SIDE = 160
"""The longer side of the thermal paper's sensor. Texture is comparable only at one size."""
RIVAL_SHARE = 0.4
STRONGEST_BRUISE_C = 3.0

NO_FRUIT = "no fruit found"


@dataclass(frozen=True, eq=False)
class ThermalOutline:
    """`mask` is empty when there is no fruit. `flags` are reasons to look at it."""

    mask: np.ndarray
    flags: tuple[str, ...]


def working_image(image: np.ndarray) -> np.ndarray:
    """Resizes an image, and removes dead pixels and noise by a median. Gaps take the nearest known value."""
    image = np.ascontiguousarray(image, np.float32)
    if (gaps := np.isnan(image)).any():
        _, nearest = cv2.distanceTransformWithLabels(
            gaps.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        image = image[~gaps][nearest - 1]
    height, width = image.shape[:2]
    scale = WORKING_SIDE / max(height, width)
    size = max(round(width * scale), 3), max(round(height * scale), 3)
    if scale > 1:
        return cv2.resize(cv2.medianBlur(image, 3), size, interpolation=cv2.INTER_LINEAR)
    return cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 3)


def segment(image: np.ndarray) -> ThermalOutline:
    """Finds the fruit in a working image of temperatures, grey levels or [row, column, rgb] colours."""
    candidates, steepness = find_candidates(image)
    if not candidates:
        return ThermalOutline(np.zeros(steepness.shape, bool), (NO_FRUIT,))
    # The smallest region is never a dish.
    best = next(each for each in candidates if not _is_dish(each, candidates, image))
    found = without_attachments(without_halo(mask_within(best.outline, steepness.shape), image))
    mask = with_rim_bruises(found)
    faults = [*_mask_faults(mask, found, best, candidates, image)]
    if _goes_on(mask, steepness, best.edge):
        faults.append("part of the fruit may be missing")
    return ThermalOutline(mask.view(bool), tuple(f"doubtful mask: {fault}" for fault in faults))


def _is_dish(outer: Candidate, others: list[Candidate], image: np.ndarray) -> bool:
    """True for a rectangle around something, and for what surrounds a sharp region that is not a bruise."""
    is_tray = _is_rectangular(outer.outline, image.shape)
    return any(
        is_tray or (image.ndim == 2 and stands_out and inner.edge > outer.edge)
        for inner, stands_out in _contents(outer, others, image)
    )


def _contents(
    outer: Candidate, others: list[Candidate], image: np.ndarray
) -> Iterator[tuple[Candidate, bool]]:
    """The clear regions well within, and whether each stands out more than a bruise would."""
    around = mask_within(outer.outline, image.shape[:2])
    outer_area, body = cv2.contourArea(outer.outline), cv2.erode(around, disc(3))
    for inner in others:
        area = cv2.contourArea(inner.outline)
        if inner.edge < CLEAR_EDGE or not 0.03 * outer_area < area < 0.8 * outer_area:
            continue
        within = mask_within(inner.outline, around.shape)
        ring = body > cv2.dilate(within, disc(2))
        if (within > around).any() or np.count_nonzero(ring) < 0.15 * outer_area:
            continue
        if area < 0.03 * around.size:
            yield inner, False
        elif image.ndim == 3:
            yield inner, inner.edge > 0.7 * outer.edge
        else:
            # A bruise may be as cold as the ground.
            level = image[within.view(bool)].mean()
            contrast_c = min(abs(level - image[part].mean()) for part in (ring, around == 0))
            yield inner, contrast_c > STRONGEST_BRUISE_C


def _is_rectangular(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """At any angle, and with a colour bar attached. Long or cropped fruit has straight sides too."""
    corners = cv2.approxPolyDP(outline, 1.5, True)
    sides = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=2)[:, 0]
    cut = on_frame(corners, shape)
    straight = (sides > max(0.1 * sides.sum(), WORKING_SIDE / 4)) & ~(cut & np.roll(cut, 1))
    fills_box = cv2.contourArea(outline) > 0.91 * np.prod(cv2.minAreaRect(outline)[1])
    return elongation(outline) < 2.2 and bool(fills_box or sides[straight].sum() > 0.6 * sides.sum())


def _mask_faults(
    mask: np.ndarray, found: np.ndarray, best: Candidate, candidates: list[Candidate], image: np.ndarray
) -> Iterator[str]:
    outline, area = outline_of(mask), np.count_nonzero(mask)
    if best.edge < CLEAR_EDGE:
        yield "the outline is faint"
    if np.count_nonzero(on_frame(outline, mask.shape)) > 2:
        yield "the fruit touches the frame"
    if area < 4 * SMALLEST_SHARE * mask.size:
        yield "the fruit is very small"
    if cv2.contourArea(outline) < 0.5 * cv2.contourArea(cv2.convexHull(outline)):
        yield "the outline is irregular"
    if np.count_nonzero(found) < 0.85 * area:
        yield "much of the outline had to be filled in"
    if any(stands_out for _, stands_out in _contents(best, candidates, image)):
        yield "it may be a dish with the fruit inside"
    for other in candidates:
        if other is not best and other.score > RIVAL_SHARE * best.score:
            rival = mask_within(other.outline, mask.shape)
            is_apart = np.count_nonzero(rival & mask) < 0.4 * np.count_nonzero(rival)
            if is_apart and not _is_dish(other, [best], image):
                yield "another object could be the fruit"
                return


def _goes_on(mask: np.ndarray, steepness: np.ndarray, edge: float) -> bool:
    """True for a long region with more edges near it: the fruit may in between be as warm as its ground."""
    outline = outline_of(mask)
    if elongation(outline) <= ROUND_ELONGATION:
        return False
    distance = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    near = (distance > WIDEST_EDGE / 2) & (distance < max(cv2.minAreaRect(outline)[1]))
    near &= central_mask(mask.shape)
    return bool(np.count_nonzero(steepness[near] > max(edge, CLEAR_EDGE)) > 0.2 * len(outline))
