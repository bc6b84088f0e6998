"""Takes a fruit's cup or stand out of a scan, by their shapes, since plastic can be as dense as flesh.

Arrays are indexed [z, y, x] with z up. Values are relative: air is 0 and flesh about 1.
"""

from functools import partial

import numpy as np
from scipy import ndimage

from core.ct.morphology import dilated, eroded, filled, parts_within
from core.statistics.robust import Fitter, geman_mcclure, linear_fit, robust_fit

THICKEST_WALL_MM = 5.0
DISTINCT = 0.15
"""A stand whose value differs from the flesh's by this much can be told from it voxel by voxel."""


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
    steps = np.rint(4 * beyond[free])
    found = np.unique(steps)
    if len(found) < 4 or not (free & loose).any():
        return values
    profile = np.array([np.median(values[free][steps == step]) for step in found])
    if profile.max() <= 0:
        return values
    wall = np.zeros_like(values)
    wall[near] = np.interp(4 * beyond[near], found, profile, left=0, right=0)
    outside = near & (beyond > found[profile > 0.2 * profile.max()].max(initial=0) / 4 + 0.5)
    # Above the rim, the wall's line runs through air or, with flesh on both sides, through the fruit.
    width = np.ptp(found[profile > 0.3 * profile.max()]) / 4
    wall[dilated(outside & body, width + 1)] = 0
    ended = _share_by_slice(values > 0.6 * wall, wall > 0.6 * profile.max()) < 0.85
    ended[: int(np.median(np.nonzero(free & loose)[0]))] = False
    wall[np.logical_or.accumulate(ended)] = 0
    return values - wall


def _above_floor(body: np.ndarray, loose: np.ndarray) -> int:
    """The first slice that is clear of a floor under the body."""
    lowest = int(body.any(axis=(1, 2)).argmax())
    depth = ndimage.distance_transform_cdt(body.any(axis=0))
    under = loose[: lowest + 1, depth > depth.max() / 2]
    floor = np.flatnonzero(under.sum(axis=1) > 0.2 * under.shape[1])
    return int(floor[-1]) + 2 if len(floor) else 0


