"""Whether a map that somebody brings belongs on a scan."""

import numpy as np

from core.ct.label_map import CORE_TISSUE, OUTSIDE, labels_on
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume


def fruit_overlap(mask: Volume, found: Volume, transform: Similarity | None = None) -> float:
    """Returns the share of the mask's fruit that lies within the fruit that was found.

    `transform` takes a point of the mask into the scan.
    """
    drawn, own = _on_one_grid(mask, found, transform)
    return float(
        np.count_nonzero(own[drawn != OUTSIDE])
        * found.voxel_ml
        / (np.count_nonzero(mask.stored) * mask.voxel_ml)
    )


def disagreement_ml(mask: Volume, found: Volume, transform: Similarity | None = None) -> float:
    """Returns the volume that one map has as fruit, or as core, and the other does not."""
    drawn, own = _on_one_grid(mask, found, transform)
    differs = ((drawn == OUTSIDE) != (own == OUTSIDE)) | ((drawn == CORE_TISSUE) != (own == CORE_TISSUE))
    return float(np.count_nonzero(differs) * found.voxel_ml)


def _on_one_grid(mask: Volume, found: Volume, transform: Similarity | None) -> tuple[np.ndarray, np.ndarray]:
    return labels_on(mask, Grid.of(found), transform.inverse() if transform else None).stored, found.stored
