"""Subtracts a round cup from a scan. Its wall may be as dense as flesh, and too thin to show as a step.

Arrays are indexed [z, y, x] with z up. Values are relative: air is 0 and flesh about 1.
"""

from functools import partial

import numpy as np
from scipy import ndimage

from core.ct.morphology import dilated
from core.statistics.robust import Fitter, geman_mcclure, linear_fit, robust_fit

THICKEST_WALL_MM = 5.0
FEWEST_WALL_VOXELS = 200
BEARINGS, FEWEST_BEARINGS = 12, 9
"""A cup's wall is seen most of the way round."""
STEPS_PER_VOXEL = 4
"""Of the wall's profile, which a round wall samples far more finely than the voxels are."""
WALL_FOOT, WALL_BODY, WALL_CREST = 0.2, 0.3, 0.6
"""Shares of the profile's peak: where the wall ends, where its width is read, and where it is surely seen."""
WHOLE_RING = 0.85
"""A slice that shows less of the wall than this lies above the rim."""
MOST_FLARE = 0.5
"""Millimetres of radius for each of height. A flatter wall is not measured well along the radius."""
FLOOR_COVER = 0.2
"""A slice is a floor if thin parts cover this much of what lies under the middle of the fruit."""


def without_cup(values: np.ndarray, body: np.ndarray, loose: np.ndarray, voxel_mm: float) -> np.ndarray:
    """Subtracts a round, upright, straight-sided wall, also where it lies against the fruit.

    `body` is the thick part of the scan, and `loose` the thin parts, which show the wall's place and profile.
    """
    bottom = _above_floor(body, loose)
    tolerance = THICKEST_WALL_MM / voxel_mm / 2 + 0.5
    beyond = _beyond_wall(loose, bottom, tolerance)
    if beyond is None:
        return values
    near = np.abs(beyond) < tolerance + 1.5
    free = near & ~dilated(body, 2) & (loose & near).any(axis=(1, 2))[:, None, None]
    free[:bottom] = False
    steps = np.rint(STEPS_PER_VOXEL * beyond[free])
    found = np.unique(steps)
    if len(found) < STEPS_PER_VOXEL or not (free & loose).any():
        return values
    profile = np.array([np.median(values[free][steps == step]) for step in found])
    if profile.max() <= 0:
        return values
    wall = np.zeros_like(values)
    wall[near] = np.interp(STEPS_PER_VOXEL * beyond[near], found, profile, left=0, right=0)
    outside = near & (
        beyond > found[profile > WALL_FOOT * profile.max()].max(initial=0) / STEPS_PER_VOXEL + 0.5
    )
    # Above the rim, the wall's line runs through air or, with flesh on both sides, through the fruit.
    width = np.ptp(found[profile > WALL_BODY * profile.max()]) / STEPS_PER_VOXEL
    wall[dilated(outside & body, width + 1)] = 0
    ended = _share_by_slice(values > WALL_CREST * wall, wall > WALL_CREST * profile.max()) < WHOLE_RING
    ended[: int(np.median(np.nonzero(free & loose)[0]))] = False
    wall[np.logical_or.accumulate(ended)] = 0
    return values - wall


def _above_floor(body: np.ndarray, loose: np.ndarray) -> int:
    """The first slice that is clear of a floor under the body."""
    lowest = int(body.any(axis=(1, 2)).argmax())
    depth = ndimage.distance_transform_cdt(body.any(axis=0))
    under = loose[: lowest + 1, depth > depth.max() / 2]
    floor = np.flatnonzero(under.sum(axis=1) > FLOOR_COVER * under.shape[1])
    return int(floor[-1]) + 2 if len(floor) else 0


def _share_by_slice(found: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (found & among).sum(axis=(1, 2)) / np.maximum(among.sum(axis=(1, 2)), 1)


def _beyond_wall(loose: np.ndarray, bottom: int, tolerance: float) -> np.ndarray | None:
    """Voxels by which each voxel lies outside the cone that fits the loose parts, if one does."""
    z, y, x = (index.astype(float) for index in np.nonzero(loose[bottom:]))
    if len(z) < FEWEST_WALL_VOXELS:
        return None
    cone = robust_fit(
        partial(_cone, x, y, z), geman_mcclure(medians=2.5, floor=0.3), np.zeros_like(z), rounds=12
    )
    centre_x, centre_y, radius, flare = cone.coefficients
    out, fits = np.hypot(x - centre_x, y - centre_y), np.abs(cone.misfit) < tolerance
    bearings = np.histogram(np.arctan2(y - centre_y, x - centre_x)[fits], BEARINGS, (-np.pi, np.pi))[0]
    if fits.mean() < 0.5 or np.count_nonzero(bearings) < FEWEST_BEARINGS or np.median(out) < 3 * tolerance:
        return None
    if abs(flare) > MOST_FLARE:
        return None
    z, y, x = np.ogrid[-bottom : len(loose) - bottom, : loose.shape[1], : loose.shape[2]]
    return (np.hypot(x - centre_x, y - centre_y) - radius - flare * z).astype(np.float32)


def _cone(x: np.ndarray, y: np.ndarray, z: np.ndarray, weights: np.ndarray) -> Fitter:
    """Fits an upright cone: its axis's x and y, its radius at z = 0, and the radius's growth with z."""
    terms = np.column_stack([x, y, np.ones_like(z), z, z * z])
    centre_x, centre_y = linear_fit(terms, x * x + y * y, weights).coefficients[:2] / 2
    side = linear_fit(terms[:, 2:4], np.hypot(x - centre_x, y - centre_y), weights)
    return Fitter(np.array([centre_x, centre_y, *side.coefficients]), side.misfit)
