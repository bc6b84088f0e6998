"""How often the 95% intervals of trajectories hold the truth, in simulated trials that fruit leave.

Each trial has 60 fruit in three removals. The truth is the mean that the population would have if no fruit
left. "Plain" is the mean of the fruit that are there, with its t interval.

    python -m benchmarks.trajectories [TRIALS]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import t

from core.statistics.trajectories import group_course
from core.statistics.trends import OCCASION

FRUIT, CONTAINERS = 60, 6
REMOVAL_WEEKS, WEIGHED_WEEKS, SHELF_DAYS = (8, 16, 24), range(4, 25, 4), (7, 14)
WEIGHT_G, LOSS_G_PER_DAY, MISSED = 180.0, 0.03, 0.1


@dataclass(frozen=True)
class Scenario:
    name: str
    leaving: str
    """What decides which fruit are removed first, besides chance: their size, or their loss so far."""
    shelf_pace: float = 13.0
    """How much faster fruit lose weight on the shelf."""
    containers: bool = False


SCENARIOS = (
    Scenario("small fruit leave first", "size"),
    Scenario("those that lost most leave first, slow shelf life", "loss", shelf_pace=3.0),
    Scenario("small fruit leave first, six containers", "size", containers=True),
)


def simulated(rng: np.random.Generator, scenario: Scenario) -> pd.DataFrame:
    container = np.arange(FRUIT) % CONTAINERS
    shared = rng.normal(0, [8, 0.12], (CONTAINERS, 2))[container] * scenario.containers
    start_g = rng.normal(WEIGHT_G, 25, FRUIT) + shared[:, 0]
    rate = LOSS_G_PER_DAY * (rng.lognormal(-(0.25**2) / 2, 0.25, FRUIT) + shared[:, 1])

    def weighed(weeks: int, days: int, present: np.ndarray) -> np.ndarray:
        value = start_g - rate * (7 * weeks + scenario.shelf_pace * days) + rng.normal(0, 0.3, FRUIT)
        rows.extend((fruit, container[fruit], weeks, days, value[fruit]) for fruit in np.flatnonzero(present))
        return value

    rows: list[tuple[object, ...]] = []
    stored = np.ones(FRUIT, bool)
    first = weighed(0, 0, stored)
    for weeks in WEIGHED_WEEKS:
        now = weighed(weeks, 0, stored & ((weeks in REMOVAL_WEEKS) | (rng.random(FRUIT) > MISSED)))
        if weeks in REMOVAL_WEEKS:
            seen = now if scenario.leaving == "size" else now - first
            urge = np.where(stored, seen / seen[stored].std() + rng.normal(size=FRUIT), np.inf)
            leaving = urge.argsort().argsort() < FRUIT // len(REMOVAL_WEEKS)
            for days in SHELF_DAYS:
                weighed(weeks, days, leaving & (rng.random(FRUIT) > MISSED))
            stored &= ~leaving
    table = pd.DataFrame(rows, columns=["apple_id", "container", *OCCASION, "value"])
    return table if scenario.containers else table.drop(columns="container")


def coverage(scenario: Scenario, trials: int) -> dict[str, np.ndarray]:
    """By occasion, the share of trials whose interval holds the truth. A missing interval holds nothing."""
    hits = defaultdict(list)
    for rng in np.random.default_rng(SCENARIOS.index(scenario)).spawn(trials):
        table = simulated(rng, scenario)
        course, plain = group_course(table), table.groupby(OCCASION).value.agg(["mean", "sem", "size"])
        loss = LOSS_G_PER_DAY * (np.array(plain.index.tolist()) @ [7, scenario.shelf_pace])
        for name, ends, truth in (
            ("level", course.levels, WEIGHT_G - loss),
            ("change", course.changes[1:], -loss[1:]),
        ):
            hits[name].append((ends[:, 1] <= truth) & (truth <= ends[:, 2]))
        hits["plain"].append(
            abs(plain["mean"] - WEIGHT_G + loss) <= plain["sem"] * t.ppf(0.975, plain["size"] - 1)
        )
    return {name: np.mean(held, axis=0) for name, held in hits.items()}


def main(trials: int = 500) -> None:
    print(f"Simulated: coverage over {trials} trials, as the mean over occasions (lowest to highest)")
    for scenario in SCENARIOS:
        shares = coverage(scenario, trials)
        cells = (
            f"{name} {each.mean():.1%} ({each.min():.1%} to {each.max():.1%})"
            for name, each in shares.items()
        )
        print(f"{scenario.name}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
