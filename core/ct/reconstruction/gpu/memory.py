"""How much of a scan and of a volume goes on the card at once."""

from dataclasses import dataclass

from core.ct.reconstruction.filtering import RampFilter
from core.errors import InputError

USABLE_SHARE = 0.8
"""Of the free memory. The rest is for tables, FFT plans and the allocator's gaps."""
MOST_VIEWS_A_BATCH = 32
"""Each batch costs one pass through the volume's memory, which by now is small beside its arithmetic."""
MOST_VIEW_BYTES = 4 << 31
"""The kernels count within one view in 32 bits."""


@dataclass(frozen=True)
class MemoryPlan:
    batches: tuple[slice, ...]
    """Runs of views."""
    slabs: tuple[slice, ...]
    """Runs of slices. Each takes every batch in turn."""


def plan_memory(free_bytes: int, *, views: int, view_bytes: int, slices: int, slice_bytes: int) -> MemoryPlan:
    """Shares out memory: at most a third to views, unless one alone takes more, and the rest to slices."""
    if view_bytes >= MOST_VIEW_BYTES:
        raise InputError("These views are too large for the GPU. Bin them, or set the engine to cpu.")
    usable = int(USABLE_SHARE * free_bytes)
    if view_bytes + slice_bytes > usable:
        raise InputError(
            f"The GPU has {free_bytes / 1e9:.2f} GB free, and this scan needs "
            f"{(view_bytes + slice_bytes) / USABLE_SHARE / 1e9:.2f} GB at the least. "
            "Close other programs that use it, or set the engine to cpu."
        )
    batch = max(min(min(usable // 3, usable - slice_bytes) // view_bytes, MOST_VIEWS_A_BATCH, views), 1)
    return MemoryPlan(_runs(views, batch), _runs(slices, (usable - batch * view_bytes) // slice_bytes))


def plan_fdk(free_bytes: int, ramp: RampFilter, shape: tuple[int, int, int]) -> MemoryPlan:
    """Shares out the memory for reconstructing a volume of this `shape`."""
    rows, columns = ramp.pixel_weights.shape
    # Three batches in flight and the weights; each stage of the FFT with its workspace; four floats a cell.
    floats_a_row = 6 * columns + 6 * ramp.length * ramp.fineness + 4 * (ramp.columns + 2)
    return plan_memory(
        free_bytes,
        views=len(ramp.matrices),
        view_bytes=4 * (rows + 2) * floats_a_row,
        slices=shape[0],
        slice_bytes=4 * shape[1] * shape[2],
    )


def _runs(count: int, longest: int) -> tuple[slice, ...]:
    return tuple(slice(first, min(first + longest, count)) for first in range(0, count, longest))
