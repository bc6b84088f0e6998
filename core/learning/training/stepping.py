"""One step of training, on either kind of device."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from core.learning.devices import has_bfloat16, sent_to, staged_for
from core.learning.network import Forward, Regressor, on_device
from core.learning.recipe import Modality, Recipe
from core.learning.training.augmentation import (
    blended,
    variation_for,
    warp_batch,
    warp_with_albumentations,
    with_gain,
    with_noise,
)
from core.learning.training.replay import Pass, PassTrial, fastest_pass

WARM_UP = 0.1
"""The share of a cycle in which the rate rises."""
BLENDED_SHARE = 0.6
"""Of the steps. Blends are smoother than real images, so a network that ended on them scores too high."""
SETTLING_STEPS = {"cuda": 4}
"""The step from which a device replays. The output layer starts at zero, so at the very first step there is
no gradient below it by which to check a replay."""
MEMORY_ADVICE = "Lower batch or image_size in the training settings, or use the quick preset."


class _AdamW(torch.optim.AdamW):
    def _accelerator_graph_capture_health_check(self) -> None:
        """Torch asks the card whether a graph is being recorded, even for weights on the CPU.

        A card that has failed answers with its error, and no step of ours is ever recorded.
        """


class Stepper:
    def __init__(self, network: Regressor, recipe: Recipe, modality: Modality, device: torch.device) -> None:
        self.network = on_device(network, device).train()
        self.optimiser = _AdamW(
            network.parameters(), recipe.rate, weight_decay=recipe.weight_decay, fused=True
        )
        self._recipe, self._device = recipe, device
        self._variation = variation_for(recipe, modality)
        mixed = recipe.precision == "mixed" and has_bfloat16(device)
        self.settling_steps = SETTLING_STEPS.get(device.type, 0)
        """Only after so many do steps run at their full speed."""
        self._steps_taken = 0
        self.autocast = partial(torch.autocast, device.type, torch.bfloat16, enabled=mixed)
        self._pass_through = partial(_plain_pass, self.network, self.autocast)
        self._pass = self._pass_through(self.network)

    def stage(self, images: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        """Does the CPU's part of making a batch, which can be done while the step before it runs."""
        if self._recipe.augmenter == "albumentations":
            images = warp_with_albumentations(images, self._variation, rng)
        return staged_for(images, self._device)[:, None]

    def step(
        self, number: int, staged: torch.Tensor, scores: np.ndarray, rng: np.random.Generator
    ) -> torch.Tensor:
        """Trains on one batch, and returns its MAE as a tensor, so that nothing waits for a GPU."""
        recipe = self._recipe
        seed_torch(int(rng.integers(2**63)), self._device)
        images = staged.to(self._device, non_blocking=True).float()
        targets = sent_to(scores, self._device)
        if recipe.augmenter == "batched":
            images = warp_batch(images, self._variation, rng)
        if recipe.blend:
            images = with_gain(images, rng)
            if number < BLENDED_SHARE * recipe.steps:
                images, targets = blended(images, targets, rng)
        images = with_noise(images, self._variation, rng)
        self._steps_taken += 1
        if self._steps_taken == self.settling_steps:
            trial = PassTrial(self.network, images)
            self._pass = fastest_pass(self._pass_through, trial, steps_left=recipe.steps - number)
        error = self._pass(images, targets)
        self.optimiser.param_groups[0]["lr"] = rate_at(number, recipe)
        self.optimiser.step()
        return error


def _plain_pass(network: Regressor, autocast: Callable[[], torch.autocast], forward: Forward) -> Pass:
    """`forward` is the network, or a compiled form of it."""

    def take(images: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        with autocast():
            outputs = forward(images)
        error = (outputs - targets).abs().mean()
        network.zero_grad()
        (error / network.outcome.span).backward()
        return error.detach()

    return take


def seed_torch(seed: int, device: torch.device) -> None:
    """Seeds noise and dropped layers. `torch.manual_seed` would take longer than a small step."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def rate_at(step: int, recipe: Recipe) -> float:
    """Returns the learning rate at a step."""
    if recipe.schedule == "constant":
        return recipe.rate
    done = (step + 0.5) / recipe.steps
    falling = (1 + math.cos(math.pi * max(done - WARM_UP, 0) / (1 - WARM_UP))) / 2
    return recipe.rate * min(done / WARM_UP, falling)
