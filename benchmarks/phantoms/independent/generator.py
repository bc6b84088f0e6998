"""A pair of scans of one apple, before and after storage, with the truth about each."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from benchmarks.phantoms.conditions import Conditions, Holder, PhantomScan
from benchmarks.phantoms.independent.apple import Apple, grow_apple
from benchmarks.phantoms.independent.cavity import open_cavity
from benchmarks.phantoms.independent.geometry import cylindrical
from benchmarks.phantoms.independent.grid import make_grid
from benchmarks.phantoms.independent.holders import make_support
from benchmarks.phantoms.independent.lesion import grow_lesion
from benchmarks.phantoms.independent.placement import beside, settle
from benchmarks.phantoms.independent.pose import Ageing, random_ageing, random_pose
from benchmarks.phantoms.independent.render import render
from benchmarks.phantoms.independent.scanner import random_scanner
from benchmarks.phantoms.independent.tissue import Damage

UPRIGHT_TILT_DEG = (0.0, 4.0)
"""No hand sets a fruit down quite straight."""
OFF_CENTRE_MM = (1.0, 4.0)
SIDE_MARGIN_MM = 9.0
HEADROOM_MM = (5.0, 8.0)
BED_IN_VIEW_MM = (2.0, 6.0)
NEIGHBOUR_IN_VIEW_MM = 20.0
"""The scan stays centred on its subject, and is widened to take in at least this much of a neighbour."""


class Stream(IntEnum):
    """Each part draws its own random numbers, so that one condition does not disturb the others."""

    APPLE = 0
    NEIGHBOUR = 1
    AGEING = 2
    CAVITY = 3
    LESION = 4
    SCANNER = 5
    HOLDER = 6
    FIRST_TILT = 7
    FIRST_SCAN = 8
    SECOND_SCAN = 9


@dataclass(frozen=True, eq=False)
class Visit:
    """What belongs to one of the two scans alone."""

    stream: Stream
    holder: Holder
    tilt_deg: float
    damage: Damage
    ageing: Ageing | None = None
    gain: float = 1.0
    cut_off_mm: float = 0.0


def pair(seed: int, conditions: Conditions) -> tuple[PhantomScan, PhantomScan]:
    apple = grow_apple(_rng(seed, Stream.APPLE), conditions.alike, conditions.voxel_mm)
    neighbour = None
    if conditions.neighbour_gap_mm is not None:
        neighbour = grow_apple(_rng(seed, Stream.NEIGHBOUR), conditions.alike, conditions.voxel_mm)
    ageing = random_ageing(_rng(seed, Stream.AGEING))
    first_tilt_deg = _rng(seed, Stream.FIRST_TILT).uniform(*UPRIGHT_TILT_DEG)
    first = Visit(Stream.FIRST_SCAN, conditions.first_holder, first_tilt_deg, Damage())
    second = Visit(
        Stream.SECOND_SCAN,
        conditions.holder,
        conditions.tilt_deg,
        _damage(seed, apple, conditions, ageing.scale),
        ageing,
        conditions.gain,
        conditions.cut_off_mm,
    )
    return _scan(seed, apple, neighbour, first, conditions), _scan(seed, apple, neighbour, second, conditions)


def _rng(seed: int, stream: Stream) -> np.random.Generator:
    return np.random.default_rng([seed, int(stream)])


def _damage(seed: int, apple: Apple, conditions: Conditions, scale: float) -> Damage:
    cavity = lesion = None
    if conditions.cavity_mm > 0:
        radius_mm, from_axis_mm = conditions.cavity_mm / scale, conditions.cavity_from_axis_mm / scale
        cavity = open_cavity(_rng(seed, Stream.CAVITY), radius_mm, from_axis_mm)
    if conditions.lesion_ml > 0 or conditions.lesion_share > 0:
        lesion = grow_lesion(_rng(seed, Stream.LESION), apple, cavity, conditions, scale)
    return Damage(lesion, cavity)


def _scan(seed: int, apple: Apple, other: Apple | None, visit: Visit, conditions: Conditions) -> PhantomScan:
    rng, neighbour_rng, scanner_rng = _rng(seed, visit.stream).spawn(3)
    support = make_support(_rng(seed, Stream.HOLDER), visit.holder, apple.skin.half_width_mm)
    heading_rad = rng.uniform(0, 2 * np.pi)
    subject = settle(apple, random_pose(rng, visit.tilt_deg, visit.ageing), support, heading_rad)
    subject = subject.moved(cylindrical(rng.uniform(*OFF_CENTRE_MM), rng.uniform(0, 2 * np.pi), 0.0))
    half_width_mm = float(apple.skin.radius_mm.max()) + SIDE_MARGIN_MM

    neighbour = None
    if other is not None and conditions.neighbour_gap_mm is not None:
        pose = random_pose(neighbour_rng, neighbour_rng.uniform(*UPRIGHT_TILT_DEG), visit.ageing)
        seated = settle(other, pose, support, heading_rad)
        neighbour = beside(subject, seated, conditions.neighbour_gap_mm, heading_rad)
        half_width_mm += (
            conditions.neighbour_gap_mm + NEIGHBOUR_IN_VIEW_MM + OFF_CENTRE_MM[1] - SIDE_MARGIN_MM
        )

    # The whole fruit is rendered, and cut afterwards, so that the truths include what the scan misses.
    top_mm = float(subject.skin_points_mm()[2].max())
    bottom_mm, ceiling_mm = -rng.uniform(*BED_IN_VIEW_MM), top_mm + rng.uniform(*HEADROOM_MM)
    cut_mm = top_mm - visit.cut_off_mm if visit.cut_off_mm > 0 else ceiling_mm
    grid = make_grid(half_width_mm, bottom_mm, ceiling_mm, cut_mm, conditions.voxel_mm)
    truth = render(grid, subject, visit.damage, neighbour)
    scanner = random_scanner(_rng(seed, Stream.SCANNER))
    density = scanner.acquire(scanner_rng, truth.density, grid, conditions, visit.gain)
    return PhantomScan(
        density=density[grid.z_mm < cut_mm].astype(np.float32, copy=False),
        voxel_mm=conditions.voxel_mm,
        fruit_ml=truth.fruit_ml,
        lesion_ml=truth.lesion_ml,
        cavity_ml=truth.cavity_ml,
        axis=subject.pose.axis,
    )
