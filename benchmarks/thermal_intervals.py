"""How often the ANFIS's 95% interval holds its accuracy on new fruit, in simulated trials of 30 to 60 fruit.

python -m benchmarks.thermal_intervals [--seed N] [--trials N] [--images 1 5]

The trials draw their fruit from one simulated store, and all its other fruit are the new ones.
"""

import argparse
import secrets
from collections import defaultdict

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.thermal_grading import simulated_samples
from core.simulation.thermal_trial import IMAGES_PER_APPLE
from core.statistics.intervals import proportion
from core.thermal.cross_validation import outer_folds
from core.thermal.evaluation import Sample, training_set
from core.thermal.fitting import fit_default
from core.thermal.grader import ThermalGrader
from core.thermal.scoring import accuracy_interval
from core.thermal.settings import ModelSettings

STORED_FRUIT = 1000
NEW_IMAGES_A_FRUIT = 2


def are_right(grader: ThermalGrader, samples: list[Sample]) -> np.ndarray:
    qualities = grader.anfis.predict(grader.standardised([sample.features for sample in samples]))
    return np.array([grader.grade_at(at) == each.grade for at, each in zip(qualities, samples, strict=True)])


def trial(store: list[list[Sample]], *, images: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    drawn, others = np.split(rng.permutation(len(store)), [rng.integers(30, 61)])
    samples = [sample for fruit in drawn for sample in store[fruit][:images]]
    data, right = training_set(samples, ModelSettings()), np.zeros(len(samples), bool)
    for held in outer_folds(data).values():
        right[held] = are_right(fit_default(data.without(held)), [samples[i] for i in np.flatnonzero(held)])
    new = [sample for fruit in others for sample in store[fruit][:NEW_IMAGES_A_FRUIT]]
    truth = are_right(fit_default(data), new).mean()
    interval, plain = accuracy_interval(right, data.fruit), proportion(right, data.fruit)
    return {
        "estimate": interval.value,
        "on new fruit": truth,
        "covered": interval.low <= truth <= interval.high,
        "width": interval.high - interval.low,
        "covered if not widened": plain.low <= truth <= plain.high,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--images", type=int, nargs="+", default=[1, IMAGES_PER_APPLE], help="of each fruit")
    options = parser.parse_args()
    by_fruit = defaultdict(list)
    for sample in simulated_samples(seed=options.seed, images=STORED_FRUIT * IMAGES_PER_APPLE):
        by_fruit[sample.apple_id].append(sample)
    store, seeds = list(by_fruit.values()), range(options.seed, options.seed + options.trials)
    print(f"Simulated fruit, means of {options.trials} trials from seed {options.seed}")
    for images in options.images:
        with threadpool_limits(1, "blas"):
            trials = pd.DataFrame(trial(store, images=images, seed=seed) for seed in seeds)
        means = ", ".join(f"{name} {value:.1%}" for name, value in trials.mean().items())
        print(f"{images} image(s) a fruit: {means}", flush=True)


if __name__ == "__main__":
    main()
