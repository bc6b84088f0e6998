"""Takes away whatever touches a fruit, on any side: a block, a ring, a plate or another fruit.

Skin is smooth, so rays from the fruit's centre that run on into a holder end abruptly further out than their
neighbours. Values are relative: air is 0 and flesh about 1.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.rays import (
    DIRECTIONS,
    NEIGHBOURS,
    RAYS,
    angles_from,
    continued,
    enclosed_ml,
    ends_within,
    exits_mm,
    patches_of,
    points_mm,
    rays_through,
    rays_towards,
    sampled,
    to_centroid_mm,
    widened,
)
from core.ct.anatomy.smooth_skin import ALL, smooth_skin
from core.ct.morphology import dilated, eroded, parts_within
from core.ct.volume import Volume

RAISED = 0.03
"""In radii. Skin lies within this of its smooth shape, but for lobes and shoulders."""
STEP = 0.06
"""In radii. From one ray to the next, skin rises this steeply only out of a hollow."""
STEEP_BORDER = 0.4
"""A raised patch is a holder if this share of its border is a step."""
EDGE = 0.018
"""In radii. On a sharp edge, a ray stands this far above its neighbours. On a fruit's lobes it does not."""
EDGES_PER_BORDER = 0.15
"""A raised patch is also a holder if it has this many rays on edges, for each on its border."""
DEEPEST_HOLLOW = 0.45
"""In radii, under the smooth shape. A holder may fill the hollow of the stem or the calyx."""
GAP_REACH = 0.15
"""In radii. Air this near under the smooth shape is shut in by the holder, and is no cavity."""
LEEWAY = 0.25
"""Millimetres by which skin may lie outside its continuation, for each millimetre from skin that is seen."""
MATTER = 0.25
"""Of the flesh's level. Lighter foam is never taken for fruit."""
MOST_COVERED = 0.7
SEEN_MARGIN = 1.5
"""Voxels that are left outside skin that is seen, so that their own values place it."""
REFITS = 4
SETTLED = 0.05
"""In radii. A centre that moves less than this is near enough."""
FLESH_PERCENTILES = (3, 97)


@dataclass(frozen=True, eq=False)
class Freed:
    values: np.ndarray
    """With the holder turned to air."""
    guessed_mm: np.ndarray
    """Points of the skin that could not be told from the holder, and continue the skin around them."""


@dataclass(frozen=True, eq=False)
class _Cast:
    """Rays from one centre: where each ends, where the smooth skin lies, and which run into a holder."""

    centre_mm: np.ndarray
    exits: np.ndarray
    smooth: np.ndarray
    covered: np.ndarray


def without_holder(scan: Volume, whole: np.ndarray, centre_mm: np.ndarray) -> Freed | None:
    """Returns None if nothing touches the fruit. `whole` is the fruit with its core and any thick holder."""
    massive = eroded(scan.stored > MATTER, 1.5)
    outline = replace(scan, stored=np.maximum(scan.stored, massive | eroded(whole, 1)))
    cast = _cast(outline, centre_mm, ALL)
    if not cast.covered.any():
        return None
    cast = _settled(outline, cast)
    centre_mm, exits, smooth, covered = cast.centre_mm, cast.exits, cast.smooth, cast.covered
    if (
        covered.mean() > MOST_COVERED
        or enclosed_ml(smooth) < enclosed_ml(np.minimum(exits, np.median(exits))) / 2
    ):
        # Too little skin is left to tell fruit from holder.
        return Freed(scan.stored, centre_mm + exits[:, None] * DIRECTIONS)
    gaps = _gaps_mm(scan, centre_mm, smooth)
    seen = ~covered | np.isfinite(gaps)
    exits = np.where(covered & seen, gaps, exits)
    skin = smooth + continued(exits - smooth, seen)

    matter = dilated(scan.stored > MATTER, 1.5)
    offsets_mm = points_mm(scan, matter) - centre_mm
    rays, distances_mm = rays_through(offsets_mm), np.linalg.norm(offsets_mm, axis=1)
    beyond = np.full(scan.shape, -np.inf, np.float32)
    beyond[matter] = (distances_mm - skin[rays]) / scan.voxel_mm - np.where(seen[rays], SEEN_MARGIN, 0)
    in_contact = np.zeros_like(matter)
    in_contact[matter] = widened(covered)[rays]

    holder = _told_by_level(scan.stored, beyond, in_contact, DEEPEST_HOLLOW * smooth.mean() / scan.voxel_mm)
    if holder is not None:
        # Blur makes a thin edge of the holder look like flesh. Such edges lie next to skin that is seen.
        beyond[matter] -= (LEEWAY * angles_from(seen) * smooth / scan.voxel_mm)[rays]
        return Freed(np.where(holder, 0, scan.stored) * np.clip(0.5 - beyond, 0, 1), np.zeros((0, 3)))
    return Freed(scan.stored * np.clip(0.5 - beyond, 0, 1), (centre_mm + skin[:, None] * DIRECTIONS)[~seen])


