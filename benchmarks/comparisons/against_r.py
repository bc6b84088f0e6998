"""`compare` beside R, on public data sets and on simulated trials, each imported as a study.

It needs Rscript with lme4, lmerTest, ordinal, MASS and nlme, whose data sets it reads. It exits with 1 if a
difference exceeds its tolerance.

python -m benchmarks.comparisons.against_r [--trials 10]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.comparisons.trials import draw_trial, study_of

TOLERANCES = {
    "glm": (0.001, 0.001, 0.001),
    "clm": (0.001, 0.001, 0.001),
    "lmerTest": (0.005, 0.02, 0.005),
    "glmer": (0.05, 0.15, 0.03),
    "clmm": (0.05, 0.15, 0.03),
}
"""For the estimate and for the interval's ends, as shares of half R's interval, and for the p-value.

glmer and clmm take the spread of the units as known, so their intervals are narrower by design.
"""
GAPS = ["estimate", "interval", "p_value"]


def gaps(folder: Path, answers: pd.DataFrame) -> pd.DataFrame:
    """How far each of R's answers for one case lies from ours. Odds ratios are compared as logarithms."""
    observed = pd.read_csv(folder / "observed.csv") if (folder / "observed.csv").exists() else None
    study, found = study_of(folder, pd.read_csv(folder / "apples.csv"), observed), []
    for (outcome, by, adjust, within), theirs in answers.groupby(["outcome", "by", "adjust", "within"]):
        ours = study.compare(outcome, by=by, adjust=adjust.split(), within=within or None)
        theirs = theirs.set_index(["level", "kind"])
        ours = ours[ours.term == by].set_index(["level", "kind"]).loc[theirs.index]
        numbers = ours[["estimate", "low", "high"]]
        numbers = np.log(numbers) if theirs.index[0][1] == "odds_ratio" else numbers
        apart = (numbers - theirs[numbers.columns]).abs().div((theirs.high - theirs.low) / 2, axis=0)
        found.append(
            theirs.assign(
                estimate=apart.estimate,
                interval=apart[["low", "high"]].max(axis=1),
                p_value=(ours.p_value - theirs.p_value).abs(),
            )
        )
    return pd.concat(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--seed", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for number in range(options.trials):
            fruit, containers = (400, 20) if number % 5 == 4 else (60, 6)
            trial = draw_trial(options.seed + number, fruit=fruit, containers=containers)
            (folder := root / f"simulated {number}").mkdir()
            trial.apples.to_csv(folder / "apples.csv", index=False)
            trial.weights.to_csv(folder / "observed.csv", index=False)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), root], check=True)
        answers = pd.read_csv(root / "answers.csv", keep_default_na=False, dtype={"level": str})
        found = pd.concat(gaps(root / case, rows) for case, rows in answers.groupby("case"))
    found["case"] = found.case.str.split().str[0]
    print(
        "| R's model | data | estimates | largest gap in estimate | in interval | in p | within tolerance |"
    )
    passed = []
    for (model, case), rows in found.groupby(["model", "case"]):
        passed.append((rows[GAPS] <= list(TOLERANCES[model])).all(axis=None))
        largest = " | ".join(f"{gap:.1g}" for gap in rows[GAPS].max())
        print(f"| {model} | {case} | {len(rows)} | {largest} | {'yes' if passed[-1] else 'NO'} |")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
