"""Where parts of a fruit show in one of its slices or radiographs."""

import numpy as np

from core.ct.anatomy.regions import CORE, INNER, OUTER
from core.ct.geometry import ConeGeometry
from core.ct.reconstruction.projector import project
from core.ct.resampling import resample
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.explain.scans import LaterScan
from core.learning.inputs.prepared import Origin
from core.learning.inputs.radiographs import render_view
from core.learning.inputs.slices import slice_grid

LEAST_PATH_MM = 2.0
"""A ray that crosses less of a part only grazes it."""


def view_geometry(origin: Origin, index: int) -> ConeGeometry:
    """Returns the geometry of the one view that image `index` was cut from."""
    assert origin.geometry
    return origin.geometry.of_views([origin.views[index].view])


def footprint(later: LaterScan, index: int, mask: np.ndarray) -> np.ndarray:
    """Marks the pixels of image `index` that show a mask, which is on the voxels of the anatomy's labels."""
    origin, labels = later.prepared.origin, later.anatomy.labels
    part = Volume(mask.astype(np.float32), labels.voxel_mm, "density", labels.origin_mm)
    if origin.slices:
        return resample(part, origin.slices[index].to_scan, slice_grid(origin.framing)).stored[0] > 0.5
    if origin.stance:
        side = int(np.linalg.norm(part.shape))  # holds the box in any pose
        grid = Grid((side, side, side), part.voxel_mm, (-(side - 1) / 2 * part.voxel_mm,) * 3)
        part = resample(part, origin.stance.to_scan, grid)
    paths_mm = project(part, view_geometry(origin, index))[0]
    return render_view(paths_mm, origin.views[index], origin.framing) > LEAST_PATH_MM


def region_image(later: LaterScan, index: int) -> np.ndarray:
    """Labels each pixel. One of a radiograph belongs to the deepest region that its ray crosses."""
    regions, within = np.zeros(later.prepared.origin.framing.shape, np.uint8), [OUTER, INNER, CORE]
    for depth, region in enumerate(within):
        regions[footprint(later, index, np.isin(later.anatomy.labels.stored, within[depth:]))] = region
    return regions
