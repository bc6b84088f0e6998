"""The true density in each voxel, before the scanner has had its way."""

from dataclasses import dataclass

import numpy as np

from benchmarks.phantoms.independent.geometry import MM3_PER_ML, coverage
from benchmarks.phantoms.independent.grid import Grid
from benchmarks.phantoms.independent.placement import Placed
from benchmarks.phantoms.independent.tissue import Damage, Layer, sample

FINEST_PITCH_MM = 0.7
"""A voxel on an edge is split into cells no larger than this."""
EDGE_REACH_VOXELS = 0.8
BATCH_VOXELS = 30_000
BED_DENSITY = 0.035
"""The scanner's bed is of rigid foam."""


@dataclass(frozen=True, eq=False)
class Rendering:
    density: np.ndarray
    fruit_ml: float
    lesion_ml: float
    cavity_ml: float


def render(grid: Grid, subject: Placed, damage: Damage, neighbour: Placed | None) -> Rendering:
    density, fruit = np.zeros((2, *grid.shape), np.float32)
    volumes_ml = _add_fruit(density, fruit, grid, subject, damage)
    holder = _holder_share(grid, subject)
    if neighbour:
        _add_fruit(density, fruit, grid, neighbour, Damage())
        holder = np.maximum(holder, _holder_share(grid, neighbour))
    room = np.maximum(1 - fruit, 0)
    holder = np.minimum(holder, room)
    # A stalk that points down would bend aside, so it must not add its density to a solid holder's.
    density = np.where(fruit > 0, density, density * (1 - holder * min(subject.support.density, 1.0)))
    density += subject.support.density * holder
    density += BED_DENSITY * coverage(-grid.z_mm, grid.voxel_mm)[:, None, None] * room
    fruit_ml, lesion_ml, cavity_ml = volumes_ml[[Layer.FRUIT, Layer.LESION, Layer.CAVITY]].tolist()
    return Rendering(density, fruit_ml, lesion_ml, cavity_ml)


def _add_fruit(
    density: np.ndarray, fruit: np.ndarray, grid: Grid, placed: Placed, damage: Damage
) -> np.ndarray:
    """Adds to the two volumes in place, and returns each layer's sum in mL."""
    centre_x, centre_y, centre_z = placed.pose.centre_mm.tolist()
    across_mm2 = (grid.y_mm[:, None] - centre_y) ** 2 + (grid.x_mm - centre_x) ** 2
    reach_mm = placed.apple.reach_mm + 1.0 + grid.voxel_mm
    voxels = np.flatnonzero(across_mm2 < reach_mm**2 - (grid.z_mm[:, None, None] - centre_z) ** 2)
    sums = np.zeros(len(Layer))
    for start in range(0, len(voxels), BATCH_VOXELS):
        indices = np.unravel_index(voxels[start : start + BATCH_VOXELS], grid.shape)
        layers = _voxel_layers(placed, damage, grid.centres_mm(*indices), grid.voxel_mm)
        density[indices] += layers[Layer.DENSITY]
        fruit[indices] += layers[Layer.FRUIT]
        sums += layers.sum(axis=1, dtype=np.float64)
    return sums * grid.voxel_mm**3 / MM3_PER_ML


def _voxel_layers(placed: Placed, damage: Damage, centres_mm: np.ndarray, voxel_mm: float) -> np.ndarray:
    layers, to_edge_mm = sample(placed.apple, damage, placed.pose.to_tissue(centres_mm), voxel_mm)
    splits = int(np.ceil(voxel_mm / FINEST_PITCH_MM))
    on_edge = np.flatnonzero(to_edge_mm < EDGE_REACH_VOXELS * voxel_mm)
    if splits > 1 and len(on_edge):
        pitch_mm = voxel_mm / splits
        offsets_mm = (
            np.indices((splits,) * 3, dtype=np.float32).reshape(3, 1, -1) - (splits - 1) / 2
        ) * pitch_mm
        cells_mm = (centres_mm[:, on_edge, None] + offsets_mm).reshape(3, -1)
        cells, _ = sample(placed.apple, damage, placed.pose.to_tissue(cells_mm), pitch_mm)
        layers[:, on_edge] = cells.reshape(len(Layer), len(on_edge), -1).mean(axis=2)
    return layers


def _holder_share(grid: Grid, placed: Placed) -> np.ndarray:
    at_x, at_y, _ = placed.support_at_mm.tolist()
    x, y = grid.x_mm - at_x, grid.y_mm[:, None] - at_y
    cos, sin = float(np.cos(placed.support_heading_rad)), float(np.sin(placed.support_heading_rad))
    return placed.support.filled(
        cos * x + sin * y, cos * y - sin * x, grid.z_mm[:, None, None], grid.voxel_mm
    )
