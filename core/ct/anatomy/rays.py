"""A fruit's skin as its distance along rays from a centre, and patches of such rays.

An array with one value a ray is a map of the skin. Points are (x, y, z) in mm.
"""

from functools import cache

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from core.ct.volume import Volume

RAYS = 3000
"""They meet an apple's skin about 2 mm apart."""
SPACING = float(np.sqrt(4 * np.pi / RAYS))
"""The angle between neighbouring rays, in radians."""
STEP_VOXELS = 0.75
TABLE_ROWS = 128
"""Of the table that finds the ray nearest to a direction. Its cells are a third as wide as `SPACING`."""


def _spread_evenly(count: int) -> np.ndarray:
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])


DIRECTIONS = _spread_evenly(RAYS)
NEIGHBOURS = KDTree(DIRECTIONS).query(DIRECTIONS, 7)[1][:, 1:]
"""The six rays around each."""


def sampled(image: Volume, points_mm: np.ndarray) -> np.ndarray:
    """Interpolates the stored values at these points, with zero beyond the image."""
    indices = np.moveaxis((points_mm - image.origin_mm) / image.voxel_mm, -1, 0)[::-1]
    return ndimage.map_coordinates(image.stored, indices, np.float32, order=1, mode="grid-constant")


def points_mm(image: Volume, mask: np.ndarray) -> np.ndarray:
    """Lists the mask's voxels, in the order in which it indexes them."""
    return np.argwhere(mask)[:, ::-1] * image.voxel_mm + image.origin_mm


def exits_mm(image: Volume, centre_mm: np.ndarray, directions: np.ndarray = DIRECTIONS) -> np.ndarray:
    """Measures how far each ray runs before the image first falls below a half."""
    step_mm, exits = STEP_VOXELS * image.voxel_mm, np.zeros(RAYS)
    running, distance_mm = np.arange(RAYS), 0.0
    last = np.full(RAYS, max(sampled(image, centre_mm[None])[0], 0.5))
    while len(running):
        distance_mm += step_mm
        values = sampled(image, centre_mm + distance_mm * directions[running])
        left = values < 0.5
        exits[running[left]] = distance_mm - step_mm * (0.5 - values[left]) / (last[left] - values[left])
        running, last = running[~left], values[~left]
    return exits


def ends_within(image: Volume, centre_mm: np.ndarray, exits: np.ndarray) -> np.ndarray:
    """Marks the rays that end on something in the image, and not on one of its faces."""
    indices = (centre_mm + exits[:, None] * DIRECTIONS - image.origin_mm) / image.voxel_mm
    return np.all((indices > 0) & (indices < np.array(image.shape[::-1]) - 1), axis=1)


def rays_through(offsets_mm: np.ndarray) -> np.ndarray:
    """Finds the nearest ray to each of these points, given from the centre."""
    x, y, z = offsets_mm.T
    row = np.rint(np.arctan2(np.hypot(x, y), z) / np.pi * TABLE_ROWS).astype(int)
    column = np.rint((np.arctan2(y, x) / np.pi + 1) * TABLE_ROWS).astype(int)
    return _nearest_rays()[row, column]


def rays_towards(offsets_mm: np.ndarray) -> np.ndarray:
    """Marks the patches that these points cover, which lie about as far apart as rays do."""
    hit = np.zeros(RAYS, bool)
    hit[rays_through(offsets_mm)] = True
    return hit | ~widened(~widened(hit))


def enclosed_ml(skin_mm: np.ndarray) -> float:
    return float(4 / 3 * np.pi * np.mean(skin_mm**3) / 1000)


def to_centroid_mm(skin_mm: np.ndarray) -> np.ndarray:
    """Finds the way from the rays' centre to the centre of the volume that the skin encloses."""
    return 0.75 * (skin_mm**4 @ DIRECTIONS) / np.sum(skin_mm**3)


def widened(patch: np.ndarray) -> np.ndarray:
    """Adds the rays next to the patch."""
    return patch | patch[NEIGHBOURS].any(axis=1)


def patches_of(marked: np.ndarray) -> list[np.ndarray]:
    """Splits the marked rays into connected patches."""
    numbers = np.full(RAYS, -1)
    count, numbers[marked] = connected_components(_links()[marked][:, marked], directed=False)
    return [numbers == number for number in range(count)]


def angles_from(patch: np.ndarray) -> np.ndarray:
    """Measures each ray's angle from the patch, in radians. Without a patch it is half a turn."""
    if not patch.any():
        return np.full(RAYS, np.pi)
    return SPACING * dijkstra(_links(), indices=np.flatnonzero(patch), min_only=True, unweighted=True)


def continued(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Fills in the rays that are not known, as a membrane would span them."""
    if known.all() or not known.any():
        return np.where(known, values, 0.0)
    rows = _links()[~known]
    membrane = sparse.diags_array(rows.sum(axis=1)) - rows[:, ~known]
    result = values.astype(float)
    result[~known] = spsolve(membrane.tocsc(), rows[:, known] @ values[known])
    return result


@cache
def _links() -> sparse.csr_array:
    pairs = (
        np.repeat(np.arange(RAYS, dtype=np.int32), NEIGHBOURS.shape[1]),
        NEIGHBOURS.ravel().astype(np.int32),
    )
    links = sparse.csr_array((np.ones(NEIGHBOURS.size), pairs))
    return links.maximum(links.T)


@cache
def _nearest_rays() -> np.ndarray:
    down, around = np.pi / TABLE_ROWS * np.mgrid[: TABLE_ROWS + 1, -TABLE_ROWS : TABLE_ROWS + 1]
    cells = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], axis=-1)
    return KDTree(DIRECTIONS).query(cells)[1]
