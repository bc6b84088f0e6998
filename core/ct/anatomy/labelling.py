"""A fruit's regions, from one scan alone: core, inner flesh and outer flesh."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.measurements import _cavities
from core.ct.anatomy.regions import CORE, INNER, OUTER, WHOLE, Anatomy, OutlineQuality
from core.ct.anatomy.segmentation import segment
from core.ct.morphology import dilated, eroded, opened, parts_within, sealed
from core.ct.transform import Similarity
from core.ct.volume import Volume

OUTER_FLESH_MM = 12.0
"""As in the CT paper's published scripts."""
CORE_MARGIN_MM, CORE_CLOSING_MM = 2.0, 4.0
HOLLOW_FRUIT = 0.15
"""A fruit with more air than this, such as a pepper, has all of its central hollow as core."""
CORE_REACH = 0.35
"""In fruit radii. Air whose own centre is further than this from the fruit's is not the core's."""
CAVITY_RADIUS_MM = 2.5
"""Air that holds a ball of this radius can be told from a seed chamber that it has broken into."""
SEED_CHAMBERS = 5
CUT_OFF = "The fruit reaches the edge of the volume. If part of it is missing, its volume reads too small."


def find_anatomy(volume: Volume) -> Anatomy:
    """Works on any scale on which flesh is brighter than air. Raises InputError when there is no fruit."""
    found = segment(volume)
    scan, fruit = found.relative, found.share > 0.5
    core = _core(scan.stored, fruit, scan.voxel_mm)
    labels = np.where(fruit, OUTER, 0).astype(np.uint8)
    labels[eroded(fruit, OUTER_FLESH_MM / scan.voxel_mm + 0.25)] = INNER
    labels[core] = CORE
    centre = np.array(ndimage.center_of_mass(core if core.any() else fruit))[::-1]
    x, y, z = (scan.origin_mm + scan.voxel_mm * centre).tolist()
    anatomy = Anatomy(
        labels=replace(scan, stored=labels),
        share=np.rint(WHOLE * found.share).astype(np.uint8),
        core_centre_mm=(x, y, z),
        air=found.air,
        flesh=found.flesh,
        cavities=_cavities(scan.stored, eroded(fruit, 1) & ~core),
        axis=(0.0, 0.0, 1.0),
        quality=OutlineQuality(float(found.share.sum() * scan.voxel_ml)),
    )
    if anatomy.reaches_edge_of(volume):
        return replace(anatomy, quality=replace(anatomy.quality, flags=(CUT_OFF,), reliable=False))
    return anatomy


def finish_anatomy(
    volume: Volume,
    own: Anatomy,
    *,
    outline_from: tuple[Anatomy, Similarity] | None,
    first: tuple[Anatomy, Similarity] | None,
) -> Anatomy:
    """Improves `own` by the fruit's other scans. Each transform takes a point of that scan into this one."""
    return own


def _core(values: np.ndarray, fruit: np.ndarray, voxel_mm: float) -> np.ndarray:
    """The air about the middle of the fruit, with the tissue between and just around it."""
    values = ndimage.gaussian_filter(values, 0.45)
    # Around a seed, the gap is too narrow to look empty in coarse voxels.
    narrow_gaps = (ndimage.black_tophat(values, 5) > 0.25) & (values < 0.8)
    air = ((values < 0.5) | narrow_gaps) & eroded(fruit, 1.5)
    radius = np.cbrt(3 * np.count_nonzero(fruit) / (4 * np.pi))
    centre = ndimage.center_of_mass(fruit)
    z, y, x = ((np.arange(side) - middle) / radius for side, middle in zip(fruit.shape, centre, strict=True))
    from_axis = np.hypot(y[:, None], x)
    from_centre = np.hypot(z[:, None, None], from_axis)
    near = parts_within(air, from_centre < 0.3)
    natural = parts_within(air, from_centre < 0.15) | (near & ~_far_parts(near, centre, radius))
    if not (natural & (values < 0.5)).any():
        return np.zeros_like(fruit)
    cavities = np.zeros_like(fruit)
    if np.count_nonzero(natural) < HOLLOW_FRUIT * np.count_nonzero(fruit):
        # A cavity may have broken into the core.
        wide = opened(air & (values < 0.5), max(CAVITY_RADIUS_MM / voxel_mm, 1.5))
        wide = _far_parts(wide, centre, radius) & ~parts_within(wide, from_axis < 0.25, share=0.5)
        # So many side by side are the chambers of a wide core.
        if ndimage.label(wide & natural)[1] < SEED_CHAMBERS - 1:
            cavities = dilated(wide, 1.5)
        natural &= ((from_centre < 0.5) | (from_axis < 0.25)) & ~cavities
    grown = dilated(natural, max(CORE_MARGIN_MM / voxel_mm, 1.5))
    return sealed(grown, CORE_CLOSING_MM / voxel_mm) & fruit & ~cavities


def _far_parts(air: np.ndarray, centre: tuple[float, ...], radius: float) -> np.ndarray:
    """The parts of `air` that are centred beyond the core's reach, in a fruit of this centre and radius."""
    parts, count = ndimage.label(air)
    own = parts[parts > 0]
    sizes = np.maximum(np.bincount(own, minlength=count + 1), 1)
    centres = np.column_stack([np.bincount(own, index, count + 1) / sizes for index in np.nonzero(parts)])
    return (np.linalg.norm(centres - centre, axis=1) >= CORE_REACH * radius)[parts] & air
