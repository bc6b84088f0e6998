"""How well measures sort fruit that they were not fitted to into healthy and disordered."""

import numpy as np
from scipy.special import expit, logit, stdtrit

from core.statistics.intervals import TAIL, Interval

FOLDS, REPEATS, SEED = 5, 20, 0
FEWEST_OF_EACH = FOLDS
"""Every fold needs a healthy and a disordered fruit."""
SHRINKAGE = 0.5
"""Of the measures' correlations towards none. It is fixed, so that nothing is tuned on held-out fruit."""
REFITTING = 4 / 3
"""Hanley and McNeil's variance is that of a fixed rule. One that is fitted to noise varies this much more."""


def cross_validated_auc(measures: np.ndarray, disordered: np.ndarray) -> Interval:
    """Estimates the area under the ROC curve of a linear discriminant. `measures` has a row for each fruit.

    The scales, weights and signs of the measures, and the means that stand in for missing ones, all come
    from the training fruit alone. Each fold is scored by itself, since pooling folds biases the area down.
    The interval is Nadeau and Bengio's for repeated folds, and never narrower than Hanley and McNeil's,
    widened for the fitting.
    """
    rng, areas = np.random.default_rng(SEED), []
    for _ in range(REPEATS):
        folds = np.empty(len(disordered), int)
        folds[np.lexsort([rng.random(len(folds)), disordered])] = np.arange(len(folds)) % FOLDS
        for fold in range(FOLDS):
            held_out = folds == fold
            found = risks(measures[~held_out], disordered[~held_out], measures[held_out])
            areas.append(auc(found, disordered[held_out]))
    area = float(np.mean(areas))
    # Half a fruit's doubt, so that a perfect area has an interval too.
    inside = float(np.clip(area, 0.5 / len(disordered), 1 - 0.5 / len(disordered)))
    fewer, more = np.sort(np.bincount(disordered))
    shared = (fewer + more - 2) / 2 * ((1 - inside) / (2 - inside) + inside / (1 + inside))
    variance = max(
        float(np.var(areas, ddof=1)) * (1 / len(areas) + 1 / (FOLDS - 1)),
        REFITTING * inside * (1 - inside) * (1 + shared) / (fewer * more),
    )
    reach = stdtrit(len(areas) - 1, 1 - TAIL) * np.sqrt(variance) / (inside * (1 - inside))
    low, high = expit(logit(inside) + np.array([-reach, reach]))
    return Interval(area, min(float(low), area), max(float(high), area))


def auc(ranks: np.ndarray, disordered: np.ndarray) -> float:
    """The chance that a disordered fruit has a higher risk than a healthy one. A tie counts half."""
    healthy = np.sort(ranks[~disordered])
    below = sum(np.searchsorted(healthy, ranks[disordered], side).mean() for side in ("left", "right"))
    return float(below / (2 * len(healthy)))


def risks(training: np.ndarray, disordered: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Ranks `new` fruit by the discriminant of the `training` ones."""
    middle = np.nansum(training, axis=0) / np.isfinite(training).sum(axis=0).clip(1)
    training, new = (np.where(np.isnan(each), 0, each - middle) for each in (training, new))
    spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), np.inf)
    training, new = training / spread, new / spread
    correlations = (1 - SHRINKAGE) * training.T @ training / len(training) + SHRINKAGE * np.eye(len(spread))
    contrast = training[disordered].mean(axis=0) - training[~disordered].mean(axis=0)
    return new @ np.linalg.solve(correlations, contrast)
