"""Training one network. It is given no test apples, so nothing of them can reach the model."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage

from core.errors import InputError
from core.learning.devices import best_device, memory_advice
from core.learning.inputs.examples import Example, Sampler, owners, spread_images
from core.learning.inputs.prepared import read_prepared
from core.learning.model import Model
from core.learning.network import WINDOW_SHARE, Regressor
from core.learning.prediction import score_images
from core.learning.recipe import Modality, Recipe
from core.learning.training.card import finished_model
from core.learning.training.checkpoint import CHECKPOINT_FILE, Run, resumed_run, save_checkpoint
from core.learning.training.curve import CurvePoint, write_curve
from core.learning.training.stepping import MEMORY_ADVICE, Stepper, seed_torch
from core.learning.training.weights import pretrained
from core.outcomes import BROWNING, Outcome
from core.progress import Progress, no_progress

NORMALISING_IMAGES = 4
"""Of each training scan."""
MOST_STEPS_UNCHECKED = 20
"""Looking at the loss makes a GPU wait."""


@dataclass(frozen=True)
class Trained:
    model: Model
    curve: list[CurvePoint]


def train(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: Recipe,
    *,
    task: str,
    resume_folder: Path,
    at_cutting: Sequence[Example] = (),
    outcome: Outcome = BROWNING,
    simulated: bool = False,
    provenance: dict[str, str] | None = None,
    checkpoint_seconds: float = 60.0,
    progress: Progress = no_progress,
) -> Trained:
    """Trains a network, and keeps the weights with the least validation MAE. The caches decide the modality.

    A disorder is plainest `at_cutting`, so such scans of training apples come first, for `recipe.warm_up`.
    The folder gets the growing curve and a checkpoint, from which the same call goes on after a kill.
    """
    progress(0.0, "Loading the network")
    modality, device = _checked_modality(training, validation, at_cutting, recipe), best_device()
    resume_folder.mkdir(parents=True, exist_ok=True)
    facts = [
        [(e.apple_id, e.score, e.cache.parts[-2:]) for e in side]
        for side in (training, validation, at_cutting)
    ]
    warm_up_steps = int(recipe.warm_up * recipe.steps) if at_cutting else 0
    identity = hashlib.sha256(repr((recipe, outcome, facts)).encode()).hexdigest()
    with memory_advice(MEMORY_ADVICE):
        seed_torch(recipe.seed, device)
        stepper = Stepper(untrained_network(recipe, modality, training, outcome), recipe, modality, device)
        run = resumed_run(identity, stepper, resume_folder) or Run(identity)
        write_curve(run.curve, resume_folder)
        saved_at = time.monotonic()
        for _ in _steps(run, stepper, recipe, training, at_cutting, warm_up_steps):
            if run.step % recipe.validate_every == 0 or run.step == recipe.steps:
                _validate(run, stepper, validation, recipe, may_keep=run.step > warm_up_steps)
                write_curve(run.curve[-1:], resume_folder, append=True)
            if time.monotonic() - saved_at >= checkpoint_seconds:
                save_checkpoint(run, stepper, resume_folder)
                saved_at = time.monotonic()
            best = f", best validation MAE {run.best_mae:.2f}" if run.best_step else ""
            progress(run.step / recipe.steps, f"Step {run.step} of {recipe.steps}{best}")
        stepper.network.load_state_dict(run.best_state)
        model = finished_model(
            stepper.network,
            run,
            training,
            validation,
            recipe,
            task=task,
            at_cutting=at_cutting,
            simulated=simulated,
            provenance=provenance or {},
        )
    (resume_folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return Trained(model, run.curve)


def _checked_modality(
    training: Sequence[Example], validation: Sequence[Example], at_cutting: Sequence[Example], recipe: Recipe
) -> Modality:
    if len({example.score for example in training}) < 2 or not validation:
        raise InputError(
            "Training needs apples with at least two different scores, and apples to validate on."
        )
    if shared := {example.apple_id for example in (*training, *at_cutting)} & {
        example.apple_id for example in validation
    }:
        raise ValueError(f"apples {sorted(shared)} are in both training and validation")
    modality = read_prepared(training[0].cache).origin.framing.modality
    for example in (*training, *validation, *at_cutting):
        if read_prepared(example.cache).origin.framing != recipe.framing(modality):
            raise InputError(
                f"{example.cache}: was prepared for another modality or recipe. Prepare it again."
            )
    return modality


@torch.no_grad()
def untrained_network(
    recipe: Recipe, modality: Modality, training: Sequence[Example], outcome: Outcome = BROWNING
) -> Regressor:
    """Builds the network to start from, which gives every image the training apples' mean score."""
    network = pretrained(recipe, outcome)
    flesh = float(np.median([read_prepared(example.cache).origin.level for example in training]))
    sums = np.zeros(3)
    for image in spread_images(training, most=NORMALISING_IMAGES):
        # As in the CT paper, a slice counts without the air around the fruit, and a radiograph whole.
        values = image[ndimage.binary_fill_holes(image > flesh / 2)] if modality == "ct" else image
        sums += values.size, values.sum(dtype=float), np.square(values, dtype=float).sum()
    mean, square = sums[1:] / sums[0]
    network.mean.fill_(mean)
    network.deviation.fill_(np.sqrt(square - mean**2))
    if recipe.window and modality == "ct":
        network.flesh.fill_(flesh)
        network.window_share.fill_(WINDOW_SHARE)
    network.head.weight.zero_()
    network.head.bias.fill_((np.mean([example.score for example in training]) - outcome.low) / outcome.span)
    return network


