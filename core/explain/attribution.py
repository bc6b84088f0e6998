"""Integrated Gradients, with steps added where the path needs them until the map can be trusted.

The path is cut into a few parts, each integrated by the midpoint rule. Cutting a part's steps in three keeps
its midpoints, so no gradient is computed twice, and a part need hold only their sum.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from core.errors import InputError
from core.explain.result import MAP_TOLERANCE, Heatmap
from core.learning.devices import batch_pixels, sent_to
from core.learning.network import Forward
from core.learning.precision import HalfPrecision
from core.learning.prediction import batches_on
from core.outcomes import BROWNING

PARTS = 8
BACKWARD_COST = 4
"""Batches are so many times smaller than for scoring, since gradients need every layer's activations."""
GRADIENT_TOLERANCE = 0.02
"""How far float16 may move an image's gradient, as a share of its Euclidean norm."""
HALF_GAIN = 1024
"""On the output, and taken off again: one pixel's gradient in a large image would underflow in float16."""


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
        """Scores `[row, column]` images that lie on the host."""
        return self.batch_scores(batches_on(self.device, images))

    @torch.no_grad()
    def batch_scores(self, batches: Iterable[torch.Tensor]) -> np.ndarray:
        """Scores batches that lie on the device, and waits for it only once."""
        outputs = [
            torch.stack([self.network(_turned(batch, way)) for way in range(self.orientations)]).mean(0)
            for batch in batches
        ]
        return torch.cat(outputs).cpu().numpy().astype(float)

    def batch_size(self, pixels: int) -> int:
        """Says how many images of so many pixels to take at once."""
        return 1 + batch_pixels(self.device) // BACKWARD_COST // pixels

    def gradients(self, images: torch.Tensor) -> torch.Tensor:
        """Computes the gradient of each image's score, as `[image, row, column]`."""
        work = partial(self._gradients, images)
        return self.half.run(work, _gradients_agree) if self.half else work(self.network)

    @torch.enable_grad()
    def _gradients(self, images: torch.Tensor, network: Forward) -> torch.Tensor:
        gain, images = 1 if network is self.network else HALF_GAIN, images.detach().requires_grad_()
        ways = [
            torch.autograd.grad(gain * network(_turned(images, way)).sum(), images)[0]
            for way in range(self.orientations)
        ]
        return torch.stack(ways).mean(0)[:, 0] / gain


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
        path.refine(part)
    return heatmap


class _Path:
    """Places on it run from 0 at the baseline to `PARTS` at the image.

    Its images and maps lie on the scorer's device: a host makes them slower than a GPU uses them.
    """

    def __init__(self, scorer: Scorer, image: np.ndarray, baseline: np.ndarray) -> None:
        self._scorer, self._batch = scorer, scorer.batch_size(image.size)
        self._baseline, end = sent_to(np.stack([baseline, image]), scorer.device)
        self._stride = (end - self._baseline) / PARTS
        joints = torch.cat([self._images(sent_to(np.arange(PARTS), scorer.device)), end[None, None]])
        self._scores = scorer.batch_scores(joints.split(self._batch))
        if not np.isfinite(self._scores).all():
            raise InputError("The network's output is not a number. Train it again.")
        self.steps = np.full(PARTS, 3)
        self.map_errors = np.zeros(PARTS)
        """How far each part's map may be from the exact one."""
        # One step a part is always refined, so both are taken together, in fuller batches.
        parts = range(PARTS)
        wholes = [np.array([[part, part + 1]]) for part in parts]
        self._maps, thirds = self._summed_maps([*wholes, *map(self._outer_thirds, parts)]).split(PARTS)
        self._join(slice(None), thirds)

    def refine(self, part: int) -> None:
        """Cuts the part's steps in three. The middle thirds keep the old gradients."""
        self.steps[part] *= 3
        self._join(slice(part, part + 1), self._summed_maps([self._outer_thirds(part)]))

    def completeness_errors(self) -> np.ndarray:
        return np.abs(self._maps.sum((1, 2), dtype=torch.float64).cpu().numpy() - np.diff(self._scores))

    def heatmap(self) -> Heatmap:
        total, (first, *_, last) = self._maps.sum(0), self._scores.tolist()
        map_error = float(np.linalg.norm(self.map_errors) / (float(total.norm()) or 1))
        return Heatmap(total.cpu().numpy(), last, first, map_error, int(self.steps.sum()), self._scorer.span)

    def _join(self, parts: slice, outer_thirds: torch.Tensor) -> None:
        finer = self._maps[parts] / 3 + outer_thirds
        # At a ReLU's kinks the error falls only as the step does, which leaves half of this change.
        self.map_errors[parts] = (finer - self._maps[parts]).norm(dim=(1, 2)).cpu().numpy() / 2
        self._maps[parts] = finer

    def _outer_thirds(self, part: int) -> np.ndarray:
        """The start and end of each of the part's steps that has no gradient yet."""
        numbers = np.flatnonzero(np.arange(self.steps[part]) % 3 != 1)
        return part + (numbers[:, None] + [0, 1]) / self.steps[part]

    def _summed_maps(self, groups: Sequence[np.ndarray]) -> torch.Tensor:
        """One map for each group of steps, which are given as `[step, (start, end)]`."""
        steps, owners = np.concatenate(groups), np.repeat(np.arange(len(groups)), list(map(len, groups)))
        table = sent_to(np.column_stack([steps.mean(1), np.diff(steps), owners]), self._scorer.device)
        sums = self._stride.new_zeros((len(groups), *self._stride.shape))
        for batch in table.split(self._batch):
            middles, lengths, owner = batch.T
            gradients = self._scorer.gradients(self._images(middles))
            sums.index_add_(0, owner.long(), gradients * lengths[:, None, None])
        return sums.mul_(self._stride)

    def _images(self, places: torch.Tensor) -> torch.Tensor:
        return self._baseline + places[:, None, None, None] * self._stride
