"""How much each ray counts, so that every line through the object counts once."""

from dataclasses import dataclass, replace

import numpy as np

from core.ct.geometry import ConeGeometry

LEAST_GAP_RAD = np.radians(3)
"""A smaller gap in the turn does less harm when bridged than Parker's weights do by their noise."""
LOPSIDED_PIXELS = 8


@dataclass(frozen=True, eq=False)
class Arc:
    """The part of the circle that a scan covers. Each view stands for the angles that are nearest to it."""

    is_full: bool
    positions_rad: np.ndarray
    """Of each view, anticlockwise from the arc's start."""
    widths_rad: np.ndarray

    @property
    def length_rad(self) -> float:
        return float(self.widths_rad.sum())


def arc_of(geometry: ConeGeometry) -> Arc:
    """Finds the part of a turn that the views cover."""
    angles = np.radians(np.mod(geometry.angles_deg, 360))
    order = np.argsort(angles)
    gaps = np.diff(angles[order], append=angles[order[0]] + 2 * np.pi)
    start = np.argmax(gaps) + 1
    order, gaps = np.roll(order, -start), np.roll(gaps, -start)
    step = gaps[:-1].max(initial=0)
    is_full = bool(gaps[-1] <= max(2.5 * step, LEAST_GAP_RAD)) or len(gaps) == 1
    if not is_full:
        gaps[-1] = step
    widths = np.empty_like(angles)
    widths[order] = (gaps + np.roll(gaps, 1)) / 2
    return Arc(is_full, np.mod(angles - angles[order[0]], 2 * np.pi) + gaps[-1] / 2, widths)


def short_side(geometry: ConeGeometry) -> int | None:
    """Finds the edge column (0 or -1) that is much the nearer to the axis, if a full turn makes up for it."""
    fan = geometry.fan_angles_rad()
    excess_pixels = (fan[0] + fan[-1]) * geometry.source_to_detector_mm / geometry.pixel_mm
    if abs(excess_pixels) < LOPSIDED_PIXELS or not arc_of(geometry).is_full:
        return None
    return 0 if excess_pixels > 0 else -1


def ray_weights(geometry: ConeGeometry, *, spare: int, truncated: bool) -> np.ndarray:
    """Weights `[view, column]`, in radians: a view's share of the turn times a ray's share of its line.

    There are `spare` more columns on each side, over which a rolled detector's edge wanders.
    """
    arc, fan = arc_of(geometry), replace(geometry, columns=geometry.columns + 2 * spare).fan_angles_rad()
    if not arc.is_full:
        shares = _parker(arc, fan)
    elif truncated and (side := short_side(geometry)) is not None:
        shares = _displaced_detector(fan if side == 0 else -fan[::-1], 2 * spare)[:: 1 if side == 0 else -1]
    else:
        shares = np.full(len(fan), 0.5)
    return arc.widths_rad[:, None] * shares


def _rise(fraction: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * np.clip(fraction, 0, 1)) ** 2


def _parker(arc: Arc, fan: np.ndarray) -> np.ndarray:
    """Parker's weights, stretched over whatever the arc has beyond half a turn.

    The ray at fan angle g is measured again, at -g, after a further turn of pi - 2 g.
    """
    spare, positions = arc.length_rad - np.pi, arc.positions_rad[:, None]
    opening = _rise(positions / (spare + 2 * fan).clip(1e-9))
    return opening * _rise((arc.length_rad - positions) / (spare - 2 * fan).clip(1e-9))


def _displaced_detector(fan: np.ndarray, edge: int) -> np.ndarray:
    """Fades out the short side towards its column `edge`, and lets the opposite rays count the more."""
    short = max(-fan[edge], fan[1] - fan[0])
    width = min(short, 4 * (fan.max() - short))  # A detector that is nearly centred keeps its even weights.
    return (_rise((short + fan) / width) + 1 - _rise((short - fan) / width)) / 2
