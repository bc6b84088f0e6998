"""A scan's tissue as one map of labels, which people can look at and edit. Light to import."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume

OUTSIDE, OUTER_FLESH, INNER_FLESH, CORE_TISSUE, DARKENED, BRIGHTENED, CAVITY = range(7)
LABEL_NAMES = ("outside", "outer flesh", "inner flesh", "core", "darkened", "brightened", "cavity")
FINDINGS = (DARKENED, BRIGHTENED, CAVITY)
"""The labels that lie over a region of the fruit."""


def label_ml(labels: Volume) -> np.ndarray:
    """Returns the volume of each label."""
    counts = sum(np.bincount(plane.ravel(), minlength=len(LABEL_NAMES)) for plane in labels.stored)
    return np.asarray(counts) * labels.voxel_ml


def labels_on(labels: Volume, grid: Grid, transform: Similarity | None = None) -> Volume:
    """Takes the nearest label at each voxel of `grid`, or where `transform` takes that voxel."""
    from scipy import ndimage

    to_index = Grid.of(labels).index_to_mm.inverse() @ (transform or Similarity.identity()) @ grid.index_to_mm
    matrix, shift = to_index.matrix[::-1, ::-1], to_index.shift_mm[::-1]
    if np.allclose(matrix, np.diag(np.diag(matrix)), rtol=0, atol=1e-9):
        found = labels.stored
        for axis in np.argsort(np.divide(grid.shape, labels.shape)):  # What shrinks the array comes first.
            index = np.floor(matrix[axis, axis] * np.arange(grid.shape[axis]) + shift[axis] + 0.5).astype(int)
            found = found.take(index, axis, mode="clip")
            np.moveaxis(found, axis, 0)[(index < 0) | (index >= labels.shape[axis])] = OUTSIDE
    else:
        found = ndimage.affine_transform(
            labels.stored, matrix, shift, grid.shape, order=0, mode="grid-constant"
        )
    return Volume(found, grid.voxel_mm, "grey", grid.origin_mm)


def label_slice(
    labels: Volume, grid: Grid, axis: int, index: int, transform: Similarity | None = None
) -> np.ndarray:
    """Takes one plane of what `labels_on` gives. Axes 0, 1 and 2 are z, y and x."""
    depth, height, width = (1 if number == axis else side for number, side in enumerate(grid.shape))
    x, y, z = grid.index_to_mm.apply(np.eye(3)[2 - axis] * index).tolist()
    return labels_on(
        labels, Grid((depth, height, width), grid.voxel_mm, (x, y, z)), transform
    ).stored.squeeze(axis)


def cropped(labels: Volume) -> Volume:
    """Cuts the map to what is labelled, which must be something."""
    planes = np.asarray(labels.stored.any(axis=0))
    spans = map(np.flatnonzero, (labels.stored.any(axis=(1, 2)), planes.any(axis=1), planes.any(axis=0)))
    box = tuple(slice(span[0], span[-1] + 1) for span in spans)
    x, y, z = Grid.of(labels).index_to_mm.apply([part.start for part in box[::-1]]).tolist()
    return replace(labels, stored=np.ascontiguousarray(labels.stored[box]), origin_mm=(x, y, z))


def label_bytes(labels: Volume) -> bytes:
    """Packs a map as a compressed NumPy archive."""
    file = io.BytesIO()
    np.savez_compressed(file, labels=labels.stored, voxel_mm=labels.voxel_mm, origin_mm=labels.origin_mm)
    return file.getvalue()


def read_labels(path: Path) -> Volume:
    with np.load(path) as saved:
        return Volume(saved["labels"], float(saved["voxel_mm"]), "grey", tuple(saved["origin_mm"].tolist()))
