"""The planner's power, beside the share of simulated trials of that size that show the difference.

The planner sees one large pilot, so that its formulas are tested and not the luck of a small one.

python -m benchmarks.comparisons.power [--trials 500]
"""

import argparse
from contextlib import suppress
from dataclasses import replace

from benchmarks.comparisons.trials import Truth, draw_trial
from core.statistics.comparing.effects import FittedTrial
from core.statistics.comparing.power import OddsOutlook, Prospect, linear_prospect, smallest_size
from core.statistics.intervals import TAIL
from core.statistics.models.estimate import NotFitted

PILOT_FRUIT, WANTED = 20_000, 0.8
QUICK = 4
"""Models without random effects get this many times the trials, as 500 leave up to 3.5 points to chance."""
TRUTH = replace(Truth(), log_odds=1.4, firmness=6, weight=15)
CASES = (
    ("incidence", 0, TRUTH.log_odds),
    ("browning_score", 0, TRUTH.log_odds),
    ("firmness", 0, TRUTH.firmness),
    ("weight", 0, TRUTH.weight),
    ("weight", 1, TRUTH.weekly_weight),
)
"""The outcome, which of the treatment's effects, and its size."""


def prospect_of(pilot: FittedTrial, effect: float, *, per_unit: int, rate: bool) -> Prospect:
    if pilot.response.ordered:
        return OddsOutlook(pilot, 0).prospect(effect, per_unit=per_unit)
    return linear_prospect(pilot, per_unit=per_unit, rate=rate)


def simulated_power(outcome: str, which: int, seeds: range, *, fruit: int, containers: int) -> float:
    shown = 0
    for seed in seeds:
        with suppress(NotFitted):
            trial = draw_trial(seed, fruit=fruit, containers=containers, truth=TRUTH)
            estimate = trial.fitted(outcome).effects[which].estimate
            shown += estimate.value > 0 and estimate.p_value < 2 * TAIL
    return shown / len(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=10_000)
    options = parser.parse_args()
    print("| outcome | fruit in a unit | units in a group | planned | simulated |")
    for per_unit in (1, 10):
        # Sizes count fruit with a value, so the trials hold as many more as are lost.
        pilot = draw_trial(
            options.seed,
            fruit=PILOT_FRUIT,
            containers=0 if per_unit == 1 else PILOT_FRUIT // per_unit,
            truth=TRUTH,
        )
        fits = {outcome: pilot.fitted(outcome) for outcome in dict.fromkeys(case[0] for case in CASES)}
        for outcome, which, effect in CASES:
            kept = len(fits[outcome].layout.design) / PILOT_FRUIT
            counted = 1 if per_unit == 1 else round(per_unit * kept)
            prospect = prospect_of(fits[outcome], effect, per_unit=counted, rate=bool(which))
            size = smallest_size(lambda size: prospect.power(size, effect) >= WANTED)  # noqa: B023
            assert size
            fruit, containers = (
                (2 * round(size / kept), 0) if per_unit == 1 else (2 * size * per_unit, 2 * size)
            )
            trials = options.trials * (QUICK if per_unit == 1 and outcome != "weight" else 1)
            seeds = range(options.seed + 1, options.seed + 1 + trials)
            found = simulated_power(outcome, which, seeds, fruit=fruit, containers=containers)
            name = outcome + (", rate" if which else "")
            print(
                f"| {name} | {counted} | {size} | {prospect.power(size, effect):.1%} | {found:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
