"""Line integrals by Joseph's method, in Triton: the same rays and samples as on the CPU."""

import numpy as np
import torch
import triton
import triton.language as tl

from core.ct.geometry import ConeGeometry
from core.ct.reconstruction.scanner_grid import bordered_rays
from core.ct.transform import Grid

COLUMNS, ROWS = 8, 64
"""A program's rays."""


def cast(voxels: torch.Tensor, grid: Grid, geometry: ConeGeometry) -> torch.Tensor:
    """Projects voxels `[z, y, x]` to line integrals `[view, row, column]`."""

    def on_device(values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(np.ascontiguousarray(values, np.float32), device=voxels.device)

    depth, height, width = grid.shape
    standing = voxels.new_zeros((height + 2, width + 2, depth + 3))
    standing[1:-1, 1:-1, 1:-2] = voxels.permute(1, 2, 0)
    sources, to_rays = bordered_rays(grid, geometry)
    shifts = geometry.row_shifts()
    spare = int(np.ceil(np.abs(shifts).max()))
    columns = geometry.columns + 2 * spare + 1
    upright = voxels.new_empty((geometry.views, columns, geometry.rows))
    cast_rays[triton.cdiv(columns, COLUMNS), triton.cdiv(geometry.rows, ROWS), geometry.views](
        upright,
        standing,
        on_device(sources),
        on_device(to_rays),
        -spare,
        columns,
        geometry.rows,
        *standing.shape,
        COLUMNS,
        ROWS,
    )
    wholes = torch.as_tensor(np.floor(shifts + spare).astype(np.int64), device=voxels.device)
    windows = upright.transpose(1, 2).unfold(2, geometry.columns + 1, 1)
    rolled = windows[:, torch.arange(geometry.rows, device=voxels.device), wholes]
    means = torch.lerp(rolled[..., :-1], rolled[..., 1:], on_device((shifts + spare) % 1)[:, None])
    return means.mul_(on_device(geometry.ray_lengths_mm()))


@triton.jit
def cast_rays(
    sums: tl.tensor,
    voxels: tl.tensor,
    sources: tl.tensor,
    to_rays: tl.tensor,
    first_column: int,
    columns: int,
    rows: int,
    height: int,
    width: int,
    length: int,
    column_count: tl.constexpr,
    row_count: tl.constexpr,
) -> None:
    """Fills `sums[view, column, row]` with the mean along the whole of each ray.

    `voxels` is `[y, x, z]` with one zero all round, and a second on top.
    """
    view = tl.program_id(2).to(tl.int64)
    index = tl.program_id(0) * column_count + tl.arange(0, column_count)[:, None]
    row = tl.program_id(1) * row_count + tl.arange(0, row_count)[None, :]
    source, to_ray, column = sources + 3 * view, to_rays + 9 * view, (index + first_column).to(tl.float32)
    from_x, from_y, from_z = tl.load(source), tl.load(source + 1), tl.load(source + 2) + 1
    ray_x = tl.load(to_ray) * column + tl.load(to_ray + 2)
    ray_y = tl.load(to_ray + 3) * column + tl.load(to_ray + 5)
    rise = tl.load(to_ray + 6) * column + tl.load(to_ray + 7) * row + tl.load(to_ray + 8)

    by_x = tl.abs(ray_x) > tl.abs(ray_y)
    per_plane, sideways = 1 / tl.where(by_x, ray_x, ray_y), tl.where(by_x, ray_y, ray_x)
    from_along, from_across = tl.where(by_x, from_x, from_y), tl.where(by_x, from_y, from_x)
    planes, lines = tl.where(by_x, width, height), tl.where(by_x, height, width)
    along_stride = tl.where(by_x, 1, width).to(tl.int64) * length
    across_stride = tl.where(by_x, width, 1).to(tl.int64) * length

    total = tl.zeros((column_count, row_count), tl.float32)
    for plane in range(1, tl.maximum(width, height) - 1):
        share = (plane - from_along) * per_plane
        crossing = from_across + share * sideways
        hits = (plane < planes - 1) & (share > 0) & (crossing >= 0) & (crossing < lines - 1)
        z = tl.minimum(tl.maximum(from_z + share * rise, 0.0), length - 2.0)
        line, level = crossing.to(tl.int32), z.to(tl.int32)
        left = voxels + plane * along_stride + line * across_stride + level
        right, on_right = left + across_stride, crossing - line
        low = (1 - on_right) * tl.load(left, hits, 0.0) + on_right * tl.load(right, hits, 0.0)
        high = (1 - on_right) * tl.load(left + 1, hits, 0.0) + on_right * tl.load(right + 1, hits, 0.0)
        total += low + (z - level) * (high - low)
    places = sums + (view * columns + index) * rows + row
    tl.store(places, total * tl.abs(per_plane), (index < columns) & (row < rows))
