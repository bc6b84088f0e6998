"""Smears filtered views through a grid, in Triton.

Each square between four pixels is first stored as a cell: the four coefficients of its bilinear surface.
A voxel then needs one 16-byte load a view, all in float32. A thread keeps a run of voxels that lie one above
another, for which the detector's column and the weight are the same.
"""

import numpy as np
import torch
import triton
import triton.language as tl

from core.ct.reconstruction.scanner_grid import to_millimetres
from core.ct.transform import Grid

TILE, RUN = 16, 16
"""A program's voxels: TILE x TILE threads, with RUN slices each."""
WARPS = TILE * TILE // 32
CELLS_A_PROGRAM = 1024

_ROUNDER = tl.constexpr(1.5 * 2**23)
"""Added to a float32, it leaves the nearest whole number in the low bits, faster than a conversion."""
_ROUNDER_BITS = tl.constexpr(int(np.float32(_ROUNDER.value).view(np.int32)))


def backproject(
    total: torch.Tensor, grid: Grid, wanted: torch.Tensor, filtered: torch.Tensor, matrices: np.ndarray
) -> None:
    """Adds filtered views to the sum `[z, y, x]`, at the `wanted[y, x]`."""
    views, rows, columns = filtered.shape
    depth, height, width = grid.shape
    # This copy waits for the card, so the host never runs more than a batch ahead.
    in_voxels = torch.as_tensor(matrices @ to_millimetres(grid), dtype=torch.float32, device=total.device)
    cells = filtered.new_empty((views, rows + 2, columns + 2, 4))
    fill_cells[triton.cdiv((rows + 2) * (columns + 2), CELLS_A_PROGRAM), views](
        cells, filtered, *filtered.stride(), rows, columns, CELLS_A_PROGRAM
    )
    # Programs that run together lie at one height, so the rows that they read stay in the cache.
    add_views[triton.cdiv(width, TILE), triton.cdiv(height, TILE), triton.cdiv(depth, RUN)](
        total, wanted, cells, in_voxels, views, rows, columns, *grid.shape, TILE, RUN, num_warps=WARPS
    )


@triton.jit
def fill_cells(
    cells: tl.tensor,
    filtered: tl.tensor,
    view_stride: int,
    row_stride: int,
    column_stride: int,
    rows: int,
    columns: int,
    count: tl.constexpr,
) -> None:
    """Cell (r, c) lies between rows r - 1 and r, and columns c - 1 and c. Around a view is zero."""
    view, cells_a_view = tl.program_id(1).to(tl.int64), (rows + 2) * (columns + 2)
    cell = tl.program_id(0) * count + tl.arange(0, count)
    row, column = cell // (columns + 2), cell % (columns + 2)
    pixel = filtered + view * view_stride + row.to(tl.int64) * row_stride + column * column_stride
    low, high = (row >= 1) & (row <= rows), row < rows
    left, right = (column >= 1) & (column <= columns), column < columns
    a = tl.load(pixel - row_stride - column_stride, low & left, 0.0)
    b = tl.load(pixel - row_stride, low & right, 0.0)
    c = tl.load(pixel - column_stride, high & left, 0.0)
    d = tl.load(pixel, high & right, 0.0)
    mean, across, up, twist = (a + b + c + d) / 4, (b - a + d - c) / 2, (c - a + d - b) / 2, a - b - c + d
    packed = tl.reshape(tl.join(tl.join(mean, across), tl.join(up, twist)), (count, 4))
    places = (view * cells_a_view + cell)[:, None] * 4 + tl.arange(0, 4)[None, :]
    tl.store(cells + places, packed, (cell < cells_a_view)[:, None])


@triton.jit
def _cell_at(position: tl.tensor, pixels: int) -> tuple[tl.tensor, tl.tensor]:
    """The cell that holds a position, which is a pixel's number plus a half, and how far off its centre."""
    held = tl.minimum(tl.maximum(position, -0.5), pixels + 0.5)
    rounded = held + _ROUNDER
    return rounded.to(tl.int32, bitcast=True) - _ROUNDER_BITS, held - (rounded - _ROUNDER)


@triton.jit
def _level_part(line: tl.tensor, x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return tl.load(line) * x + tl.load(line + 1) * y + tl.load(line + 3)


@triton.jit
def add_views(
    total: tl.tensor,
    wanted: tl.tensor,
    cells: tl.tensor,
    matrices: tl.tensor,
    views: int,
    rows: int,
    columns: int,
    depth: int,
    height: int,
    width: int,
    tile: tl.constexpr,
    run: tl.constexpr,
) -> None:
    """`matrices` take a voxel's (x, y, z, 1) to (column, row, 1) times w; its weight is 1 / w²."""
    thread = tl.arange(0, tile * tile)[None, :]
    i, j = tl.program_id(0) * tile + thread % tile, tl.program_id(1) * tile + thread // tile
    bottom, above = tl.program_id(2) * run, tl.arange(0, run)[:, None]
    inside = (i < width) & (j < height)
    if tl.max(tl.load(wanted + j * width + i, inside, 0)) > 0:
        x, y, z = i.to(tl.float32), j.to(tl.float32), bottom.to(tl.float32)
        sums = tl.zeros((run, tile * tile), tl.float32)
        for _ in range(views):
            scale = 1 / tl.maximum(_level_part(matrices + 8, x, y), 1e-3)
            column, sideways = _cell_at(_level_part(matrices, x, y) * scale + 0.5, columns)
            step = tl.load(matrices + 6) * scale
            start = _level_part(matrices + 4, x, y) * scale + step * z + 0.5
            row, upwards = _cell_at(start + step * above.to(tl.float32), rows)
            # Unsigned, which takes fewer instructions to widen into an address.
            first = (row * ((columns + 2) * 4) + column * 4).to(tl.uint32)
            cell = tl.load(cells + first[:, :, None] + tl.arange(0, 4)[None, None, :])
            level, rising = tl.split(tl.reshape(cell, (run, tile * tile, 2, 2)))
            mean, across = tl.split(level)
            up, twist = tl.split(rising)
            sums += scale * scale * (mean + sideways * across + upwards * (up + sideways * twist))
            matrices += 12
            cells += (rows + 2) * (columns + 2) * 4
        k = bottom + above
        voxels, present = total + (k.to(tl.int64) * height + j) * width + i, inside & (k < depth)
        tl.store(voxels, tl.load(voxels, present) + sums, present)
