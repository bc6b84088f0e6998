"""Coarser copies of a volume."""

from dataclasses import replace

import numpy as np
from numba import njit

from core.ct.volume import Volume
from core.parallel import in_threads


def reduced(volume: Volume, factor: int) -> Volume:
    """Averages blocks `factor` voxels wide, as float32. Voxels that fill no whole block are dropped."""
    factor = min(factor, *volume.shape)
    if factor <= 1:
        return replace(volume, stored=volume.values(), scale=1.0, offset=0.0)
    means = np.zeros([side // factor for side in volume.shape], np.float32)
    stored = np.ascontiguousarray(volume.stored)
    in_threads(lambda z: _sum_blocks(stored[z * factor : (z + 1) * factor], means[z]), range(len(means)))
    means *= np.float32(volume.scale / factor**3)
    means += np.float32(volume.offset)
    x, y, z = (corner + volume.voxel_mm * (factor - 1) / 2 for corner in volume.origin_mm)
    return Volume(means, volume.voxel_mm * factor, volume.units, (x, y, z))


@njit(cache=True, nogil=True, fastmath=True)
def _sum_blocks(slab: np.ndarray, sums: np.ndarray) -> None:
    factor = slab.shape[0]
    line = np.empty(slab.shape[2], np.float32)
    for y in range(sums.shape[0]):
        line[:] = 0
        for dz in range(factor):
            for dy in range(factor):
                row = slab[dz, y * factor + dy]
                for x in range(len(line)):
                    line[x] += np.float32(row[x])
        for x in range(sums.shape[1]):
            for dx in range(factor):
                sums[y, x] += line[x * factor + dx]
