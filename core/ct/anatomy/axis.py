"""The line from a fruit's calyx to its stem, in any pose."""

import numpy as np

from core.ct.anatomy.cores import SEED_CHAMBERS
from core.ct.anatomy.rays import DIRECTIONS, NEIGHBOURS, RAYS, SPACING, exits_mm, rays_through
from core.ct.anatomy.regions import Anatomy
from core.ct.anatomy.smooth_skin import rough_skin

HOLLOW_DEG = 30.0
"""Half the width of the hollow around a stem or a calyx, seen from the fruit's centre."""
SHALLOWEST = 0.04
"""In radii. Ordinary skin dips this far under an ellipsoid."""
LEAST_HOLLOW = 2e-4
"""As a share of the fruit's volume."""
STARLIKE = 0.12
"""The fivefold harmonic of a star of chambers. Five lines give 1, and a ball 0."""
AGREEING_DEG = 15.0
"""The chambers alone place the axis about this well, in voxels of 2 mm."""
MOST_POINTS = 1000
UP = np.array([0.0, 0.0, 1.0])


def axis_of(skin_mm: np.ndarray, core_air_mm: np.ndarray) -> np.ndarray:
    """Finds the unit vector from calyx to stem: through the two hollows, of which the stem's is the larger.

    `skin_mm` is a map of the skin, and `core_air_mm` lists the core's air from the same centre. A fruit
    without hollows has the axis of its seed chambers, pointing upwards. One without either is upright.
    """
    spread = dip = _dip(skin_mm)
    for _ in range(round((np.radians(HOLLOW_DEG) / 3 / SPACING) ** 2)):
        spread = spread[NEIGHBOURS].mean(axis=1)
    # Two hollows that face each other count for more than one dent of their joint depth.
    end = DIRECTIONS[np.argmax(np.sqrt(spread) + np.sqrt(spread[rays_through(-DIRECTIONS)]))]
    (size, place_mm), (other_size, other_mm) = (_hollow(dip, skin_mm, towards) for towards in (end, -end))
    if max(size, other_size) < LEAST_HOLLOW:
        star = _axis_of_symmetry(core_air_mm)
        return UP if star is None else star
    line = (place_mm - other_mm) * (1 if size >= other_size else -1)
    return line / np.linalg.norm(line)


def axis_is_sure(anatomy: Anatomy) -> bool:
    """Whether the axis has a hollow at each end, or the core's chambers form a star around it.

    One hollow alone may be a dent.
    """
    axis, skin_mm = np.array(anatomy.axis), exits_mm(anatomy.shares, anatomy.centre_mm)
    dip = _dip(skin_mm)
    if min(_hollow(dip, skin_mm, towards)[0] for towards in (axis, -axis)) >= LEAST_HOLLOW:
        return True
    star = _axis_of_symmetry(anatomy.chambers_mm - anatomy.core_centre_mm)
    return star is not None and bool(abs(star @ axis) > np.cos(np.radians(AGREEING_DEG)))


def _dip(skin_mm: np.ndarray) -> np.ndarray:
    """How far each ray ends below ordinary skin, in radii."""
    return np.maximum(1 - skin_mm / rough_skin(skin_mm)[0] - SHALLOWEST, 0)


def _hollow(dip: np.ndarray, skin_mm: np.ndarray, towards: np.ndarray) -> tuple[float, np.ndarray]:
    """The size of the hollow in this direction, and its bottom. Without one, the fruit's centre stands in."""
    near = dip * (DIRECTIONS @ towards > np.cos(np.radians(HOLLOW_DEG)))
    size = float(3 * near.sum() / RAYS)
    if size < LEAST_HOLLOW:
        return size, np.zeros(3)
    return size, (near**2 * skin_mm) @ DIRECTIONS / np.sum(near**2)


def _axis_of_symmetry(points_mm: np.ndarray) -> np.ndarray | None:
    """The upward axis about which the points repeat five times, as seed chambers do, if there is one."""
    if not len(points_mm):
        return None
    points_mm = points_mm[:: 1 + len(points_mm) // MOST_POINTS]
    bearings = points_mm / np.maximum(np.linalg.norm(points_mm, axis=1, keepdims=True), 1e-6)
    axes = DIRECTIONS[DIRECTIONS[:, 2] > 0]
    across = np.cross(axes, UP)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    fivefold = np.abs(np.mean(((across + 1j * np.cross(axes, across)) @ bearings.T) ** SEED_CHAMBERS, axis=1))
    return axes[fivefold.argmax()] if fivefold.max() > STARLIKE else None
