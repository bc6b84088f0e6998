"""Simulated trials of two treatments, with container effects and dropout, and no scans."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import pomescope
from core.statistics.comparing.effects import FittedTrial, Response, fit_trial
from core.statistics.comparing.layout import Factor, TrialLayout

START = pd.Timestamp("2022-11-02")
WEEKS = np.array([0, 4, 8, 12, 16])
TREATMENTS, ORCHARDS = ("air", "CA"), ("North", "River", "South")
THRESHOLDS = (0.3, 1.3, 2.3)
LOST_SHARE = 0.1
"""Of fruit that rot, and get no score and no firmness."""


@dataclass(frozen=True)
class Truth:
    """What CA does, against air."""

    log_odds: float = 1.0
    firmness: float = 4.0
    weight: float = -5.0
    weekly_weight: float = 0.15


@dataclass(frozen=True)
class Trial:
    apples: pd.DataFrame
    weights: pd.DataFrame
    has_containers: bool

    def fitted(self, outcome: str) -> FittedTrial:
        """Fits what `compare OUTCOME --by treatment --adjust orchard --within container` does."""
        apples = self.apples if outcome == "weight" else self.apples.dropna()
        layout = TrialLayout(
            Factor("treatment", apples.treatment.to_numpy(str), TREATMENTS),
            (Factor("orchard", apples.orchard.to_numpy(str), ORCHARDS),),
            pd.factorize(apples.container)[0] if self.has_containers else None,
        )
        if outcome == "weight":
            rows = self.weights
            return fit_trial(
                layout,
                Response(
                    rows.weight.to_numpy(), rows.apple_id.to_numpy() - 1, weeks=rows.week.to_numpy(float)
                ),
            )
        values = apples.browning_score > 1 if outcome == "incidence" else apples[outcome]
        return fit_trial(
            layout, Response(values.to_numpy(float), np.arange(len(apples)), outcome != "firmness")
        )

    def as_study(self, folder: Path) -> "pomescope.Study":
        return study_of(folder, self.apples, self.weights)


def draw_trial(seed: int, *, fruit: int, containers: int, truth: Truth = Truth()) -> Trial:
    """With no `containers`, fruit are treated singly. Containers make about a tenth of each variance."""
    rng, number = np.random.default_rng(seed), np.arange(fruit)
    container = number % (containers or 2)
    treated, orchard = container % 2, rng.integers(len(ORCHARDS), size=fruit)

    def shared(spread: float) -> np.ndarray:
        return rng.normal(0, spread if containers else 0, containers or 2)[container]

    risk = truth.log_odds * treated + 0.4 * (orchard - 1) + shared(0.6) + rng.logistic(size=fruit)
    firmness = 70 + truth.firmness * treated + 2 * orchard + shared(2) + rng.normal(0, 6, fruit)
    lost = np.where(rng.random(fruit) < LOST_SHARE, np.nan, 0)
    apples = {
        "apple_id": number + 1,
        "treatment": np.array(TREATMENTS)[treated],
        "container": [f"C{each + 1}" for each in container],
        "orchard": np.array(ORCHARDS)[orchard],
        "browning_score": pd.array(1 + np.searchsorted(THRESHOLDS, risk) + lost, "Int64"),
        "firmness": firmness.round(2) + lost,
    }
    level = 180 + truth.weight * treated + 5 * orchard + shared(5) + rng.normal(0, 15, fruit)
    rate = -0.5 + truth.weekly_weight * treated + shared(0.05) + rng.normal(0, 0.15, fruit)
    weights = level[:, None] + rate[:, None] * WEEKS + rng.normal(0, 0.5, (fruit, len(WEEKS)))
    # Fruit leave at random, and more often once they have been seen to lose much.
    leaving = rng.random(weights.shape) < np.where(weights - weights[:, :1] < -4, 0.35, 0.1)
    rows, visits = np.nonzero(np.cumsum(leaving, axis=1) - leaving == 0)
    weighed = {"apple_id": rows + 1, "week": WEEKS[visits], "weight": weights[rows, visits].round(2)}
    return Trial(pd.DataFrame(apples), pd.DataFrame(weighed), bool(containers))


def study_of(folder: Path, apples: pd.DataFrame, observed: pd.DataFrame | None = None) -> "pomescope.Study":
    """Imports the tables as a user would. `observed` has `apple_id`, `week` and columns of numbers."""
    study = pomescope.create(folder / "study", quiet=True)
    apples.assign(storage_start=START).to_csv(folder / "apples.csv", index=False)
    study.import_sheet(folder / "apples.csv")
    if observed is not None:
        dates = START + pd.to_timedelta((7 * observed.week).round(), "D")
        observed.drop(columns="week").assign(date=dates).to_csv(folder / "observed.csv", index=False)
        study.import_observations(folder / "observed.csv")
    return study
