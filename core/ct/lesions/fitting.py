"""Whether a map that somebody brings belongs on a scan."""

import numpy as np

from core.ct.label_map import CORE_TISSUE, OUTSIDE, labels_on
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume


def fruit_overlap(mask: Volume, found: Volume, transform: Similarity | None = None) -> tuple[float, float]:
    """Returns the volume that both have as fruit, as a share of the mask's fruit and of the found one.

    `transform` takes a point of the mask into the scan.
    """
    drawn, own = _on_one_grid(mask, found, transform)
    shared_ml = np.count_nonzero(own[drawn != OUTSIDE]) * found.voxel_ml
    of_mask, of_found = (
        shared_ml / (np.count_nonzero(each.stored) * each.voxel_ml) for each in (mask, found)
    )
    return float(of_mask), float(of_found)


def disagreement_ml(mask: Volume, found: Volume, transform: Similarity | None = None) -> float:
    """Returns the volume that one map has as fruit, or as core, and the other does not."""
    drawn, own = _on_one_grid(mask, found, transform)
    differs = ((drawn == OUTSIDE) != (own == OUTSIDE)) | ((drawn == CORE_TISSUE) != (own == CORE_TISSUE))
    return float(np.count_nonzero(differs) * found.voxel_ml)


def _on_one_grid(mask: Volume, found: Volume, transform: Similarity | None) -> tuple[np.ndarray, np.ndarray]:
    return labels_on(mask, Grid.of(found), transform.inverse() if transform else None).stored, found.stored
