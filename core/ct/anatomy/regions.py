"""Where a fruit's regions lie, and their file. Light to import, unlike `core.ct.anatomy.labelling`."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from core.ct.volume import Volume

BACKGROUND, CORE, INNER, OUTER = range(4)
REGIONS = {"core": CORE, "inner": INNER, "outer": OUTER}
WHOLE = 255


@dataclass(frozen=True)
class OutlineQuality:
    """How far an outline can be trusted, in numbers that let scans be compared without their voxels."""

    fruit_ml: float
    flags: tuple[str, ...] = ()
    reliable: bool = True
    """False when the scan's numbers should not be used."""
    fruit_count: int = 1
    cut_off: bool = False
    uncertain_ml: float = 0.0
    """About how far `fruit_ml` may be off, because skin that cannot be seen was guessed."""

    @property
    def is_one_whole_fruit(self) -> bool:
        return self.fruit_count == 1 and not self.cut_off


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
    cavities: np.ndarray
    """The voxels of `labels` that are air in the flesh. The core's own air is not among them."""
    axis: tuple[float, float, float]
    """A unit vector from calyx to stem."""
    quality: OutlineQuality
    chambers_mm: np.ndarray
    """The voxels of the core's own air, as rows of (x, y, z). A later scan's new air is a cavity."""
    unseen_mm: np.ndarray
    """Points on the skin where it was guessed, as rows of (x, y, z)."""

    @property
    def shares(self) -> Volume:
        """`share` as an image, from 0 to 1."""
        return replace(self.labels, stored=self.share / np.float32(WHOLE))

    @property
    def centre_mm(self) -> np.ndarray:
        """The centre of all that is inside the skin."""
        return (
            np.argwhere(self.labels.stored).mean(axis=0)[::-1] * self.labels.voxel_mm + self.labels.origin_mm
        )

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


def box_within(scan: Volume, part: Volume) -> tuple[slice, ...]:
    """Finds the voxels of `scan` that `part` was cut from."""
    first = np.rint(np.subtract(part.origin_mm, scan.origin_mm) / scan.voxel_mm).astype(int)[::-1]
    return tuple(slice(start, start + side) for start, side in zip(first, part.shape, strict=True))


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
            cavities=anatomy.cavities,
            axis=anatomy.axis,
            quality=json.dumps(asdict(anatomy.quality)),
            chambers_mm=anatomy.chambers_mm,
            unseen_mm=anatomy.unseen_mm,
        )


def read_anatomy(path: Path) -> Anatomy:
    with np.load(path) as saved:
        labels = Volume(saved["labels"], float(saved["voxel_mm"]), "grey", tuple(saved["origin_mm"].tolist()))
        quality = json.loads(saved["quality"].item())
        air, flesh = saved["levels"].tolist()
        return Anatomy(
            labels=labels,
            share=saved["share"],
            core_centre_mm=tuple(saved["core_centre_mm"].tolist()),
            air=air,
            flesh=flesh,
            cavities=saved["cavities"],
            axis=tuple(saved["axis"].tolist()),
            quality=OutlineQuality(**quality | {"flags": tuple(quality["flags"])}),
            chambers_mm=saved["chambers_mm"],
            unseen_mm=saved["unseen_mm"],
        )
