"""The standard recipe in a tenth of the plain recipe's time: the same network, start, images and cores.

python -m benchmarks.training [--seconds 200] [--plain-rate 1e-5]

Each run stops on time. The plain one is the CT paper's: float32, a constant rate, Albumentations in the
training process, and all validation images after every epoch. Loading the weights is not timed in either.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.training_trial import prepared_trial
from core.learning.devices import best_device
from core.learning.inputs.examples import Example, Sampler
from core.learning.inputs.prepared import read_images
from core.learning.network import Regressor
from core.learning.prediction import predict
from core.learning.recipe import PAPER, Recipe
from core.learning.splits import Splitting, make_folds
from core.learning.tasks import DETECTION, select
from core.learning.training.augmentation import warp_with_albumentations, with_noise
from core.learning.training.duration import estimate_training_seconds
from core.learning.training.loop import start_network, train

STANDARD = Recipe(image_size=48)
VALIDATIONS = 5


def mae(outputs: Sequence[np.ndarray], examples: Sequence[Example]) -> float:
    return float(
        np.mean([np.abs(o.clip(1, 4) - e.score).mean() for o, e in zip(outputs, examples, strict=True)])
    )


def plain(
    training: Sequence[Example], validation: Sequence[Example], *, rate: float, seconds: float
) -> float:
    """The best validation MAE."""
    recipe, device, rng = replace(STANDARD, window=False), best_device(), np.random.default_rng(0)
    network = Regressor(recipe)
    start_network(network, recipe, "ct", training)
    optimiser = torch.optim.AdamW(network.to(device).parameters(), rate, weight_decay=PAPER.weight_decay)
    sampler, errors = Sampler(training, batch=len(training), seed=0), list[float]()
    stacks = [
        torch.tensor(read_images(example.cache), device=device).float()[:, None] for example in validation
    ]
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        images, scores = sampler.draw(len(errors), rng)
        for part in np.array_split(np.arange(len(images)), -(-len(images) // PAPER.batch)):
            batch = torch.tensor(warp_with_albumentations(images[part], "ct", rng), device=device)[:, None]
            outputs = network.train()(with_noise(batch, network.deviation, rng))
            optimiser.zero_grad()
            ((outputs - torch.tensor(scores[part], device=device)).abs().mean() / 3).backward()
            optimiser.step()
        with torch.no_grad():
            errors.append(mae([network.eval()(stack).cpu().numpy() for stack in stacks], validation))
    print(
        f"plain at rate {rate:g}: {len(errors)} epochs in {seconds:.0f} s, validation MAE {min(errors):.3f}"
    )
    return min(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=200)
    parser.add_argument("--plain-rate", type=float, default=PAPER.rate)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = prepared_trial(Path(folder), STANDARD, apples=60, seed=104)
        selection = select(DETECTION, trial.apples, trial.timings)
        (fold,) = make_folds(trial.apples, [selection], Splitting())
        training, validation = (
            trial.examples(selection, side, "ct") for side in (fold.training, fold.validation)
        )
        target = plain(training, validation, rate=options.plain_rate, seconds=options.seconds)
        usual = np.median([example.score for example in training], keepdims=True)
        # A plain run that has learned nothing yet would be an empty target.
        print(f"a constant score: validation MAE {mae([usual] * len(validation), validation):.3f}")
        probe = replace(STANDARD, steps=100, validate_every=100 // VALIDATIONS)
        per_step = estimate_training_seconds(probe, "ct", validation_scans=len(validation)) / probe.steps
        steps = max(int(0.9 * options.seconds / 10 / per_step) // VALIDATIONS, 1) * VALIDATIONS
        for seed in range(3):
            recipe = replace(STANDARD, steps=steps, validate_every=steps // VALIDATIONS, seed=seed)
            trained = train(training, validation, recipe, task="detection", resume_folder=Path(folder))
            error = mae(predict(trained.model, [example.cache for example in validation]), validation)
            took = trained.curve[-1].seconds
            print(
                f"standard, seed {seed}: {steps} steps in {took:.1f} s (estimated {steps * per_step:.1f}), "
                f"{options.seconds / took:.1f}x sooner, validation MAE {error:.3f}: "
                f"{'reached' if error <= target else 'not reached'}"
            )


if __name__ == "__main__":
    main()
