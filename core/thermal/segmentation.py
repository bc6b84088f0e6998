"""Finding the fruit in a thermal image, whether it is warmer or colder than its ground, or both.

The fruit is what its edges wall off from the ground. The regions that edges enclose lie within one another:
a stain, a dish, the fruit, a bruise. The search starts at the outermost and goes inwards, for as long as a
region only surrounds or adjoins the fruit.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal import mask_doubts
from core.thermal.edges import FAINTEST_EDGE, find_edges
from core.thermal.holders import fruit_within
from core.thermal.mask_repair import (
    joined,
    one_of_touching,
    with_rim_bruises,
    without_attachments,
    without_halo,
)
from core.thermal.outlines import disc, is_slender, length_of, mask_within, outline_of
from core.thermal.regions import GAP, Region, enclosed_regions
from core.thermal.thermogram import Thermogram

WORKING_SIDE = 160
"""The longer side of the thermal paper's sensor. Texture is comparable only at one size."""
USUAL_SPAN_C = 12.0
"""From the ground to a heated or chilled fruit."""
SMALLEST_SHARE = 0.003
"""Of the image. Nothing smaller is a fruit."""
MOST_PIECES = 6
SMALLEST_PIECE_SHARE = 1 / 8
"""Of the largest piece of a slender fruit. A smaller one near its tip is taken for a speck on the ground."""
STAIN_SHARE = 0.4
"""Of a slender fruit's usual steepness. A fainter edge is a stain's, if the fruit can spare it."""
WHOLE_SHARE = 0.88
"""Of its length, which a slender fruit must keep when it sheds a stain."""

NO_FRUIT = "no fruit found"
DOUBTFUL = "doubtful mask"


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
    size = _working_size(image.shape)
    if max(image.shape[:2]) < WORKING_SIDE:
        return cv2.resize(cv2.medianBlur(image, 3), size, interpolation=cv2.INTER_LINEAR)
    return cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 3)


def scene_of(thermogram: Thermogram) -> np.ndarray:
    """The working image to segment. Bruises are told in degrees, so grey levels get a usual scene's span."""
    if thermogram.colours is not None:
        return working_image(thermogram.colours)
    values = working_image(thermogram.still)
    return values if thermogram.has_temperatures else values * (USUAL_SPAN_C / (float(np.ptp(values)) or 1))


def reduced(mask: np.ndarray) -> np.ndarray:
    """Brings a mask from a file's own size to that of its working image."""
    shares = cv2.resize(mask.astype(np.float32), _working_size(mask.shape), interpolation=cv2.INTER_AREA)
    return np.asarray(shares > 0.5)


def enlarged(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Brings a mask from the working image to the `shape` of its file."""
    return np.asarray(cv2.resize(mask.view(np.uint8) * np.uint8(255), shape[::-1]) > 127)


def _working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    scale = WORKING_SIDE / max(shape[:2])
    return max(round(shape[1] * scale), 3), max(round(shape[0] * scale), 3)


def segment(image: np.ndarray, *, within: np.ndarray | None = None) -> ThermalOutline:
    """Finds the fruit in a working image of temperatures, grey levels or [row, column, rgb] colours.

    With a mask `within`, it looks only there.
    """
    edges = find_edges(image)
    regions = enclosed_regions(edges, FAINTEST_EDGE, within=within)
    smallest = SMALLEST_SHARE * edges.steepness.size
    fruit = next((each for each in regions if each.evidence and each.area >= smallest), None)
    if fruit is None:
        return ThermalOutline(np.zeros(edges.steepness.shape, bool), (NO_FRUIT,))
    others = [each for each in regions if each is not fruit]
    doubts = []
    while True:
        contents = fruit_within(fruit, image)
        if contents.doubt:
            doubts.append(contents.doubt)
        if not contents.regions:
            break
        fruit, others = contents.regions[0], others + contents.regions[1:]
    if is_slender(fruit.mask):
        found, has_faint_end = _without_stains(fruit, others)
        found = cv2.morphologyEx(without_halo(found, image), cv2.MORPH_CLOSE, disc(GAP))
        found = mask = mask_within(outline_of(found), found.shape)
        if has_faint_end:
            doubts.append(mask_doubts.FAINT)
    else:
        found = without_halo(fruit.mask, image)
        if (single := one_of_touching(found)) is not None:
            found = single
            doubts.append(mask_doubts.TOUCHING)
        found = without_attachments(found)
        mask = with_rim_bruises(found)
    doubts += mask_doubts.doubts_about(mask, image, found=found, fruit=fruit, others=others)
    return ThermalOutline(mask.view(bool), tuple(f"{DOUBTFUL}: {doubt}" for doubt in dict.fromkeys(doubts)))


def _without_stains(fruit: Region, others: list[Region]) -> tuple[np.ndarray, bool]:
    """Shape does not tell a slender fruit from a stain, so it keeps the steepest edges that leave it whole.

    Also returns whether an end is so faint that it could be a stain.
    """
    mask = _in_one_piece(fruit, others)
    around, length, level = cv2.dilate(mask, disc(1)), length_of(mask), FAINTEST_EDGE
    while (level := 1.3 * level) < STAIN_SHARE * fruit.edge():
        pieces = enclosed_regions(fruit.edges, level, within=around)
        if not pieces or length_of(steeper := _in_one_piece(pieces[0], pieces[1:])) < WHOLE_SHARE * length:
            return mask, level < max(2.5 * FAINTEST_EDGE, fruit.edge() / 4)
        mask = steeper
    return mask, False


def _in_one_piece(largest: Region, rest: list[Region]) -> np.ndarray:
    pieces = [each.mask for each in rest[:MOST_PIECES] if each.area > SMALLEST_PIECE_SHARE * largest.area]
    return joined(largest.mask, pieces)
