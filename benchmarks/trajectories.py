"""How often the 95% intervals of trajectories hold the truth, in simulated trials that fruit leave.

Each trial has 60 fruit in three removals. The truth is the mean that the population would have if no fruit
left. "Plain" is the mean of the fruit that are there, with its t interval.

    python -m benchmarks.trajectories [TRIALS]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.statistics.trajectories import trajectories
from core.statistics.trends import OCCASION, means_over_fruit

FRUIT, CONTAINERS = 60, 6
REMOVAL_WEEKS, WEIGHED_WEEKS, SHELF_DAYS = (8, 16, 24), range(0, 25, 4), (7, 14)
WEIGHT_G, LOSS_G_PER_DAY, MISSED = 180.0, 0.03, 0.1


@dataclass(frozen=True)
class Scenario:
    name: str
    leaving: str
    """What decides which fruit are removed first: chance, their size, or their loss so far."""
    shelf_pace: float = 13.0
    """How much faster fruit lose weight on the shelf. The model assumes 8."""
    containers: bool = False


SCENARIOS = (
    Scenario("removed at random", "chance"),
    Scenario("small fruit removed first", "size"),
    Scenario("those that lost most removed first", "loss"),
    Scenario("small first, slow shelf life", "size", shelf_pace=3.0),
    Scenario("small first, six containers", "size", containers=True),
)


def simulated(rng: np.random.Generator, scenario: Scenario) -> pd.DataFrame:
    container = np.arange(FRUIT) % CONTAINERS
    shared = rng.normal(0, [8, 0.12], (CONTAINERS, 2))[container] * scenario.containers
    start_g = rng.normal(WEIGHT_G, 25, FRUIT) + shared[:, 0]
    rate = LOSS_G_PER_DAY * (rng.lognormal(-(0.25**2) / 2, 0.25, FRUIT) + shared[:, 1])

    def weighed(weeks: int, days: int, present: np.ndarray) -> pd.DataFrame:
        value = start_g - rate * (7 * weeks + scenario.shelf_pace * days) + rng.normal(0, 0.3, FRUIT)
        stage = "shelf life" if days else "in storage"
        columns = {"container": container, "storage_days": 7 * weeks, "shelf_days": days, "stage": stage}
        return pd.DataFrame({"apple_id": range(FRUIT), "value": value, **columns})[present]

    stored, rows = np.ones(FRUIT, bool), []
    for weeks in WEIGHED_WEEKS:
        is_scheduled = weeks in (0, *REMOVAL_WEEKS)
        rows.append(now := weighed(weeks, 0, stored & (is_scheduled | (rng.random(FRUIT) > MISSED))))
        if weeks in REMOVAL_WEEKS:
            seen = {"chance": 0 * now.value, "size": now.value, "loss": now.value - rows[0].value[now.index]}
            urge = seen[scenario.leaving] / (seen[scenario.leaving].std() or 1) + rng.normal(size=len(now))
            leaving = np.isin(range(FRUIT), urge.nsmallest(FRUIT // len(REMOVAL_WEEKS)).index)
            rows += [weighed(weeks, days, leaving & (rng.random(FRUIT) > MISSED)) for days in SHELF_DAYS]
            stored &= ~leaving
    table = pd.concat(rows, ignore_index=True).assign(group="all")
    return table if scenario.containers else table.drop(columns="container")


def coverage(scenario: Scenario, trials: int) -> pd.DataFrame:
    """By occasion, the share of trials whose interval holds the truth."""
    hits = []
    for rng in np.random.default_rng(SCENARIOS.index(scenario)).spawn(trials):
        table = simulated(rng, scenario)
        found = {"plain": means_over_fruit(table.assign(storage_weeks=table.storage_days // 7), "value", OCCASION)}
        for shown in ("level", "change"):
            means = trajectories(table, "value", shown=shown).means.query("phase == 'storage' or time > 0")
            found[shown] = means.assign(
                storage_weeks=means.removal_weeks.fillna(means.time).astype(int),
                shelf_days=means.time.where(means.phase != "storage", 0),
            )
        for method, means in found.items():
            loss = LOSS_G_PER_DAY * (7 * means.storage_weeks + scenario.shelf_pace * means.shelf_days)
            truth = -loss if method == "change" else WEIGHT_G - loss
            held = means[OCCASION].assign(method=method, held=truth.between(means.low, means.high))
            hits.append(held[truth != 0])
    return pd.concat(hits).pivot_table("held", OCCASION, "method")


def main(trials: int = 500) -> None:
    print(f"Simulated: coverage over {trials} trials, as the mean over occasions (lowest to highest)")
    for scenario in SCENARIOS:
        shares = coverage(scenario, trials)
        cells = (f"{name} {each.mean():.1%} ({each.min():.1%} to {each.max():.1%})" for name, each in shares.items())
        print(f"{scenario.name}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
