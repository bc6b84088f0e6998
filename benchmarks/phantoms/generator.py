"""Puts a fruit in the scanner twice. The truth is counted from the points that were drawn."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.phantoms import disorders, holders, scanner
from benchmarks.phantoms.conditions import Conditions, Pair, PhantomScan
from benchmarks.phantoms.fruit import GRID_MM, Fruit, grow
from benchmarks.phantoms.sampling import draw

SHRUNK_TO = 0.99
"""In length, by the second scan."""
FIELD_MM = 100.0
OFF_MIDDLE_MM = 3.0
FIRST_TILT_DEG = 3.0
SAMPLE_MM = 0.7
"""The points that make up a voxel lie no further apart than this."""
NEIGHBOUR_SEEDS = 1_000_000


@dataclass(frozen=True, eq=False)
class _Placed:
    fruit: Fruit
    turn: np.ndarray
    scale: float
    middle_mm: np.ndarray

    @property
    def skin_mm(self) -> np.ndarray:
        return self.scale * self.fruit.skin_mm @ self.turn.T + self.middle_mm


def pair(seed: int, conditions: Conditions) -> Pair:
    """A fruit's first and second scan. With a neighbour, the truth is that of the fruit at lower x."""
    sound = replace(conditions, lesion_ml=0, lesion_share=0, cavity_mm=0, gain=1, cut_off_mm=0)
    first = replace(sound, tilt_deg=FIRST_TILT_DEG, holder=conditions.first_holder)
    return _scan(seed, first, visit=0, scale=1.0), _scan(seed, conditions, visit=1, scale=SHRUNK_TO)


def _scan(seed: int, conditions: Conditions, visit: int, scale: float) -> PhantomScan:
    voxel_mm = conditions.voxel_mm
    placed, width_mm = [_place(seed, conditions, visit, scale)], FIELD_MM
    if conditions.neighbour_gap_mm is not None:
        neighbour = _place(seed + NEIGHBOUR_SEEDS, conditions, visit, scale)
        placed = _side_by_side(placed[0], neighbour, conditions.neighbour_gap_mm)
        width_mm = 1.8 * FIELD_MM + conditions.neighbour_gap_mm
    sides = (round(side_mm / voxel_mm) for side_mm in (width_mm, FIELD_MM, FIELD_MM))
    x, y, z = ((np.arange(side) - (side - 1) / 2) * voxel_mm for side in sides)
    corner_mm = np.array([x[0], y[0], z[0]])

    truth = np.maximum.reduce([holders.under(conditions.holder, one.skin_mm, x, y, z) for one in placed])
    subject, *neighbours = placed
    for neighbour in neighbours:
        _draw(truth, corner_mm, neighbour, seed, Conditions(voxel_mm=voxel_mm))
    fruit_ml, lesion_ml, cavity_ml = _draw(truth, corner_mm, subject, seed, conditions)

    density = scanner.image(truth, conditions, conditions.gain, np.random.default_rng([seed, 4, visit]))
    if conditions.cut_off_mm:
        density = density[z < subject.skin_mm[:, 2].max() - conditions.cut_off_mm]
    return PhantomScan(density, voxel_mm, fruit_ml, lesion_ml, cavity_ml, tuple(subject.turn[:, 2].tolist()))


def _place(seed: int, conditions: Conditions, visit: int, scale: float) -> _Placed:
    rng = np.random.default_rng([seed, 3, visit])
    spin_deg, towards_deg = rng.uniform(0, 360, 2)
    turn = Rotation.from_euler("zyz", [spin_deg, conditions.tilt_deg, towards_deg], degrees=True).as_matrix()
    return _Placed(
        grow(seed, alike=conditions.alike), turn, scale, rng.uniform(-OFF_MIDDLE_MM, OFF_MIDDLE_MM, 3)
    )


def _side_by_side(left: _Placed, right: _Placed, gap_mm: float) -> list[_Placed]:
    """Parts them along x, until `gap_mm` lies between their skins."""
    cell_mm = 1.5
    cells = int(FIELD_MM / cell_mm) + 1
    reach_mm = np.full((2, cells, cells), -np.inf)
    for reach, one, towards in zip(reach_mm, (left, right), (1, -1), strict=True):
        row, column = ((one.skin_mm[:, 1:] + FIELD_MM / 2) / cell_mm).astype(int).T
        np.maximum.at(reach, (row, column), towards * one.skin_mm[:, 0])
    step_mm = np.array([(reach_mm.sum(axis=0).max() + gap_mm) / 2, 0, 0])
    return [
        replace(left, middle_mm=left.middle_mm - step_mm),
        replace(right, middle_mm=right.middle_mm + step_mm),
    ]


def _draw(
    truth: np.ndarray, corner_mm: np.ndarray, placed: _Placed, seed: int, conditions: Conditions
) -> list[float]:
    """Returns the mL of fruit, lesion and cavity."""
    fruit, voxel_mm = placed.fruit, conditions.voxel_mm
    cavity, lesion = (
        disorders.cavity(fruit, conditions),
        disorders.lesion(fruit, seed, conditions, placed.scale),
    )
    fields = np.stack([fruit.under_skin, fruit.in_air, cavity, lesion, fruit.density], axis=-1, dtype="f4")
    back = placed.turn.T / (placed.scale * GRID_MM)
    to_grid = np.column_stack([back * voxel_mm, back @ (corner_mm - placed.middle_mm) + len(fields) // 2])
    samples = max(2, int(np.ceil(voxel_mm / SAMPLE_MM)))
    counts = draw(truth, fields, np.ascontiguousarray(to_grid), float(conditions.contrast), samples)
    return [voxels * voxel_mm**3 / 1000 for voxels in counts]
