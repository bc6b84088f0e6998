"""How often a threshold's stated intervals hold the rates on new fruit, for simulated outputs.

python -m benchmarks.threshold_coverage [--trials 400] [--seed 0]

An output is the fruit's score, drawn towards the middle, plus an error of the fruit's own, which all folds
share, plus an error and an offset of each fold's. A trial chooses its threshold on one fold's output for each
of 60 fruit. The true rates are those of the five folds' mean on 20,000 more.
"""

import argparse
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.learning.evaluation.thresholds import (
    chosen_threshold,
    is_discarded,
    tells_apart,
    threshold_curve,
    too_few,
)
from core.outcomes import BROWNING

FRUIT, NEW_FRUIT, FOLDS = 60, 20_000, 5


@dataclass(frozen=True)
class Networks:
    slope: float
    fruit_error: float
    fold_error: float
    fold_offset: float


KINDS = {
    "good": Networks(0.9, 0.2, 0.1, 0.05),
    "briefly trained": Networks(0.6, 0.25, 0.25, 0.15),
    "erratic": Networks(0.6, 0.15, 0.45, 0.2),
    "weak": Networks(0.35, 0.35, 0.15, 0.1),
}


def coverage(networks: Networks, brown_share: float, cost_ratio: float, trials: int, seed: int) -> np.ndarray:
    """Gives a row for each trial that earns a threshold: whether each of its two intervals holds."""
    rng, held = np.random.default_rng(seed), []

    def fruit(count: int, folds: int) -> tuple[np.ndarray, np.ndarray]:
        scores = rng.choice([1, 2, 3, 4], count, p=[1 - brown_share, *[brown_share / 3] * 3])
        error = np.hypot(networks.fruit_error, networks.fold_error / np.sqrt(folds))
        return scores, 2 + networks.slope * (scores - 2) + rng.normal(0, error, count)

    new_scores, new_outputs = fruit(NEW_FRUIT, FOLDS)
    brown = BROWNING.is_disordered(new_scores)
    for _ in range(trials):
        (scores, outputs), offsets = fruit(FRUIT, 1), rng.normal(0, networks.fold_offset, FOLDS)
        outputs += np.resize(offsets, FRUIT)
        if too_few(scores, BROWNING) or not tells_apart(scores, outputs, BROWNING):
            continue
        line = chosen_threshold(threshold_curve(scores, outputs, BROWNING, cost_ratio))
        discarded = is_discarded(new_outputs + offsets.mean(), line.output, BROWNING)
        rates = (line.brown_passed, 1 - discarded[brown].mean()), (line.sound_lost, discarded[~brown].mean())
        held.append([stated.low <= rate <= stated.high for stated, rate in rates])
    return np.array(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("networks, share brown, cost ratio: trials with a threshold; intervals that hold (passed, lost)")
    for (name, networks), share, ratio in product(KINDS.items(), (0.25, 0.6), (0.5, 2, 10)):
        held = coverage(networks, share, ratio, options.trials, options.seed)
        print(f"{name}, {share}, {ratio}: {len(held)}; {held[:, 0].mean():.1%}, {held[:, 1].mean():.1%}")


if __name__ == "__main__":
    main()
