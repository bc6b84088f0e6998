"""The smooth shape that most of a fruit's skin follows, without its hollows and without what it touches."""

from functools import cache

import numpy as np

from core.ct.anatomy.rays import DIRECTIONS, RAYS

FINEST_ORDER = 6
"""Of spherical harmonics: enough for five lobes, and too few to follow a holder."""
STIFFNESS = 2e-5
"""The cost of bending against that of misfit. It decides the shape only where no skin is seen."""
ROUNDS = ((2, 0.15), (2, 0.12), (3, 0.1), (4, 0.08), (4, 0.07), (6, 0.06), (6, 0.05), (6, 0.05))
"""An order, and how far a ray may stand out and still count, in radii. Detail is added as the fit settles."""
INWARD_SLACK = 2.0
"""A ray may fall short by so many times that, since a holder only adds."""
ON_SKIN = 0.06
"""In radii. Three quarters of an apple's skin lie this near to an ellipsoid, and under half of a block's."""
ALL = np.ones(RAYS, bool)
SPARSE = slice(None, None, 7)
"""The rays that suffice for an ellipsoid."""


def rough_skin(exits_mm: np.ndarray, usable: np.ndarray = ALL) -> tuple[np.ndarray, float]:
    """Fits the ellipsoid-like shape that most rays end on. Returns it, and the share of rays that do.

    A holder may cover nearly half of the fruit, on any side, so a fit starts from each side in turn.
    """
    logs, terms = np.log(np.maximum(exits_mm[SPARSE], 1e-3)), _harmonics()[0][SPARSE]
    best, most = np.zeros(0), -1.0
    for side in np.vstack([np.eye(3), -np.eye(3)]):
        facing = DIRECTIONS[SPARSE] @ side > 0
        weights = facing * usable[SPARSE] * _weights(logs - np.median(logs[facing]), 0.25)
        for order, limit in ((1, 0.15), (1, 0.12), (2, 0.1), (2, 0.1), (2, 0.1)):
            coefficients = _fitted(terms, logs, weights, order)
            misfit = logs - terms[:, : len(coefficients)] @ coefficients
            weights = usable[SPARSE] * _weights(misfit, limit)
        share = float(np.mean(usable[SPARSE] & (np.abs(misfit) < ON_SKIN)))
        if share > most:
            best, most = coefficients, share
    return np.exp(_harmonics()[0][:, : len(best)] @ best), most


def smooth_skin(exits_mm: np.ndarray, usable: np.ndarray = ALL) -> np.ndarray:
    """Fits a map of the skin to the rays' exits, or to the usable ones."""
    logs, terms = np.log(np.maximum(exits_mm, 1e-3)), _harmonics()[0]
    fitted = np.log(rough_skin(exits_mm, usable)[0])
    for order, limit in ROUNDS:
        weights = _weights(logs - fitted, limit)
        coefficients = _fitted(terms, logs, weights * usable, order)
        fitted = terms[:, : len(coefficients)] @ coefficients
    return np.exp(fitted)


def _weights(misfit: np.ndarray, limit: float) -> np.ndarray:
    """Tukey's, with more room inwards. None is quite zero, so that a fit always exists."""
    scaled = misfit / np.where(misfit > 0, limit, INWARD_SLACK * limit)
    return np.maximum(1 - scaled**2, 1e-4) ** 2


def _fitted(terms: np.ndarray, logs: np.ndarray, weights: np.ndarray, order: int) -> np.ndarray:
    count = (order + 1) ** 2
    terms, orders = terms[:, :count], _harmonics()[1][:count]
    weighted = terms.T * (weights / len(logs))
    bending = STIFFNESS * (orders * (orders + 1)) ** 2 + 1e-12
    return np.linalg.solve(weighted @ terms + np.diag(bending), weighted @ logs)


@cache
def _harmonics() -> tuple[np.ndarray, np.ndarray]:
    """Spherical harmonics [ray, term] with a mean square of 1, and each term's order."""
    x, y, z = DIRECTIONS.T
    powers = [(a, n - a - c, c) for n in range(FINEST_ORDER + 1) for c in (0, 1) for a in range(n - c + 1)]
    monomials = np.column_stack([x**a * y**b * z**c for a, b, c in powers])
    return np.linalg.qr(monomials)[0] * np.sqrt(RAYS), np.sum(powers, axis=1)
