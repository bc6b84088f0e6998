"""How well raters agree on ordered scores, when not everyone has scored every apple."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

RESAMPLES = 2000
ROUNDING = 1e-9
FEWEST_FOR_INTERVAL = 10
"""With fewer apples, too many resamples repeat the same few pairs for their spread to mean anything."""


@dataclass(frozen=True)
class Agreement:
    """Two raters, on the apples that both scored. `exact` is the share of equal scores.

    `kappa` is NaN when both gave one and the same score throughout. The interval is a 95% percentile
    bootstrap over apples, and NaN for very few.
    """

    first: str
    second: str
    n_apples: int
    exact: float
    kappa: float
    kappa_low: float
    kappa_high: float


def rater_agreement(scores: Iterable[Mapping[str, float]], *, seed: int = 0) -> list[Agreement]:
    """Computes the quadratically weighted kappa of each pair of raters who share an apple."""
    shared = defaultdict(list)
    for by_rater in scores:
        for first, second in combinations(sorted(by_rater), 2):
            shared[first, second].append((by_rater[first], by_rater[second]))
    return [_agreement(*raters, np.array(shared[raters], float), seed) for raters in sorted(shared)]


def _agreement(first: str, second: str, pairs: np.ndarray, seed: int) -> Agreement:
    distinct, counts = np.unique(pairs - pairs[0, 0], axis=0, return_counts=True)
    shares = counts / len(pairs)
    estimate = float(_kappa(distinct, shares))
    low = high = np.nan
    if len(pairs) >= FEWEST_FOR_INTERVAL and not np.isnan(estimate):
        resampled = np.random.default_rng(seed).multinomial(len(pairs), shares, RESAMPLES) / len(pairs)
        low, high = np.nanquantile(_kappa(distinct, resampled), [0.025, 0.975])
    exact = float(np.mean(pairs[:, 0] == pairs[:, 1]))
    return Agreement(first, second, len(pairs), exact, estimate, float(low), float(high))


def _kappa(pairs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From means and squares alone, so that it needs no classes and suits percentages too.

    In this form it is known as Lin's concordance.
    """
    one, other = pairs.T
    by_chance = shares @ one**2 + shares @ other**2 - 2 * (shares @ one) * (shares @ other)
    return 1 - shares @ (one - other) ** 2 / np.where(by_chance > ROUNDING, by_chance, np.nan)
