"""The line from a fruit's calyx to its stem, in any pose."""

import numpy as np

from core.ct.anatomy.rays import DIRECTIONS, NEIGHBOURS, RAYS, SPACING, rays_through
from core.ct.anatomy.smooth_skin import rough_skin

HOLLOW_DEG = 30.0
"""Half the width of the hollow around a stem or a calyx, seen from the fruit's centre."""
SHALLOWEST = 0.04
"""In radii. Ordinary skin dips this far under an ellipsoid."""
LEAST_HOLLOW = 2e-4
"""As a share of the fruit's volume."""
UP = np.array([0.0, 0.0, 1.0])


def axis_of(skin_mm: np.ndarray, core_air_mm: np.ndarray) -> np.ndarray:
    """Finds the unit vector from calyx to stem: through the two hollows, of which the stem's is the larger.

    `skin_mm` is a map of the skin, and `core_air_mm` lists the core's air from the same centre. A fruit without
    hollows has the axis of its seed chambers, pointing upwards, and one without either is taken to be upright.
    """
    dip = np.maximum(1 - skin_mm / rough_skin(skin_mm)[0] - SHALLOWEST, 0)
    spread = dip
    for _ in range(round((np.radians(HOLLOW_DEG) / 3 / SPACING) ** 2)):
        spread = spread[NEIGHBOURS].mean(axis=1)
    # Two hollows that face each other count for more than one dent of their joint depth.
    end = DIRECTIONS[np.argmax(np.sqrt(spread) + np.sqrt(spread[rays_through(-DIRECTIONS)]))]
    (size, place_mm), (other_size, other_mm) = (_hollow(dip, skin_mm, towards) for towards in (end, -end))
    if max(size, other_size) < LEAST_HOLLOW:
        return _axis_of_symmetry(core_air_mm)
    line = (place_mm - other_mm) * (1 if size >= other_size else -1)
    return line / np.linalg.norm(line)


def _hollow(dip: np.ndarray, skin_mm: np.ndarray, towards: np.ndarray) -> tuple[float, np.ndarray]:
    """The size of the hollow in this direction, and its bottom. Without one, the fruit's centre stands in."""
    near = dip * (DIRECTIONS @ towards > np.cos(np.radians(HOLLOW_DEG)))
    size = float(3 * near.sum() / RAYS)
    if size < LEAST_HOLLOW:
        return size, np.zeros(3)
    return size, (near**2 * skin_mm) @ DIRECTIONS / np.sum(near**2)


def _axis_of_symmetry(points_mm: np.ndarray) -> np.ndarray:
    """Chambers in a ring spread alike in every direction across their axis, and otherwise along it."""
    if len(points_mm) < 4:
        return UP
    spreads, directions = np.linalg.eigh(np.cov(points_mm.T))
    axis = directions[:, 0 if spreads[1] - spreads[0] > spreads[2] - spreads[1] else 2]
    return axis if axis[2] >= 0 else -axis
