"""Integrated Gradients, with steps added where the path needs them until the map can be trusted.

The path is cut into a few parts, each integrated by the midpoint rule. Cutting a part's steps in three keeps
its midpoints, so no gradient is computed twice, and a part need hold only their sum.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import torch
from captum.attr import IntegratedGradients

from core.errors import InputError
from core.explain.result import MAP_TOLERANCE, Heatmap
from core.learning.devices import batch_pixels, sent_to
from core.learning.precision import HalfPrecision
from core.outcomes import BROWNING

PARTS = 8
BACKWARD_COST = 4
"""Batches are so many times smaller than for scoring, since gradients need every layer's activations."""
GRADIENT_TOLERANCE = 0.02
"""How far float16 may move an image's gradient, as a share of its Euclidean norm."""
HALF_GAIN = 1024
"""On the output, and taken off again: one pixel's gradient in a large image would underflow in float16."""

Forward = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Scorer:
    """A network from `[image, 1, row, column]` to `[image]`, averaged over some flips and turns."""

    network: Forward
    device: torch.device
    orientations: int = 1
    """1 leaves images as they are, 2 adds their left-right mirror, and 8 all quarter turns of both."""
    half: HalfPrecision | None = None
    """Of the same network, for gradients alone. Scores stay in float32, and so check a map's sum."""
    span: float = BROWNING.span
    """Of the scale that the network scores on."""

    def scores(self, images: Iterable[np.ndarray]) -> np.ndarray:
        with torch.no_grad():
            outputs = [
                torch.stack([self.network(_turned(batch, way)) for way in range(self.orientations)]).mean(0)
                for batch in self._batches(images)
            ]
        return torch.cat(outputs).cpu().numpy().astype(float)

    def gradients(self, starts: Iterable[np.ndarray], ends: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Takes one step of Integrated Gradients from each start to its end, not yet times their gap."""
        for start, end in zip(self._batches(starts), self._batches(ends), strict=True):
            step = partial(self._step, start, end)
            yield from (
                (self.half.run(step, _gradients_agree) if self.half else step(self.network)).cpu().numpy()
            )

    def _step(self, start: torch.Tensor, end: torch.Tensor, network: Forward) -> torch.Tensor:
        gain = 1 if network is self.network else HALF_GAIN
        method = IntegratedGradients(
            lambda images, way: gain * network(_turned(images, way)), multiply_by_inputs=False
        )
        ways = [
            method.attribute(end, start, additional_forward_args=way, n_steps=1, method="gausslegendre")
            for way in range(self.orientations)
        ]
        return torch.stack(ways).mean(0)[:, 0].detach() / gain

    def _batches(self, images: Iterable[np.ndarray]) -> Iterator[torch.Tensor]:
        waiting, pixels = iter(images), batch_pixels(self.device) // BACKWARD_COST
        for first in waiting:
            yield sent_to(np.stack([first, *islice(waiting, pixels // first.size)]), self.device)[:, None]


def _turned(images: torch.Tensor, way: int) -> torch.Tensor:
    turns, mirrored = divmod(way, 2)
    return (images.flip(-1) if mirrored else images).rot90(turns, (-2, -1)) if way else images


def _gradients_agree(found: torch.Tensor, exact: torch.Tensor) -> bool:
    return bool(((found - exact).norm(dim=(1, 2)) <= GRADIENT_TOLERANCE * exact.norm(dim=(1, 2))).all())


def attribute(scorer: Scorer, image: np.ndarray, baseline: np.ndarray, *, most_steps: int) -> Heatmap:
    """Maps the gain from baseline to image, both float32 `[row, column]`. The map may not converge."""
    in_half = scorer.half is not None and scorer.half.in_use
    heatmap = _integrated(_Path(scorer, image, baseline), most_steps)
    if in_half and not heatmap.converged:
        return attribute(replace(scorer, half=None), image, baseline, most_steps=most_steps)
    return heatmap


def _integrated(path: "_Path", most_steps: int) -> Heatmap:
    while not (heatmap := path.heatmap()).converged:
        faults = path.map_errors**2 if heatmap.map_error > MAP_TOLERANCE else path.completeness_errors()
        part = int(np.argmax(faults / path.steps))
        if heatmap.steps + 2 * path.steps[part] > most_steps:
            break
        path.refine([part])
    return heatmap


class _Path:
    """Places on it run from 0 at the baseline to `PARTS` at the image."""

    def __init__(self, scorer: Scorer, image: np.ndarray, baseline: np.ndarray) -> None:
        self._scorer, self._baseline, self._stride = scorer, baseline, (image - baseline) / PARTS
        self._scores = scorer.scores(chain(self._images(np.arange(PARTS)), [image]))
        if not np.isfinite(self._scores).all():
            raise InputError("The network's output is not a number. Train it again.")
        self._maps = np.stack(list(self._step_maps(np.arange(PARTS), np.arange(PARTS) + 1)))
        self.steps = np.ones(PARTS, int)
        self.map_errors = np.zeros(PARTS)
        """How far each part's map may be from the exact one."""
        self.refine(range(PARTS))

    def refine(self, parts: Sequence[int]) -> None:
        """Adds the outer thirds of these parts' steps. The middle thirds keep the old gradients."""
        self.steps[list(parts)] *= 3
        added = [(part, step) for part in parts for step in range(self.steps[part]) if step % 3 != 1]
        owners, numbers = np.transpose(added)
        step_maps = self._step_maps(*(owners + (numbers + end) / self.steps[owners] for end in (0, 1)))
        for part in parts:
            finer = self._maps[part] / 3 + sum(islice(step_maps, 2 * self.steps[part] // 3))
            # At a ReLU's kinks the error falls only as the step does, which leaves half of this change.
            self.map_errors[part] = np.linalg.norm(finer - self._maps[part]) / 2
            self._maps[part] = finer

    def completeness_errors(self) -> np.ndarray:
        return np.abs(self._maps.sum((1, 2), dtype=float) - np.diff(self._scores))

    def heatmap(self) -> Heatmap:
        values, (first, *_, last) = self._maps.sum(0), self._scores.tolist()
        map_error = float(np.linalg.norm(self.map_errors) / (np.linalg.norm(values) or 1))
        return Heatmap(values, last, first, map_error, int(self.steps.sum()), self._scorer.span)

    def _images(self, places: np.ndarray) -> Iterator[np.ndarray]:
        return (self._baseline + place * self._stride for place in places.tolist())

    def _step_maps(self, starts: np.ndarray, ends: np.ndarray) -> Iterator[np.ndarray]:
        gradients = self._scorer.gradients(self._images(starts), self._images(ends))
        for gradient, length in zip(gradients, (ends - starts).tolist(), strict=True):
            yield gradient * self._stride * length
