"""The quick preset on simulated trials, with true and with shuffled scores.

python -m benchmarks.training_quick 105 106
"""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.training_trial import PreparedTrial, prepared_trial
from core.learning.evaluation.benchmark import CELL, Examination, evaluate
from core.learning.prediction import predict
from core.learning.recipe import MODALITIES, QUICK, Modality
from core.learning.splits import Splitting, make_folds
from core.learning.tasks import PAPER_TASKS, select
from core.learning.training.loop import train


def examinations(trial: PreparedTrial, modalities: Sequence[Modality], seed: int) -> Iterator[Examination]:
    selections = [select(task, trial.apples, trial.timings) for task in PAPER_TASKS]
    (whole,) = make_folds(trial.apples, selections, Splitting())
    for modality, selection in product(modalities, selections):
        fold, task = whole.within(selection), selection.task.name
        sides = (fold.training, fold.validation, fold.test)
        training, validation, test = (trial.examples(selection, side, modality) for side in sides)
        model = train(training, validation, QUICK, task=task, resume_folder=trial.folder / "resume").model
        outputs = predict(model, [example.cache for example in test])
        learned, tested = (
            [replace(scan, apple_id=f"{seed}/{scan.apple_id}") for scan in trial.facts(selection, side)]
            for side in (fold.training, fold.test)
        )
        yield Examination(modality, task, task, str(seed), learned, tested, outputs)


def shuffled(trial: PreparedTrial, seed: int) -> PreparedTrial:
    others = np.random.default_rng(seed).permutation(len(trial.apples))
    pairs = zip(trial.apples, others, strict=True)
    return replace(trial, apples=tuple(replace(a, scores=trial.apples[other].scores) for a, other in pairs))


def show(title: str, exams: Sequence[Examination]) -> None:
    result = evaluate(exams)
    rows = result.benchmark.query("level == 'apple'")
    errors = rows.pivot(index=[*CELL[:2], "n_apples"], columns="predictor", values="mae")
    chances = result.verdicts.pivot(index=CELL[:2], columns="predictor", values="p_value")
    print(f"\n{title} (simulated): MAE per apple, and p of the network's lead")
    print(errors.join(chances.add_prefix("p_")).round(3).to_string(), flush=True)


def main(seeds: Sequence[int]) -> None:
    true: list[Examination] = []
    control: list[Examination] = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            trial = prepared_trial(Path(folder), QUICK, apples=60, seed=seed)
            began = time.process_time()
            own = list(examinations(trial, MODALITIES, seed))
            show(f"Seed {seed}, four networks in {time.process_time() - began:.0f} s of CPU", own)
            true += own
            control += examinations(shuffled(trial, seed), ["ct"], seed)
            show(f"Seed {seed}, shuffled scores", control[-2:])
    show("All seeds", true)
    show("All seeds, shuffled scores", control)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [105, 106])
