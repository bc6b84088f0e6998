"""Reading the signs of a disorder to come in one scan."""

import numpy as np

from core.ct.anatomy.measurements import on_anatomy_grid, outwardness
from core.ct.anatomy.regions import CORE, INNER, OUTER, Anatomy
from core.ct.anatomy.signs import Signs
from core.ct.morphology import dilated, eroded, local_mean
from core.ct.volume import Volume

PATCH_MM = 7.0
"""The side of the cube that is averaged: larger than the flesh's texture, and smaller than a young lesion."""
MARGIN_MM = 2.5
"""Flesh this near to the skin or the core is blurred with their air."""
SHELLS = 16


def read_signs(volume: Volume, anatomy: Anatomy) -> Signs | None:
    """Gives None unless the scan holds one whole fruit, large enough to have inner flesh.

    `anatomy` must be that of this scan alone, as a new fruit's is.
    """
    labels, voxel_mm = anatomy.labels.stored, anatomy.labels.voxel_mm
    fruit, margin = labels > 0, MARGIN_MM / voxel_mm
    levels = (on_anatomy_grid(volume, anatomy).stored - anatomy.air) / (anatomy.flesh - anatomy.air)
    flesh = eroded(fruit, margin) & ~dilated(labels == CORE, margin)
    inner, outer = (flesh & (labels == region) for region in (INNER, OUTER))
    if not (anatomy.quality.is_one_whole_fruit and inner.any() and outer.any()):
        return None
    radii = np.zeros(labels.shape)
    radii[fruit] = outwardness(anatomy)
    shells = np.array_split(np.argsort(radii[flesh]), SHELLS)
    usual = [(np.median(radii[flesh][shell]), np.median(levels[flesh][shell])) for shell in shells]
    relative = (levels / np.interp(radii, *np.transpose(usual))).astype(np.float32)
    patches = local_mean(relative, flesh, max(round((PATCH_MM / voxel_mm - 1) / 2), 1), 1.0)[inner] - 1
    darkest, dark, bright = np.quantile(patches, [0.003, 0.03, 0.97]).tolist()
    return Signs(
        darkest_spot=-darkest,
        dark_patches=-dark,
        bright_patches=bright,
        inner_to_outer=float(levels[inner].mean() / levels[outer].mean()),
        cavity_width=float(np.cbrt(np.count_nonzero(anatomy.cavities) / np.count_nonzero(fruit))),
        log_volume=float(np.log(anatomy.fruit_ml)),
    )
