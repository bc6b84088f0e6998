"""A fruit's core: its seed chambers, with the tissue between and just around them.

Values are relative: air is 0 and flesh about 1.
"""

import numpy as np
from scipy import ndimage

from core.ct.morphology import bounding_box, dilated, eroded, opened, parts_within, sealed

CORE_MARGIN_MM, CORE_CLOSING_MM = 2.0, 4.0
HOLLOW_FRUIT = 0.15
"""A fruit with more air than this, such as a pepper, has all of its central hollow as core."""
MIDDLE, NEAR_MIDDLE, CORE_REACH = 0.15, 0.3, 0.35
"""In radii. The core's air touches the first, or touches the second and is centred within the third."""
FURTHEST = 0.5
"""In radii. The core's air goes beyond this only along the axis."""
ALONG_AXIS = 0.25
"""In radii from the axis."""
CAVITY_RADIUS_MM = 2.5
"""Air that holds a ball of this radius can be told from a seed chamber that it has broken into."""
SEED_CHAMBERS = 5
GAP_DEPTH, GAP_LEVEL = 0.25, 0.8
"""The gap around a seed is too narrow to look empty in coarse voxels, but is darker than its sides."""


def air_in(values: np.ndarray, fruit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marks the air inside the fruit with the narrow gaps, and without them."""
    values, inside = ndimage.gaussian_filter(values, 0.45), eroded(fruit, 1.5)
    empty = (values < 0.5) & inside
    return empty | ((ndimage.black_tophat(values, 5) > GAP_DEPTH) & (values < GAP_LEVEL) & inside), empty


def central_air(air: np.ndarray, empty: np.ndarray, fruit: np.ndarray) -> np.ndarray:
    """Keeps the air about the middle of the fruit, with any cavity that has broken into it."""
    centre, radius = _ball_like(fruit)
    from_centre = np.sqrt(sum(offset**2 for offset in _offsets(fruit)))
    near = parts_within(air, from_centre < NEAR_MIDDLE)
    central = parts_within(air, from_centre < MIDDLE) | (near & ~_far_parts(near, centre, radius))
    return central if (central & empty).any() else np.zeros_like(fruit)


def chambers_by_shape(
    central: np.ndarray, empty: np.ndarray, fruit: np.ndarray, axis: np.ndarray, voxel_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """Tells the seed chambers from wide cavities beside them, in one scan alone. Returns both."""
    cavities = np.zeros_like(fruit)
    if not 0 < np.count_nonzero(central) < HOLLOW_FRUIT * np.count_nonzero(fruit):
        return central, cavities
    z, y, x = _offsets(fruit)
    squared = x * x + y * y + z * z
    along_axis = squared - (axis[0] * x + axis[1] * y + axis[2] * z) ** 2 < ALONG_AXIS**2
    wide = opened(empty, max(CAVITY_RADIUS_MM / voxel_mm, 1.5))
    if wide.any():
        wide = _far_parts(wide, *_ball_like(fruit)) & ~parts_within(wide, along_axis, share=0.5)
        # So many side by side are the chambers of a wide core.
        if ndimage.label(wide & central)[1] < SEED_CHAMBERS - 1:
            cavities = dilated(wide, 1.5)
    return central & ((squared < FURTHEST**2) | along_axis) & ~cavities, cavities


def core_around(chambers: np.ndarray, voxel_mm: float) -> np.ndarray:
    core = np.zeros_like(chambers)
    if chambers.any():
        margin = max(CORE_MARGIN_MM / voxel_mm, 1.5)
        box = bounding_box(chambers, int(margin) + 1)
        core[box] = sealed(dilated(chambers[box], margin), CORE_CLOSING_MM / voxel_mm)
    return core


def _ball_like(fruit: np.ndarray) -> tuple[np.ndarray, float]:
    """The fruit's centre, and the radius of a ball with its volume, in voxels."""
    layers = [fruit.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
    centre = np.array([np.average(np.arange(len(counts)), weights=counts) for counts in layers])
    return centre, float(np.cbrt(3 * layers[0].sum() / (4 * np.pi)))


def _offsets(fruit: np.ndarray) -> list[np.ndarray]:
    """Each voxel's z, y and x from the fruit's centre, in radii, as arrays that broadcast."""
    centre, radius = _ball_like(fruit)
    indices = np.ogrid[: fruit.shape[0], : fruit.shape[1], : fruit.shape[2]]
    return [((indices[axis] - centre[axis]) / radius).astype(np.float32) for axis in range(3)]


def _far_parts(air: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """The parts of `air` that are centred beyond the core's reach, in a fruit of this centre and radius."""
    parts, count = ndimage.label(air)
    own = parts[parts > 0]
    sizes = np.maximum(np.bincount(own, minlength=count + 1), 1)
    centres = np.column_stack([np.bincount(own, index, count + 1) / sizes for index in np.nonzero(parts)])
    return (np.linalg.norm(centres - centre, axis=1) >= CORE_REACH * radius)[parts] & air
