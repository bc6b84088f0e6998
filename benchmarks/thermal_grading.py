"""Cross-validated accuracy on simulated trials, with true grades and with grades shuffled among the fruit.

python -m benchmarks.thermal_grading [--seed N] [--trials N]
"""

import argparse
import secrets
from dataclasses import replace

import numpy as np
import pandas as pd

from core.simulation.thermal_trial import thermal_trial
from core.thermal.analysis import analyse
from core.thermal.evaluation import Sample, evaluate
from core.thermal.settings import ImageSettings, ModelSettings


def simulated_samples(*, seed: int, images: int = 1130) -> list[Sample]:
    return [
        Sample(
            key,
            image.name,
            analyse(image.view.thermogram, ImageSettings()).features,
            image.grade,
            image.apple_id,
            image.view.thermogram.captured,
            simulated=True,
        )
        for key, image in enumerate(thermal_trial(seed=seed, images=images))
    ]


def shuffled(samples: list[Sample], *, seed: int) -> list[Sample]:
    grades = {sample.apple_id: sample.grade for sample in samples}
    donors = dict(zip(grades, np.random.default_rng(seed).permutation(np.array(list(grades))), strict=True))
    return [replace(sample, grade=grades[donors[sample.apple_id]]) for sample in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of the first trial")
    parser.add_argument("--trials", type=int, default=10)
    options = parser.parse_args()
    tables = []
    for seed in range(options.seed, options.seed + options.trials):
        samples = simulated_samples(seed=seed)
        for grades, chosen in (("true", samples), ("shuffled", shuffled(samples, seed=seed))):
            tables.append(evaluate(chosen, ModelSettings()).scores.metrics.assign(grades=grades, seed=seed))
    table = pd.concat(tables)
    print(f"Simulated fruit, {options.trials} trials from seed {options.seed}")
    summary = table.groupby(["grades", "model"], sort=False).agg(
        {"accuracy": ["mean", "min", "max"], "kappa": "mean"}
    )
    print(summary.round(3).to_string())
    points = 100 * table[table["grades"] == "true"].pivot_table("accuracy", "seed", "model")
    print(
        "ANFIS minus random forest, in points:", (points["anfis"] - points["random_forest"]).round(1).tolist()
    )


if __name__ == "__main__":
    main()