def _cast(outline: Volume, centre_mm: np.ndarray, free: np.ndarray) -> _Cast:
    exits = exits_mm(outline, centre_mm)
    smooth = smooth_skin(exits, free & ends_within(outline, centre_mm, exits))
    return _Cast(centre_mm, exits, smooth, _covered(exits, smooth))


def _settled(outline: Volume, cast: _Cast) -> _Cast:
    """Fits the centre and the shape again, to what is surely skin, since a holder pulls at both."""
    for _ in range(REFITS):
        free = _surely_skin(cast)
        usable = free & ends_within(outline, cast.centre_mm, cast.exits)
        shift_mm = to_centroid_mm(smooth_skin(cast.exits, usable))
        free = rays_towards((cast.exits[:, None] * DIRECTIONS)[free] - shift_mm)
        moved = _cast(outline, cast.centre_mm + shift_mm, free)
        if np.percentile(moved.exits, 10) < np.percentile(cast.exits, 10) / 2:  # too near a cut face
            break
        cast = moved
        if np.linalg.norm(shift_mm) < SETTLED * cast.smooth.mean():
            break
    return cast


def _surely_skin(cast: _Cast) -> np.ndarray:
    """The largest free patch, and others that end in a step, as that inside a ring does.

    A patch that a holder slopes gently down to is that holder's far side.
    """
    patches = patches_of(~cast.covered)
    steps = _rises(_heights(cast.exits, cast.smooth)) > STEP
    skin = max(patches, key=np.count_nonzero, default=ALL).copy()
    for patch in patches:
        border = widened(patch) & ~patch
        if np.count_nonzero(steps[border]) > STEEP_BORDER * border.sum():
            skin |= patch
    return skin


def _heights(exits: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """How far each ray ends above the smooth skin, in radii."""
    return np.log(np.maximum(exits, 1e-3) / smooth)


def _rises(height: np.ndarray) -> np.ndarray:
    """How far each ray's highest neighbour stands above both that ray and the smooth skin."""
    return height[NEIGHBOURS].max(axis=1) - np.maximum(height, 0)


def _covered(exits: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """The rays that run on into a holder, and those next to them, which its blur reaches."""
    height = _heights(exits, smooth)
    raised, covered = height > RAISED, np.zeros(RAYS, bool)
    rise = _rises(height)
    kink = height - height[NEIGHBOURS].mean(axis=1)
    for patch in patches_of(raised):
        border = widened(patch) & ~patch
        steps, edges = np.count_nonzero(rise[border] > STEP), np.count_nonzero(kink[patch] > EDGE)
        if steps > STEEP_BORDER * border.sum() or edges > EDGES_PER_BORDER * border.sum():
            covered |= patch
    return widened(covered)


def _gaps_mm(scan: Volume, centre_mm: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """Where each ray leaves the flesh for air that lies at the skin, or NaN if it meets none there."""
    radii = np.arange(1 - DEEPEST_HOLLOW, 1 + RAISED, scan.voxel_mm / 2 / smooth.mean())
    excess = sampled(scan, centre_mm + (smooth[:, None] * radii)[..., None] * DIRECTIONS[:, None]) - 0.5
    leaves = (excess[:, :-1] >= 0) & (excess[:, 1:] < 0)
    found = leaves.any(axis=1) & (excess[:, radii > 1 - GAP_REACH] < 0).any(axis=1)
    if not found.any():
        return np.full(RAYS, np.nan)
    last = leaves.shape[1] - 1 - leaves[:, ::-1].argmax(axis=1)
    before, after = np.take_along_axis(excess, last[:, None] + [0, 1], axis=1).T
    return smooth * (radii[last] + (radii[1] - radii[0]) * before / np.where(found, before - after, np.nan))


def _told_by_level(
    values: np.ndarray, beyond: np.ndarray, in_contact: np.ndarray, deepest: float
) -> np.ndarray | None:
    """The holder, if its level is unlike the flesh's. `beyond` is the voxels from the continued skin."""
    smooth, massive = ndimage.gaussian_filter(values, 0.6), eroded(values > MATTER, 1.5)
    sure, outer = massive & in_contact & (beyond > 1.5), beyond > -deepest
    flesh = smooth[massive & outer & (beyond < 0) & ~in_contact]
    if not (sure.any() and len(flesh)):
        return None
    lightest, densest = np.percentile(flesh, FLESH_PERCENTILES)
    halfway = (np.median(flesh) + np.percentile(smooth[sure], (25, 75))) / 2
    near_air = dilated(values < min(np.median(smooth[sure]), 1) / 2, 1.5)
    if halfway[0] > densest:
        alike = smooth > halfway.mean()
    elif halfway[1] < lightest:
        # Blur gives free skin the level of a light holder.
        alike = (smooth < halfway.mean()) & ~near_air
    else:
        return None
    holder = parts_within(alike & outer & in_contact, sure)
    blurred_surface = dilated(holder, 1) & near_air & (beyond > -1)
    return holder | blurred_surface
