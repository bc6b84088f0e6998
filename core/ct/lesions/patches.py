"""The separate patches of darkened flesh, brightened flesh and cavity in a map of labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from core.ct.label_map import FINDINGS, cropped
from core.ct.transform import Grid
from core.ct.volume import Volume

TOUCHING = np.ones((3, 3, 3), bool)


@dataclass(frozen=True, eq=False)
class Patch:
    label: int
    volume_ml: float
    place_mm: tuple[float, float, float]
    """(x, y, z) of its deepest voxel, which unlike its centre always lies within it."""
    voxels: Volume


def find_patches(labels: Volume) -> list[Patch]:
    """Returns them largest first."""
    patches = []
    for label in FINDINGS:
        parts = ndimage.label(labels.stored == label, TOUCHING)[0]
        for number, box in enumerate(ndimage.find_objects(parts), 1):
            x, y, z = Grid.of(labels).index_to_mm.apply([part.start for part in box[::-1]]).tolist()
            voxels = replace(labels, stored=(parts[box] == number).view(np.uint8), origin_mm=(x, y, z))
            patches.append(
                Patch(label, float(voxels.stored.sum() * labels.voxel_ml), _deepest(voxels), voxels)
            )
    return sorted(patches, key=lambda patch: -patch.volume_ml)


def surroundings(patch: Patch, margin_mm: float) -> Volume:
    """Returns the patch with a margin, under its own label."""
    voxels = patch.voxels
    margin = max(round(margin_mm / voxels.voxel_mm), 1)
    grown = ndimage.maximum_filter(np.pad(voxels.stored, margin), 2 * margin + 1)
    x, y, z = (corner - margin * voxels.voxel_mm for corner in voxels.origin_mm)
    return cropped(replace(voxels, stored=grown * np.uint8(patch.label), origin_mm=(x, y, z)))


def _deepest(voxels: Volume) -> tuple[float, float, float]:
    depth = ndimage.distance_transform_cdt(np.pad(voxels.stored, 1))[1:-1, 1:-1, 1:-1]
    deepest = np.argwhere(depth == depth.max())
    middle = deepest[np.linalg.norm(deepest - deepest.mean(axis=0), axis=1).argmin()]
    x, y, z = Grid.of(voxels).index_to_mm.apply(middle[::-1]).tolist()
    return x, y, z
