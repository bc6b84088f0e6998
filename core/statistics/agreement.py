"""How well raters agree on ordered scores, when not everyone has scored every apple."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from core.statistics.classification import KappaWeights, kappa

RESAMPLES = 2000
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


def rater_agreement(
    scores: Iterable[Mapping[str, int]], *, weights: KappaWeights = "quadratic", seed: int = 0
) -> list[Agreement]:
    """Computes Cohen's kappa for each pair of raters who share an apple, from each apple's scores."""
    shared = defaultdict(list)
    for by_rater in scores:
        for first, second in combinations(sorted(by_rater), 2):
            shared[first, second].append((by_rater[first], by_rater[second]))
    return [_agreement(*raters, np.array(shared[raters]), weights, seed) for raters in sorted(shared)]


def _agreement(first: str, second: str, pairs: np.ndarray, weights: KappaWeights, seed: int) -> Agreement:
    # Every level between the extremes counts, so that 2 and 4 stay two steps apart when nobody gave a 3.
    steps = pairs - pairs.min()
    table = np.zeros((steps.max() + 1,) * 2)
    np.add.at(table, (steps[:, 0], steps[:, 1]), 1 / len(pairs))
    estimate = float(kappa(table, weights))
    low = high = np.nan
    if len(pairs) >= FEWEST_FOR_INTERVAL and not np.isnan(estimate):
        counts = np.random.default_rng(seed).multinomial(len(pairs), table.ravel() / table.sum(), RESAMPLES)
        low, high = np.nanquantile(kappa(counts.reshape(-1, *table.shape), weights), [0.025, 0.975])
    exact = float(np.mean(pairs[:, 0] == pairs[:, 1]))
    return Agreement(first, second, len(pairs), exact, estimate, float(low), float(high))
