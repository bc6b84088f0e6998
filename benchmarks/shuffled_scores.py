"""How often a benchmark claims a clear lead when the scores have been shuffled, so that there is none.

python -m benchmarks.shuffled_scores STUDY [--runs 20] [--steps 600] [--folds 5] [--modalities ct]

STUDY is a measured study with one rater, such as the demo. A copy of it is trained anew for every run.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

import pomescope
from core.learning.recipe import QUICK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--steps", type=int, default=QUICK.steps)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--modalities", nargs="+", default=["ct"])
    options, claims = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(
            options.study, Path(folder) / "study", ignore=shutil.ignore_patterns("simulated")
        )
        study, sheet = pomescope.open(copy, quiet=True), Path(folder) / "shuffled.csv"
        study.configure("learning", preset="quick", modalities=options.modalities, every_moment=False)
        study.configure("learning.recipe", steps=options.steps)
        scores = study.table("apples")[["apple_id", "browning_score"]]
        for run in range(options.runs):
            shuffled = np.random.default_rng(run).permutation(scores.browning_score)
            scores.assign(browning_score=shuffled).to_csv(sheet, index=False)
            study.import_sheet(sheet)
            study.configure("split", kind="k-fold", folds=options.folds, seed=run + 1)
            study.run("benchmark")
            verdicts, signs = study.table("verdicts"), study.table("earliest_signs")
            claims += bool(verdicts.clearly_beats.any() or signs.tells.any())
            print(
                f"run {run + 1}: {(verdicts.p_value < 0.05).sum()} of {len(verdicts)} leads have p < 0.05 "
                f"uncorrected; {claims} benchmarks so far claim one",
                flush=True,
            )


if __name__ == "__main__":
    main()
