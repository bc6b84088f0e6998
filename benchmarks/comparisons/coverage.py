"""How often the 95% intervals hold the truth, in simulated trials with dropout and container effects.

python -m benchmarks.comparisons.coverage [--trials 500] [--fruit 60] [--containers 4 6 12]
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from benchmarks.comparisons.trials import Trial, Truth, draw_trial
from core.statistics.comparing import discrimination
from core.statistics.models.estimate import NotFitted

TRUTH = Truth()
ESTIMATES = {
    "incidence": {"incidence": TRUTH.log_odds},
    "browning_score": {"ordered score": TRUTH.log_odds},
    "firmness": {"one value a fruit": TRUTH.firmness},
    "weight": {"level": TRUTH.weight, "rate": TRUTH.weekly_weight},
}
"""By outcome, the true value of each of the treatment's effects."""
MEASURES, MEASURE_CORRELATION = 6, 0.5


def covered(trial: Trial) -> Iterator[str]:
    """Names the estimates whose interval holds the truth. A fit that fails covers nothing."""
    for outcome, truths in ESTIMATES.items():
        try:
            effects = trial.fitted(outcome).effects
        except NotFitted:
            yield "no result"
            continue
        for (name, truth), effect in zip(truths.items(), effects, strict=False):
            if effect.estimate.interval.low <= truth <= effect.estimate.interval.high:
                yield name


def auc_is_covered(seed: int, fruit: int, log_odds: float) -> bool:
    """The truth is the area that the rule from these fruit reaches on 20,000 others. One measure matters."""
    rng, count = np.random.default_rng(seed), fruit + 20_000
    shared, own = rng.normal(size=(count, 1)), rng.normal(size=(count, MEASURES))
    measures = np.sqrt(MEASURE_CORRELATION) * shared + np.sqrt(1 - MEASURE_CORRELATION) * own
    disordered = rng.random(count) < expit(log_odds * measures[:, 0])
    risks = discrimination.risks(measures[:fruit], disordered[:fruit], measures[fruit:])
    found = discrimination.cross_validated_auc(measures[:fruit], disordered[:fruit])
    return found.low <= discrimination.auc(risks, disordered[fruit:]) <= found.high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--fruit", type=int, default=60)
    parser.add_argument("--containers", type=int, nargs="*", default=[4, 6, 12])
    parser.add_argument("--seed", type=int, default=10_000, help="The methods were chosen on lower ones.")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.trials)
    names = [name for truths in ESTIMATES.values() for name in truths]
    print("| containers |", " | ".join(names), "| fits with no result |")
    for containers in options.containers:
        trials = (draw_trial(seed, fruit=options.fruit, containers=containers) for seed in seeds)
        hits = Counter(name for trial in trials for name in covered(trial))
        shares = " | ".join(f"{hits[name] / len(seeds):.1%}" for name in names)
        print(f"| {containers} | {shares} | {hits['no result']} |", flush=True)
    for log_odds in (0, 1):
        share = np.mean([auc_is_covered(seed, options.fruit, log_odds) for seed in seeds])
        print(f"AUC of {MEASURES} measures, one with a log odds ratio of {log_odds}: {share:.1%}")


if __name__ == "__main__":
    main()
