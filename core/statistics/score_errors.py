"""Inference on errors in score steps, one value a fruit. It holds for few fruit and any distribution."""

import numpy as np

from core.statistics.intervals import TAIL, Interval

DRAWS = 4000
MOST_LEVELS = 60


def bounded_mean(values: np.ndarray, *, most: float, seed: int = 0) -> Interval:
    """Estimates the mean of values from 0 to `most`, with Gaffke's 95% interval.

    That is a Bayesian bootstrap with one more fruit at the worst end, or at the best. For values of two kinds
    it is Clopper and Pearson's interval, and unlike a plain bootstrap it keeps its width when all are equal.
    """
    rng, step = np.random.default_rng(seed), most / MOST_LEVELS
    # Values that are nearly equal share a weight, so the work does not grow with the number of fruit.
    _, group, counts = np.unique(np.rint(values / step), return_inverse=True, return_counts=True)
    weights = rng.dirichlet([*counts, 1], DRAWS)
    seen = weights[:, :-1] @ (np.bincount(group, values) / counts)
    low, high = np.quantile(seen, TAIL), np.quantile(seen + most * weights[:, -1], 1 - TAIL)
    return Interval(float(np.mean(values)), float(low), float(high))


def sign_flip_p(gains: np.ndarray) -> float:
    """Computes the exact chance of so large a sum, if each gain had its sign at random.

    Gains that are not small whole numbers are first rounded to `MOST_LEVELS` sizes.
    """
    largest = np.abs(gains).max(initial=0)
    if largest > MOST_LEVELS or (gains % 1).any():
        gains = np.rint(gains * MOST_LEVELS / largest)
    gains = gains.astype(int)
    sizes, chances = np.abs(gains[gains != 0]), np.ones(1)
    for size in sizes:
        chances = (np.pad(chances, (size, 0)) + np.pad(chances, (0, size))) / 2
    return min(float(chances[gains[gains > 0].sum() :].sum()), 1.0)
