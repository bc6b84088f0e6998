"""A scan on its apple's common grid, resampled on demand."""

from dataclasses import dataclass

import numpy as np

from core.ct.resampling import resample, resample_slice
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from jobs.planning.plan import Plan
from jobs.stages import reconstruct
from jobs.stages.register import Fit, transform_in


@dataclass(frozen=True)
class Aligned:
    source: Volume
    transform: Similarity
    grid: Grid
    """That of the apple's reference scan."""

    def volume(self) -> Volume:
        return resample(self.source, self.transform, self.grid)

    def plane(self, axis: int, index: int, thinning: int = 1) -> Grid:
        """A grid that starts at one of the grid's own slices, with voxels `thinning` times as wide."""
        origin_mm = list(self.grid.origin_mm)
        origin_mm[2 - axis] += index * self.grid.voxel_mm
        depth, height, width = (-(-side // thinning) for side in self.grid.shape)
        x, y, z = origin_mm
        return Grid((depth, height, width), self.grid.voxel_mm * thinning, (x, y, z))

    def slice(self, axis: int, index: int, thinning: int = 1) -> np.ndarray:
        return resample_slice(self.source, self.transform, self.plane(axis, index, thinning), axis, 0)


def aligned(plan: Plan, fit: Fit) -> Aligned:
    source, reference = (reconstruct.current_volume(plan, scan) for scan in (fit.scan, fit.reference))
    assert source and reference
    return Aligned(source, transform_in(plan.folder(fit.result), fit.scan.scan_id), Grid.of(reference))
