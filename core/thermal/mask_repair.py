"""Mends the region that edges enclose, so that it is the whole fruit and nothing else."""

import cv2
import numpy as np

from core.thermal.outlines import (
    ROUND_ELONGATION,
    THIN,
    depth_of,
    disc,
    elongation,
    length_of,
    mask_within,
    outline_of,
    roundness,
)

LONGEST_BRIDGE = 14
"""In pixels."""


def joined(mask: np.ndarray, pieces: list[np.ndarray]) -> np.ndarray:
    """Joins the pieces of a long fruit that lie end to end, where it is in between as warm as its ground."""
    if not pieces or (half_width := float(depth_of(mask).max())) > THIN:
        return mask
    distance = depth_of(1 - mask)
    for gap, number in sorted((distance[piece > 0].min(), number) for number, piece in enumerate(pieces)):
        piece = pieces[number]
        if not 0 < gap <= LONGEST_BRIDGE:
            continue
        reach = gap + 1.5 * half_width
        ends = (piece & (distance <= reach)) | (mask & (depth_of(1 - piece) <= reach))
        # End to end, the two add up in length. Side by side they do not.
        if (
            length_of(mask | piece) > length_of(mask) + 0.6 * (length_of(piece) + gap)
            and length_of(ends) < 3 * reach
        ):
            whole = mask | piece | mask_within(cv2.convexHull(cv2.findNonZero(ends)), mask.shape)
            return joined(whole, pieces[:number] + pieces[number + 1 :])
    return mask


def one_of_touching(mask: np.ndarray) -> np.ndarray | None:
    """Parts plump fruit at the waist between them, and keeps the most central. None if there is no waist."""
    depth = depth_of(mask)
    deepest = float(depth.max())
    if roundness(outline_of(mask)) > 0.95:
        return None
    for share in (0.5, 0.6, 0.7, 0.8, 0.9):
        waist = share * deepest
        count, labels, _, middles = cv2.connectedComponentsWithStats((depth > waist).view(np.uint8))
        cores = [core for core in range(1, count) if depth[labels == core].max() > waist + 1.5]
        if len(cores) > 1:
            central = min(cores, key=lambda core: np.hypot(*(2 * middles[core] - mask.shape[::-1])))
            own = depth_of((labels != central).view(np.uint8))
            rest = depth_of(((labels == central) | (labels == 0)).view(np.uint8))
            return mask_within(outline_of(mask & (own <= rest)), mask.shape)
    return None


def without_halo(mask: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Drops rim pixels that are more like the ground beside them than the fruit."""
    core = cv2.erode(mask, disc(1))
    rim = mask > core
    pixels = np.atleast_3d(image)

    def distance_from(part: np.ndarray) -> np.ndarray:
        weights = part.astype(np.float32)
        nearby = np.atleast_3d(cv2.blur(pixels * weights[..., None], (5, 5)))[rim]
        shares = cv2.blur(weights, (5, 5))[rim][:, None]
        return np.abs(nearby / np.where(shares > 0.01, shares, np.nan) - pixels[rim]).sum(1)

    trimmed = mask.copy()
    trimmed[rim] = ~(distance_from(1 - mask) < distance_from(core))
    kept = mask_within(outline_of(trimmed), mask.shape)
    # A thin fruit can fall apart.
    return kept if np.count_nonzero(kept) > 0.95 * np.count_nonzero(trimmed) else mask


def without_attachments(mask: np.ndarray) -> np.ndarray:
    """Cuts off what is much thinner than a plump fruit: its stalk, its stand, a label."""
    depth = depth_of(mask)
    radius = 0.35 * float(depth.max())
    if radius < 5:
        return mask
    reach = cv2.distanceTransform((depth <= radius).view(np.uint8), cv2.DIST_L2, 5)
    return mask_within(outline_of((reach <= radius + 1) & mask.view(bool)), mask.shape)


def with_rim_bruises(mask: np.ndarray) -> np.ndarray:
    """Gives a round fruit back the bites that bruises as cold as the ground take from its rim."""
    outline = outline_of(mask)
    hull = mask_within(cv2.convexHull(outline), mask.shape)
    bites = cv2.morphologyEx(hull - mask, cv2.MORPH_OPEN, disc(2))
    if (
        elongation(outline) > ROUND_ELONGATION
        or np.count_nonzero(mask) < 0.65 * np.count_nonzero(hull)
        or not bites.any()
    ):
        return mask
    columns, rows = outline[:, 0].T
    on_hull = outline[cv2.erode(hull, disc(1), borderValue=0)[rows, columns] == 0]
    if len(on_hull) < len(outline) / 3:
        return mask
    # The hull crosses a bite in a straight line, where the fruit's skin bulges.
    ellipse = cv2.ellipse(np.zeros_like(mask), cv2.fitEllipseDirect(on_hull), 1, cv2.FILLED)
    fits = np.count_nonzero(hull > ellipse) < 0.08 * np.count_nonzero(hull)
    return hull | ellipse if fits else hull