def _steps(
    run: Run,
    stepper: Stepper,
    recipe: Recipe,
    training: Sequence[Example],
    at_cutting: Sequence[Example],
    warm_up_steps: int,
) -> Iterator[None]:
    """Pauses after each step. The next batch is read meanwhile."""
    own, first = (Sampler(side, batch=recipe.batch, seed=recipe.seed) for side in (training, at_cutting))

    def batch(step: int) -> tuple[torch.Tensor, np.ndarray, np.random.Generator]:
        rng = np.random.default_rng([recipe.seed, 0, step])
        images, scores = (first if step < warm_up_steps else own).draw(step, rng)
        return stepper.stage(images, rng), scores, rng

    began = time.monotonic() - run.seconds
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(batch, run.step)
        while run.step < recipe.steps:
            ready, coming = coming.result(), reader.submit(batch, run.step + 1)
            run.errors.append(stepper.step(run.step, *ready))
            run.step, run.seconds = run.step + 1, time.monotonic() - began
            if run.step % MOST_STEPS_UNCHECKED == 0:
                _check_finite(float(run.errors[-1]), run, recipe)
            yield


def _validate(
    run: Run, stepper: Stepper, validation: Sequence[Example], recipe: Recipe, *, may_keep: bool
) -> None:
    network, most, began = stepper.network, recipe.validation_images, time.monotonic()
    with stepper.autocast():
        outputs = score_images(network.eval(), spread_images(validation, most=most))
    network.train()
    scores = np.array([example.score for example in validation])[owners(validation, most=most)]
    training_mae = float(torch.stack(run.errors).mean())
    _check_finite(training_mae + float(outputs.sum()), run, recipe)
    mae = float(np.abs(outputs - scores).mean())
    run.curve.append(CurvePoint(run.step, run.seconds + time.monotonic() - began, training_mae, mae))
    run.errors.clear()
    if may_keep and mae < run.best_mae:
        run.best_mae, run.best_step = mae, run.step
        run.best_state = {name: tensor.clone() for name, tensor in network.state_dict().items()}


def _check_finite(error: float, run: Run, recipe: Recipe) -> None:
    if not np.isfinite(error):
        raise InputError(
            f"The loss became NaN by step {run.step}. Lower the rate (now {recipe.rate:g}) or set "
            'precision to "float32"; if it goes on, check the weights and the scans.'
        )
