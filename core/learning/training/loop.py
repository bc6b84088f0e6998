"""Training one network. It is given no test apples, so nothing of them can reach the model."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage

from core.errors import InputError
from core.learning.devices import memory_advice, on_chosen_device
from core.learning.inputs.examples import Example, Sampler, TrainingScans, owners, spread_images
from core.learning.inputs.prepared import read_prepared
from core.learning.model import Model
from core.learning.network import WINDOW_SHARE, Regressor
from core.learning.prediction import score_images
from core.learning.recipe import Modality, Recipe
from core.learning.training.card import finished_model
from core.learning.training.checkpoint import (
    CHECKPOINT_FILE,
    Checkpoint,
    Run,
    read_checkpoint,
    save_checkpoint,
)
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
    scans: TrainingScans,
    recipe: Recipe,
    *,
    task: str,
    resume_folder: Path,
    outcome: Outcome = BROWNING,
    simulated: bool = False,
    provenance: dict[str, str] | None = None,
    checkpoint_seconds: float = 60.0,
    progress: Progress = no_progress,
) -> Trained:
    """Trains a network, and keeps the weights with the least validation MAE. The caches decide the modality.

    The folder gets the growing curve and a checkpoint. From that the same call goes on after a kill, and the
    CPU after a failure of the GPU.
    """
    progress(0.0, "Loading the network")
    modality = _checked_modality(scans, recipe)
    resume_folder.mkdir(parents=True, exist_ok=True)
    facts = [[(e.apple_id, e.score, e.cache.parts[-2:]) for e in side] for side in scans.sides]
    identity = hashlib.sha256(repr((recipe, outcome, facts)).encode()).hexdigest()

    @memory_advice(MEMORY_ADVICE)
    def train_on(device: torch.device) -> Trained:
        seed_torch(recipe.seed, device)
        start = read_checkpoint(resume_folder, identity, recipe, outcome) or Checkpoint(
            Run(identity), _network_for(scans.training, recipe, modality, outcome)
        )
        run, stepper = start.run, Stepper(start.network, recipe, modality, device)
        if start.optimiser:
            stepper.optimiser.load_state_dict(start.optimiser)
        run.errors = [error.to(device) for error in run.errors]
        write_curve(run.curve, resume_folder)
        saved_at = time.monotonic()
        for _ in _steps(run, stepper, recipe, scans):
            if run.step % recipe.validate_every == 0 or run.step == recipe.steps:
                _validate(run, stepper, recipe, scans)
                write_curve(run.curve[-1:], resume_folder, append=True)
            if time.monotonic() - saved_at >= checkpoint_seconds:
                save_checkpoint(run, stepper, resume_folder)
                saved_at = time.monotonic()
            best = f", best validation MAE {run.best_mae:.2f}" if run.best_step else ""
            progress(run.step / recipe.steps, f"Step {run.step} of {recipe.steps}{best}")
        stepper.network.load_state_dict(run.best_state)
        model = finished_model(
            stepper.network, run, scans, recipe, task=task, simulated=simulated, provenance=provenance or {}
        )
        return Trained(model, run.curve)

    trained = on_chosen_device("Training", train_on)
    (resume_folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return trained


def _checked_modality(scans: TrainingScans, recipe: Recipe) -> Modality:
    modality = read_prepared(scans.training[0].cache).origin.framing.modality
    for example in chain(*scans.sides):
        if read_prepared(example.cache).origin.framing != recipe.framing(modality):
            raise InputError(
                f"{example.cache}: was prepared for another modality or recipe. Prepare it again."
            )
    return modality


def _network_for(
    training: Sequence[Example], recipe: Recipe, modality: Modality, outcome: Outcome
) -> Regressor:
    flesh = float(np.median([read_prepared(example.cache).origin.level for example in training]))
    score = float(np.mean([example.score for example in training]))
    images = spread_images(training, most=NORMALISING_IMAGES)
    return untrained_network(recipe, modality, images, flesh=flesh, score=score, outcome=outcome)


@torch.no_grad()
def untrained_network(
    recipe: Recipe,
    modality: Modality,
    images: Iterable[np.ndarray],
    *,
    flesh: float,
    score: float,
    outcome: Outcome = BROWNING,
) -> Regressor:
    """Builds the network to start from. It is normalised for these images, and gives any image `score`."""
    network, sums = pretrained(recipe, outcome), np.zeros(3)
    for image in images:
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
    network.head.bias.fill_((score - outcome.low) / outcome.span)
    return network


def _steps(run: Run, stepper: Stepper, recipe: Recipe, scans: TrainingScans) -> Iterator[None]:
    """Pauses after each step. The next batch is read meanwhile."""
    own, first = (
        Sampler(side, batch=recipe.batch, seed=recipe.seed) for side in (scans.training, scans.at_cutting)
    )

    def batch(step: int) -> tuple[torch.Tensor, np.ndarray, np.random.Generator]:
        rng = np.random.default_rng([recipe.seed, 0, step])
        images, scores = (first if step < scans.warm_up_steps(recipe) else own).draw(step, rng)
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


def _validate(run: Run, stepper: Stepper, recipe: Recipe, scans: TrainingScans) -> None:
    validation = scans.validation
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
    if run.step > scans.warm_up_steps(recipe) and mae < run.best_mae:
        run.best_mae, run.best_step = mae, run.step
        run.best_state = {name: tensor.clone() for name, tensor in network.state_dict().items()}


def _check_finite(error: float, run: Run, recipe: Recipe) -> None:
    if not np.isfinite(error):
        raise InputError(
            f"The loss became NaN by step {run.step}. Lower the rate (now {recipe.rate:g}) or set "
            'precision to "float32"; if it goes on, check the weights and the scans.'
        )
