"""95% intervals that count fruit, because several images of one fruit are not several pieces of evidence."""

from dataclasses import dataclass

import numpy as np

TAIL = 0.025


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


def proportion(hits: np.ndarray, fruit: np.ndarray | None = None, *, variance_factor: float = 1) -> Interval:
    """Estimates the share of true values, with Clopper and Pearson's exact interval.

    Where `fruit` names the fruit of each value, the interval is for the number of independent values that
    would vary as much (Korn and Graubard's effective sample size): between the count of fruit and of values.
    A `variance_factor` over 1 allows for scatter that the values do not show.
    """
    from statsmodels.stats.proportion import proportion_confint

    share = float(np.mean(hits))
    size = len(hits) if fruit is None else _effective_size(np.asarray(hits, float), fruit)
    size /= variance_factor
    low, high = proportion_confint(share * size, size, alpha=2 * TAIL, method="beta")
    return Interval(share, float(low), float(high))


def _effective_size(hits: np.ndarray, fruit: np.ndarray) -> float:
    from scipy.special import stdtrit

    share = hits.mean()
    excess = np.bincount(np.unique(fruit, return_inverse=True)[1], hits - share)
    count = len(excess)
    if count == 1 or share in (0, 1):
        return count
    variance = count / (count - 1) * (excess**2).sum() / len(hits) ** 2
    size = min(share * (1 - share) / max(variance, 1e-12), len(hits))
    # The variance is itself estimated from few fruit.
    size *= (stdtrit(len(hits) - 1, TAIL) / stdtrit(count - 1, TAIL)) ** 2
    return max(float(size), count)
