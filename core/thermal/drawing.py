"""Masks that a person draws. Each is one piece without holes, on the pixels of the image's own file."""

import json
from typing import Literal

import cv2
import numpy as np

from core.errors import InputError
from core.thermal.outlines import mask_within, outline_of
from core.thermal.segmentation import enlarged, reduced, scene_of, segment
from core.thermal.thermogram import Thermogram

Stroke = Literal["outline", "find", "add", "cut"]
"""What a drawn loop is: the fruit's outline, a place to look for it, or a part to add or to cut away."""

FEWEST_PIXELS = 25
"""Of the working image. Fewer have no texture."""
STRAY_SHARE = 0.05
"""Of a mask, which may lie in specks apart from it. They are dropped."""


def within_loop(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Marks the pixels within a loop of [point, (column, row)], which may run beyond the image."""
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3 or not np.isfinite(points).all():
        raise InputError("An outline needs at least three points, each a column and a row.")
    reach = 10 * max(shape)
    corners = np.rint(np.clip(points, -reach, reach)).astype(np.int32)
    return np.asarray(cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 1) > 0)


def after_stroke(thermogram: Thermogram, mask: np.ndarray, loop: np.ndarray, stroke: Stroke) -> np.ndarray:
    """Returns what a loop of [point, (column, row)] makes of a mask."""
    inside = within_loop(loop, mask.shape)
    if stroke == "find":
        found = segment(scene_of(thermogram), within=reduced(inside)).mask
        if not found.any():
            raise InputError("No fruit was found within the loop. Draw it wider, or draw the outline itself.")
        return whole(enlarged(found, mask.shape))
    if stroke == "cut":
        if not (left := mask & ~inside).any():
            raise InputError("That would cut away the whole mask. Draw around the part that is no fruit.")
        kept = whole(mask_within(outline_of(left), mask.shape) > 0)
        if (kept & inside).any():
            raise InputError("A mask has no holes, so that bruises count. Cut in from its outline.")
        return kept
    return whole(mask | inside if stroke == "add" else inside)


def whole(mask: np.ndarray) -> np.ndarray:
    """Fills a mask's holes. Refuses one that is in pieces, or too small to measure."""
    if np.count_nonzero(reduced(mask)) < FEWEST_PIXELS:
        raise InputError("The mask is empty, or too small to measure. Draw around the whole fruit.")
    filled = mask_within(outline_of(mask), mask.shape) > 0
    if np.count_nonzero(mask & ~filled) > STRAY_SHARE * np.count_nonzero(mask):
        raise InputError("The mask is in several pieces. Draw one fruit, in one piece.")
    return np.asarray(filled)


def outline_text(mask: np.ndarray) -> str:
    """Writes the corners of a mask's outline, from which `drawn_mask` gives the same pixels."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return json.dumps(max(outlines, key=cv2.contourArea)[:, 0].tolist(), separators=(",", ":"))


def drawn_mask(text: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(mask_within(np.array(json.loads(text), np.int32), shape) > 0)
