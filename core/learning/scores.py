"""From a network's continuous output to a browning score, and to a decision on a sorting line."""

import numpy as np
from numpy.typing import ArrayLike

from core.trial import HEALTHY, WORST

BROWN_OUTPUT = HEALTHY + 0.5
"""The output from which rounding calls a fruit brown."""
THRESHOLDS = np.linspace(HEALTHY, WORST, 61).round(2)


def as_score(outputs: ArrayLike) -> np.ndarray:
    """Rounds outputs to scores, with halves going up, and clips them to the scale."""
    return np.floor(np.add(outputs, 0.5)).clip(HEALTHY, WORST).astype(int)


def sorting_mistakes(scores: ArrayLike, outputs: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Counts, for each of `THRESHOLDS`, the brown fruit that lie under it and the sound ones that do not."""
    brown = np.asarray(scores) > HEALTHY
    passed = np.clip(outputs, HEALTHY, WORST) < THRESHOLDS[:, None]
    return (passed & brown).sum(axis=1), (~passed & ~brown).sum(axis=1)


def suggested_threshold(scores: ArrayLike, outputs: ArrayLike) -> float:
    """Picks, on validation fruit, the middle threshold of those with the least sum of both error rates."""
    brown = np.asarray(scores) > HEALTHY
    if brown.all() or not brown.any():
        return BROWN_OUTPUT
    passed, discarded = sorting_mistakes(scores, outputs)
    cost = passed * np.count_nonzero(~brown) + discarded * np.count_nonzero(brown)
    best = THRESHOLDS[cost == cost.min()]
    return float(best[len(best) // 2])
