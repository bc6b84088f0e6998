"""How long `pomescope compare` takes at 1,000 fruit, from starting the command to its end.

python -m benchmarks.comparisons.speed [--fruit 1000]
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.commands import pomescope
from benchmarks.comparisons.trials import draw_trial
from db.study import open_study

RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fruit", type=int, default=1000)
    fruit = parser.parse_args().fruit
    with tempfile.TemporaryDirectory() as folder:
        trial = draw_trial(0, fruit=fruit, containers=20)
        study = open_study(trial.as_study(Path(folder)).folder)
        print(f"| {fruit} fruit in 20 containers, {len(trial.weights)} weights | clock | processor |")
        for outcome in ("incidence", "browning_score", "firmness", "weight"):
            words = ["compare", outcome, "--by", "treatment", "--adjust", "orchard", "--within", "container"]
            before = sum(os.times()[2:4])
            seconds = median(pomescope(study, *words).seconds for _ in range(RUNS))
            print(f"| {outcome} | {seconds:.2f} s | {(sum(os.times()[2:4]) - before) / RUNS:.2f} s |")


if __name__ == "__main__":
    main()
