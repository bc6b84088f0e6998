"""The ball that fits most of a fruit's skin, which a holder in the outline or a cut-off top does not move."""

from typing import NamedTuple

import numpy as np

from core.ct.registration.harmonics import DIRECTIONS, SOLID_ANGLE_SHARES

STEPS = 8
LEAST_SPREAD_RADII = 0.04
"""Even a round apple departs so far from a ball."""
REACH_SPREADS = 4.0


class Ball(NamedTuple):
    centre_mm: np.ndarray
    radius_mm: float
    reach_mm: float
    """What lies further from the centre is no part of the fruit. It is far out unless the fruit is round."""


def ball_through(centre_mm: np.ndarray, skin_mm: np.ndarray) -> Ball | None:
    """Fits the skin's distances from `centre_mm` along `DIRECTIONS`. None if too few of them are known."""
    seen = np.isfinite(skin_mm)
    if SOLID_ANGLE_SHARES[seen].sum() < 0.2:
        return None
    points_mm, shares = centre_mm + skin_mm[seen, None] * DIRECTIONS[seen], SOLID_ANGLE_SHARES[seen]
    radius_mm = _median(skin_mm[seen], shares)
    for _ in range(STEPS):
        distances_mm = np.linalg.norm(points_mm - centre_mm, axis=1)
        gaps_mm = distances_mm - radius_mm
        spread_mm = max(_median(np.abs(gaps_mm), shares), LEAST_SPREAD_RADII * radius_mm)
        roots = np.sqrt(shares) / (1 + (gaps_mm / (2 * spread_mm)) ** 2)
        slopes = np.column_stack([(points_mm - centre_mm) / distances_mm[:, None], np.ones(len(shares))])
        step_mm = np.linalg.lstsq(slopes * roots[:, None], gaps_mm * roots)[0]
        centre_mm, radius_mm = centre_mm + step_mm[:3], radius_mm + float(step_mm[3])
    return Ball(centre_mm, radius_mm, radius_mm + REACH_SPREADS * spread_mm)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])
