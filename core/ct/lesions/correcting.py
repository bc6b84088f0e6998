"""Between a scan's anatomy and its map of labels, in both directions."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.regions import BACKGROUND, CORE, INNER, OUTER, WHOLE, Anatomy
from core.ct.label_map import (
    BRIGHTENED,
    CAVITY,
    CORE_TISSUE,
    DARKENED,
    INNER_FLESH,
    LABEL_NAMES,
    OUTER_FLESH,
    OUTSIDE,
    cropped,
    labels_on,
)
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.errors import InputError

LABEL_OF_REGION = {BACKGROUND: OUTSIDE, CORE: CORE_TISSUE, INNER: INNER_FLESH, OUTER: OUTER_FLESH}


def region_labels(anatomy: Anatomy) -> Volume:
    """Returns the map of a fruit in which nothing was found."""
    table = np.array([LABEL_OF_REGION[region] for region in sorted(LABEL_OF_REGION)], np.uint8)
    return replace(anatomy.labels, stored=table[anatomy.labels.stored], units="grey", scale=1.0, offset=0.0)


def found_labels(anatomy: Anatomy, direction: Volume | None) -> Volume:
    """Lays the cavities over the regions, and the changes if there are any: -1 darkened, 1 brightened."""
    labels = region_labels(anatomy)
    if direction is not None:
        labels.stored[direction.stored < 0] = DARKENED
        labels.stored[direction.stored > 0] = BRIGHTENED
    labels.stored[anatomy.cavities] = CAVITY
    return labels


def without_patches(labels: Volume, rejected: Iterable[Volume], anatomy: Anatomy) -> Volume:
    """Gives back to its region each voxel that has the label under which it was rejected."""
    grid, kept = Grid.of(labels), labels.stored.copy()
    regions = np.maximum(labels_on(region_labels(anatomy), grid).stored, OUTER_FLESH)
    for patch in rejected:
        wrong = (labels_on(patch, grid).stored == kept) & (kept != OUTSIDE)
        kept[wrong] = regions[wrong]
    return replace(labels, stored=kept)


def anatomy_of(labels: Volume, scan: Grid, found: Anatomy) -> Anatomy:
    """Makes the anatomy that a person's map describes.

    Where the map is as it was `found`, so is the anatomy.
    """
    grid = _blocks_around(labels, scan, found.labels.voxel_mm)
    shares = _shares_of_labels(labels, grid, round(grid.voxel_mm / scan.voxel_mm))
    share = 1 - shares[OUTSIDE]
    earlier = labels_on(found.labels, grid).stored
    edited = ndimage.binary_dilation(np.abs(share - (earlier > 0)) > 1e-3, np.ones((3, 3, 3), bool))
    earlier_share = labels_on(replace(found.labels, stored=found.share), grid).stored
    # A finding hides the region under it, which is then taken from before.
    regions = np.where(earlier == BACKGROUND, np.uint8(OUTER), earlier)
    commonest = shares[1:].argmax(axis=0) + 1
    for region in (CORE, INNER, OUTER):
        regions[commonest == LABEL_OF_REGION[region]] = region
    regions[share <= 0.5] = BACKGROUND
    if not regions.any():
        raise InputError("The mask holds no fruit that is a millimetre thick. Label the fruit with 1 to 6.")
    middle = np.argwhere(regions == CORE if (regions == CORE).any() else regions).mean(axis=0)
    x, y, z = grid.index_to_mm.apply(middle[::-1]).tolist()
    same_core = np.array_equal(regions == CORE, earlier == CORE)
    return replace(
        found,
        labels=replace(found.labels, stored=regions, origin_mm=grid.origin_mm),
        share=np.where(edited, np.rint(WHOLE * share), earlier_share).astype(np.uint8),
        cavities=(commonest == CAVITY) & (regions != BACKGROUND),
        core_centre_mm=found.core_centre_mm if same_core else (x, y, z),
    )


def _blocks_around(labels: Volume, scan: Grid, block_mm: float) -> Grid:
    """The whole blocks of the scan's voxels that hold the labelled fruit, and two more on each side."""
    factor, fruit = round(block_mm / scan.voxel_mm), Grid.of(cropped(labels))
    edge_mm = np.array(scan.origin_mm) - scan.voxel_mm / 2
    low_mm = np.array(fruit.origin_mm) - fruit.voxel_mm / 2 - edge_mm
    high_mm = low_mm + fruit.voxel_mm * np.array(fruit.shape[::-1])
    first = np.maximum(np.floor(low_mm / block_mm) - 2, 0)
    stop = np.minimum(np.ceil(high_mm / block_mm) + 2, np.array(scan.shape[::-1]) // factor)
    (x, y, z), (width, height, depth) = (
        (edge_mm + block_mm * (first + 0.5)).tolist(),
        (stop - first).astype(int).tolist(),
    )
    return Grid((depth, height, width), block_mm, (x, y, z))


def _shares_of_labels(labels: Volume, blocks: Grid, factor: int) -> np.ndarray:
    """`[label, z, y, x]`.

    A layer of blocks is taken at a time, since a fine map has hundreds of megabytes.
    """
    depth, height, width = blocks.shape
    fine_mm, count = blocks.voxel_mm / factor, len(LABEL_NAMES)
    x, y, z = (corner - fine_mm * (factor - 1) / 2 for corner in blocks.origin_mm)
    fine = labels_on(
        labels, Grid((depth * factor, height * factor, width * factor), fine_mm, (x, y, z))
    ).stored
    block = np.arange(height * width).reshape(height, width).repeat(factor, 0).repeat(factor, 1) * count
    counts = [
        np.bincount((block + layer).ravel(), minlength=height * width * count)
        for layer in fine.reshape(depth, factor, *block.shape)
    ]
    return np.moveaxis(np.reshape(counts, (depth, height, width, count)), -1, 0) / factor**3
