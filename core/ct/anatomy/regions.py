"""Where a fruit's regions lie, and their file. Light to import, unlike `core.ct.anatomy.labelling`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.ct.volume import Volume

BACKGROUND, CORE, INNER, OUTER = range(4)
REGIONS = {"core": CORE, "inner": INNER, "outer": OUTER}
WHOLE = 255


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Positions are (x, y, z) in the scan's millimetres; `air` and `flesh` are levels in its units."""

    labels: Volume
    """uint8, cut to the fruit. Each voxel is a whole block of the scan's voxels, about 1 mm wide."""
    share: np.ndarray
    """How much of each of those voxels is fruit, from 0 to `WHOLE`. It places the skin within a voxel."""
    core_centre_mm: tuple[float, float, float]
    """The fruit's own centre, if it has no core."""
    air: float
    flesh: float

    @property
    def fruit_ml(self) -> float:
        """All inside the skin."""
        return float(self.share.sum() / WHOLE * self.labels.voxel_ml)

    @property
    def extent_mm(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest corner of the box around the fruit."""
        spans = [np.flatnonzero(self.labels.stored.any(axis=others)) for others in ((0, 1), (0, 2), (1, 2))]
        ends = np.array([[span[0] - 0.5, span[-1] + 0.5] for span in spans]).T
        low, high = np.array(self.labels.origin_mm) + self.labels.voxel_mm * ends
        return low, high

    def reaches_edge_of(self, volume: Volume) -> bool:
        """Whether the scan may have cut some of the fruit off."""
        low, high = self.extent_mm
        first = np.array(volume.origin_mm) - volume.voxel_mm / 2
        gaps_mm = np.concatenate([low - first, first + volume.voxel_mm * np.array(volume.shape[::-1]) - high])
        return bool(gaps_mm.min() < self.labels.voxel_mm - volume.voxel_mm / 2)

    def slice_labels(self, volume: Volume, z: int) -> np.ndarray:
        """Labels [y, x] for slice `z` of the scan, or of any volume in its coordinates."""
        steps = np.arange(volume.shape[2]), np.arange(volume.shape[1]), np.array([z])
        share, labels = self.share, self.labels.stored
        for axis in range(3):
            place_mm = volume.origin_mm[2 - axis] + volume.voxel_mm * steps[2 - axis]
            index = (place_mm - self.labels.origin_mm[2 - axis]) / self.labels.voxel_mm
            share = _interpolated(share, index, axis)
            labels = labels.take(np.rint(index).astype(int), axis, mode="clip")
        return np.where(labels[0] == BACKGROUND, np.uint8(OUTER), labels[0]) * (share[0] > WHOLE / 2)


def _interpolated(values: np.ndarray, index: np.ndarray, axis: int) -> np.ndarray:
    """Linear along one axis, with zeros beyond its ends."""
    low = np.floor(index).astype(int)
    total = np.float32(0)
    for corner in (low, low + 1):
        weight = (1 - np.abs(index - corner)) * ((corner >= 0) & (corner < values.shape[axis]))
        weight = np.expand_dims(weight.astype(np.float32), [other for other in range(3) if other != axis])
        total = total + weight * values.take(corner, axis, mode="clip")
    return np.asarray(total)


def write_anatomy(anatomy: Anatomy, path: Path) -> None:
    """A compressed NumPy archive (`.npz`) of some tens of kilobytes."""
    labels = anatomy.labels
    with path.open("wb") as file:
        np.savez_compressed(
            file,
            labels=labels.stored,
            share=anatomy.share,
            voxel_mm=labels.voxel_mm,
            origin_mm=labels.origin_mm,
            core_centre_mm=anatomy.core_centre_mm,
            levels=[anatomy.air, anatomy.flesh],
        )


def read_anatomy(path: Path) -> Anatomy:
    with np.load(path) as saved:
        labels = Volume(saved["labels"], float(saved["voxel_mm"]), "grey", tuple(saved["origin_mm"].tolist()))
        return Anatomy(
            labels, saved["share"], tuple(saved["core_centre_mm"].tolist()), *saved["levels"].tolist()
        )
