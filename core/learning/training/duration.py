"""How long training will take, from a few steps on this hardware."""

import time
from collections.abc import Callable

import numpy as np
import torch

from core.device import release_gpu_memory
from core.learning.devices import memory_advice, on_chosen_device
from core.learning.inputs.prepared import STORED
from core.learning.network import Regressor
from core.learning.prediction import score_images
from core.learning.recipe import Modality, Recipe
from core.learning.training.stepping import MEMORY_ADVICE, Stepper

TIMED_SECONDS = 0.5


def estimate_training_seconds(recipe: Recipe, modality: Modality, *, validation_scans: int) -> float:
    """Times one network's training on this process's cores, less start-up. It needs no weights or scans."""
    rng = np.random.default_rng(recipe.seed)
    images = rng.random((recipe.batch, *recipe.framing(modality).shape)).astype(STORED)
    scores = rng.uniform(1, 4, recipe.batch).astype(np.float32)

    @memory_advice(MEMORY_ADVICE)
    def timed(device: torch.device) -> tuple[float, float]:
        stepper = Stepper(Regressor(recipe), recipe, modality, device)

        def take_step() -> float:  # As the last of its run, which no compiling would repay.
            return float(stepper.step(recipe.steps - 1, stepper.stage(images, rng), scores, rng))

        for _ in range(stepper.settling_steps):
            take_step()
        step = _seconds(take_step)
        with stepper.autocast():
            return step, _seconds(lambda: score_images(stepper.network.eval(), images)) / recipe.batch

    step, image = on_chosen_device("Training", timed)
    release_gpu_memory()  # The training itself follows, in other processes.
    validated = validation_scans * min(recipe.validation_images, recipe.images_per_scan)
    return recipe.steps * step + -(-recipe.steps // recipe.validate_every) * validated * image


def _seconds(work: Callable[[], object]) -> float:
    work()  # The first call chooses kernels and reserves memory.
    times: list[float] = []
    while sum(times) < TIMED_SECONDS:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))
