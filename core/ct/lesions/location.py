"""Where in a fruit its flesh has darkened, in terms that hold for any size and pose."""

import numpy as np

from core.ct.anatomy.regions import Anatomy
from core.ct.label_map import DARKENED, labels_on
from core.ct.transform import Grid
from core.ct.volume import Volume

RADIUS_EDGES = np.linspace(0, 1, 11)
"""From the stem-calyx axis to the fruit's widest."""
HEIGHT_EDGES = np.linspace(-1, 1, 21)
"""From the calyx end to the stem end."""


def darkened_by_place(labels: Volume, anatomy: Anatomy) -> np.ndarray:
    """Returns the share of the fruit that has darkened, `[height, radius]`. It is NaN outside the fruit."""
    grid, axis = Grid.of(anatomy.labels), np.array(anatomy.axis)
    fruit = anatomy.labels.stored > 0
    places = grid.index_to_mm.apply(np.argwhere(fruit)[:, ::-1]) - anatomy.core_centre_mm
    along = places @ axis
    out = np.linalg.norm(places - along[:, None] * axis, axis=1)
    height = 2 * (along - along.min()) / (np.ptp(along) or 1) - 1
    coordinates, edges = (height, out / (out.max() or 1)), (HEIGHT_EDGES, RADIUS_EDGES)
    tissue = np.histogram2d(*coordinates, edges)[0]
    darkened = np.histogram2d(*coordinates, edges, weights=labels_on(labels, grid).stored[fruit] == DARKENED)[
        0
    ]
    return darkened / np.where(tissue > 0, tissue, np.nan)
