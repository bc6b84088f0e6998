"""Filtered backprojection on the CPU, a batch of views at a time."""

import numpy as np

from core.ct.reconstruction.backprojection import Backprojection, blank_batch, put_views
from core.ct.reconstruction.filtering import RampFilter
from core.ct.reconstruction.preprocessing import ViewReader, in_chunks
from core.ct.reconstruction.scanner_grid import to_millimetres
from core.ct.transform import Grid
from core.parallel import in_threads
from core.progress import Progress

BATCH_PIXELS = 1 << 22
FEWEST_VIEWS_A_BATCH = 32
"""Each batch costs one pass through the volume's memory."""


def cpu_fdk(
    read: ViewReader, rows: slice, ramp: RampFilter, grid: Grid, wanted: np.ndarray, progress: Progress
) -> np.ndarray:
    """Reconstructs `[z, y, x]` at the `wanted[y, x]` of the grid. `ramp` is made for those `rows`."""
    matrices = ramp.matrices @ to_millimetres(grid)
    total = Backprojection(grid.shape[0], wanted)
    count, pixels = len(matrices), ramp.pixel_weights.size
    size = min(max(BATCH_PIXELS // pixels, FEWEST_VIEWS_A_BATCH), count)
    batch = blank_batch(size, rows.stop - rows.start, ramp.columns)

    def prepare(views: np.ndarray) -> None:
        put_views(batch, views[0] % size, ramp(read(views, rows), views))

    for first in range(0, count, size):
        progress(first / count, f"Backprojecting view {first + 1} of {count}")
        views = np.arange(first, min(first + size, count))
        in_threads(prepare, in_chunks(views, pixels))
        total.add(batch, matrices[views])
    return total.finished()