def _share_by_slice(found: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (found & among).sum(axis=(1, 2)) / np.maximum(among.sum(axis=(1, 2)), 1)


def _beyond_wall(loose: np.ndarray, bottom: int, tolerance: float) -> np.ndarray | None:
    """Voxels by which each voxel lies outside the cone that fits the loose parts, if one does."""
    z, y, x = (index.astype(float) for index in np.nonzero(loose[bottom:]))
    if len(z) < 200:
        return None
    cone = robust_fit(
        partial(_cone, x, y, z), geman_mcclure(medians=2.5, floor=0.3), np.zeros_like(z), rounds=12
    )
    centre_x, centre_y, radius, flare = cone.coefficients
    out, fits = np.hypot(x - centre_x, y - centre_y), np.abs(cone.misfit) < tolerance
    bearings = np.histogram(np.arctan2(y - centre_y, x - centre_x)[fits], 12, (-np.pi, np.pi))[0]
    if fits.mean() < 0.5 or np.count_nonzero(bearings) < 9 or np.median(out) < 3 * tolerance:
        return None
    z, y, x = np.ogrid[-bottom : len(loose) - bottom, : loose.shape[1], : loose.shape[2]]
    return (np.hypot(x - centre_x, y - centre_y) - radius - flare * z).astype(np.float32)


def _cone(x: np.ndarray, y: np.ndarray, z: np.ndarray, weights: np.ndarray) -> Fitter:
    """Fits an upright cone: its axis's x and y, its radius at z = 0, and the radius's growth with z."""
    terms = np.column_stack([x, y, np.ones_like(z), z, z * z])
    centre_x, centre_y = linear_fit(terms, x * x + y * y, weights).coefficients[:2] / 2
    side = linear_fit(terms[:, 2:4], np.hypot(x - centre_x, y - centre_y), weights)
    return Fitter(np.array([centre_x, centre_y, *side.coefficients]), side.misfit)


def stand_under(values: np.ndarray, solid: np.ndarray, voxel_mm: float) -> np.ndarray:
    """The part of `solid` that is a block or plate under the fruit."""
    top = _top_of_stand(solid, voxel_mm)
    if top is None:
        return np.zeros_like(solid)
    below = solid.copy()
    below[top + 1 :] = False
    beyond_mm = _beyond_ellipsoid(solid, top) * voxel_mm
    sure, flesh = below & (beyond_mm > 2), eroded(solid, 1.5) & (beyond_mm > -6)
    flesh[: top + 2] = flesh[top + 3 + int(15 / voxel_mm) :] = False
    deep = sure & eroded(solid, 1.5)
    if deep.any() and flesh.any():
        stand_level, flesh_level = np.median(values[deep]), np.median(values[flesh])
        if abs(stand_level - flesh_level) > DISTINCT * flesh_level:
            smooth = ndimage.gaussian_filter(values, 0.6)
            alike = solid & (np.abs(smooth - stand_level) < np.abs(smooth - flesh_level))
            alike[top + 1 + int(8 / voxel_mm) * (stand_level > flesh_level) :] = False
            return parts_within(alike, sure) | (below & (beyond_mm > 10))
    # Nothing shows where the fruit ends, so its outline is continued. Fruit that hangs free stays whole.
    return below & (beyond_mm > 0) & (sure & (beyond_mm < 5)).any(axis=0)


def _top_of_stand(solid: np.ndarray, voxel_mm: float) -> int | None:
    """The slice where a stand meets the fruit. It makes a notch in the outline of a convex body."""
    heights = np.flatnonzero(solid.any(axis=(1, 2)))
    radii, outline = (
        np.sqrt(mask[heights].sum(axis=(1, 2)) / np.pi) * voxel_mm
        for mask in (filled(solid), _between(solid, 1) & _between(solid, 2))
    )
    # The first alone would take a hollow fruit's floor for a plate, and the second a cup for a block.
    notch = np.minimum(_notch(radii), _notch(outline))
    top = int(notch.argmax())
    # A waist between a fruit's own lobes has a round or a hollow part below it.
    flat_base = radii[:3].max() > max(0.8 * radii[:7].max(), 0.65 * radii[top])
    massive = solid[: heights[top] + 1].sum() > 0.8 * np.pi * np.sum((radii[: top + 1] / voxel_mm) ** 2)
    return int(heights[top]) if notch[top] > 1.5 and flat_base and massive else None


def _between(mask: np.ndarray, axis: int) -> np.ndarray:
    """All from the first voxel to the last, along each line."""
    before = np.logical_or.accumulate(mask, axis)
    return before & np.flip(np.logical_or.accumulate(np.flip(mask, axis), axis), axis)


def _notch(radii: np.ndarray) -> np.ndarray:
    """How far each radius falls short of their concave envelope, where the body widens above it."""
    notch = np.zeros_like(radii)
    for middle in np.flatnonzero(np.maximum.accumulate(radii[::-1])[::-1] > radii + 1):
        low, high = np.arange(middle + 1)[:, None], np.arange(middle + 1, len(radii))
        chords = radii[low] + (radii[high] - radii[low]) * (middle - low) / (high - low)
        notch[middle] = chords.max() - radii[middle]
    return notch


def _beyond_ellipsoid(solid: np.ndarray, top: int) -> np.ndarray:
    """Roughly the voxels by which each voxel lies outside an ellipsoid through the fruit's lower skin."""
    whole = filled(solid)
    z, y, x = np.nonzero((whole & ~eroded(whole, 1))[top + 2 :])
    if len(z) < 100:
        return np.full(solid.shape, -np.inf, np.float32)
    points = np.column_stack([x, y, z + top + 2])[z < 0.75 * z.max()]
    centre = points.mean(axis=0)
    radius = np.linalg.norm(points - centre, axis=1).mean()
    fit = np.linalg.lstsq(np.column_stack(_quadric_terms(*(points - centre).T)), np.ones(len(points)))[0]
    z, y, x = np.ogrid[: solid.shape[0], : solid.shape[1], : solid.shape[2]]
    terms = _quadric_terms(x - centre[0], y - centre[1], z - centre[2])
    level = sum(weight * term for weight, term in zip(fit, terms, strict=True))
    # The fitted voxels lie half a voxel inside the skin.
    return (np.sqrt(np.maximum(level, 0)) - 1) * radius - 0.5


def _quadric_terms(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> list[np.ndarray]:
    return [x * x, y * y, z * z, x * y, x * z, y * z, x, y, z]
