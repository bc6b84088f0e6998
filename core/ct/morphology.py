"""Growing, shrinking and sorting of 3D masks. Distances are in voxels."""

import numpy as np
from numba import njit
from scipy import ndimage


def distance_to(mask: np.ndarray, limit: float) -> np.ndarray:
    """Measures the distance to the nearest voxel of `mask`: exact up to `limit`, and above it beyond."""
    return np.sqrt(_squared_distance_to(mask, limit), dtype=np.float32)


def dilated(mask: np.ndarray, radius: float) -> np.ndarray:
    """Grows the mask by a ball of this radius."""
    return _squared_distance_to(mask, radius) <= int(radius * radius)


def eroded(mask: np.ndarray, radius: float) -> np.ndarray:
    """Shrinks the mask by a ball of this radius. It is taken to go on beyond the array's faces."""
    return ~dilated(~mask, radius)


def opened(mask: np.ndarray, radius: float) -> np.ndarray:
    """Keeps what a ball of this radius can reach from the inside."""
    return dilated(eroded(mask, radius), radius)


def sealed(mask: np.ndarray, radius: float) -> np.ndarray:
    """Marks what a ball of this radius cannot reach from the outside."""
    margin = int(radius) + 1
    grown = filled(dilated(np.pad(mask, margin), radius))
    return eroded(grown, radius)[(slice(margin, -margin),) * 3]


def filled(mask: np.ndarray) -> np.ndarray:
    """Fills the holes that the mask encloses."""
    # Three times as fast as SciPy's binary_fill_holes.
    parts = ndimage.label(np.pad(~mask, 1, constant_values=True))[0]
    return parts[1:-1, 1:-1, 1:-1] != parts[0, 0, 0]


def nearly_enclosed(solid: np.ndarray, radius: float) -> np.ndarray:
    """Marks holes, and hollows that hold a ball of this radius and would not let it out."""
    grown = dilated(solid, radius)
    return (filled(solid) | dilated(filled(grown) & ~grown, radius + 1)) & ~solid


def largest_part(mask: np.ndarray) -> np.ndarray:
    """Keeps the largest connected part of the mask."""
    parts, count = ndimage.label(mask)
    return parts == np.bincount(parts[mask]).argmax() if count else mask


def parts_within(mask: np.ndarray, region: np.ndarray, *, share: float = 0.0) -> np.ndarray:
    """Keeps the connected parts of `mask` that have more than `share` of their voxels in `region`."""
    parts, count = ndimage.label(mask)
    sizes = np.bincount(parts[mask], minlength=count + 1)
    return (np.bincount(parts[mask & region], minlength=count + 1) > share * sizes)[parts]


def bounding_box(mask: np.ndarray, margin: int = 0) -> tuple[slice, ...]:
    """Returns the slices that hold the mask, with `margin` voxels around it where there is room."""
    (box,) = ndimage.find_objects(mask.view(np.uint8))
    return tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in box)


def local_mean(values: np.ndarray, mask: np.ndarray, radius: int, default: float) -> np.ndarray:
    """Averages the masked values in a cube around each voxel, giving `default` where it holds none."""
    side, trace = 2 * radius + 1, np.float32(1e-5)
    total = ndimage.uniform_filter(values * mask, side, mode="constant")
    weight = ndimage.uniform_filter(mask.astype(np.float32), side, mode="constant")
    return (total + trace * np.float32(default)) / (weight + trace)


def inward_normals(share: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """Lists unit vectors (z, y, x) along which `share` rises, at the voxels of `surface`."""
    slopes = np.gradient(np.pad(ndimage.gaussian_filter(share, 1, truncate=2), 1, mode="edge"))
    normals = np.column_stack([slope[1:-1, 1:-1, 1:-1][surface] for slope in slopes])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-6)


def _squared_distance_to(mask: np.ndarray, limit: float) -> np.ndarray:
    reach = int(limit) + 1
    # The narrowest integers that hold a sum of two squares, since a processor takes many of those at once.
    squares = (np.arange(reach + 1) ** 2).astype(np.min_scalar_type(2 * reach * reach))
    squared = ~mask * squares[reach]
    for _ in range(3):
        spread = _spread(squared.reshape(len(squared), -1), squares[:reach]).reshape(squared.shape)
        squared = np.ascontiguousarray(np.moveaxis(spread, 0, 2))
    return squared


@njit(cache=True, nogil=True, fastmath=True)
def _spread(squared: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """One axis of the distance transform. Its bounded reach makes it many times as fast as SciPy's."""
    spread, reach, narrow = squared.copy(), len(squares), squared.dtype.type
    for row in range(len(squared)):
        target = spread[row]
        for other in range(max(row - reach + 1, 0), min(row + reach, len(squared))):
            source, step = squared[other], squares[abs(row - other)]
            for column in range(len(target)):
                target[column] = min(target[column], narrow(source[column] + step))
    return spread
