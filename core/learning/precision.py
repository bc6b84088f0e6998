"""Float16 for a trained network on a GPU, for as long as it gives what float32 does."""

import copy
from collections.abc import Callable

import torch

from core.learning.devices import memory_advice
from core.learning.network import Regressor
from core.learning.recipe import Recipe

HALF_DEVICES = ("cuda",)
CHECKED_IMAGES = 8


class HalfPrecision:
    """For one kind of work. It holds float16 weights, which autocast would cast anew for every batch."""

    def __init__(self, network: Regressor, recipe: Recipe) -> None:
        self._full, self._unchecked = network, CHECKED_IMAGES
        self._half: Regressor | None = None
        if recipe.precision == "mixed" and network.mean.device.type in HALF_DEVICES:
            with memory_advice():
                self._half = copy.deepcopy(network)
                self._half.body.half()  # Normalising, pooling and the output layer stay in float32.

    @property
    def in_use(self) -> bool:
        return self._half is not None

    def run(
        self, work: Callable[[Regressor], torch.Tensor], agree: Callable[[torch.Tensor, torch.Tensor], bool]
    ) -> torch.Tensor:
        """Runs `work` on one batch, `[image, ...]`. `agree` is given its results in float16 and in float32.

        The first batches are done in both. One that disagrees, or any that is not finite, ends float16.
        """
        if self._half is not None:
            found = work(self._half)
            if found.isfinite().all() and (self._unchecked <= 0 or agree(found, work(self._full))):
                self._unchecked -= len(found)
                return found
            self._half = None
        return work(self._full)
