"""Random changes to training images. Sizes are the CT paper's, given for its 690 pixels."""

import os
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from core.learning.devices import sent_to
from core.learning.recipe import Modality, Recipe
from core.parallel import core_count, in_threads

PAPER_PIXELS = 690
ELASTIC_NODES = 8
GAIN, WIDE_SCALE = 0.07, 0.15
"""For recipes that blend: about as much as sound apples differ in density and in size."""
WIDE_NOISE = {"ct": 0.035, "radiograph": 0.05}
BLEND_ALPHA = 0.4
"""Of the beta distribution from which mixup draws: most blends are close to one of their two images."""


@dataclass(frozen=True)
class Variation:
    """The most that an image is changed. It is also mirrored left to right half of the time."""

    quarter_turns: bool
    turn_deg: float
    scale: tuple[float, float]
    shear_deg: float
    shift_pixels: float
    elastic: tuple[tuple[float, float], ...]
    """Alpha and sigma of each kind. None at all is as likely as each."""
    noise: float
    """A standard deviation in the image's own units, on half of the images."""


PAPER_VARIATION = {
    "ct": Variation(True, 45, (0.95, 1.05), 10, 10, ((2000, 45), (1000, 35), (500, 25)), 0.1),
    "radiograph": Variation(False, 12, (1 / 1.087, 1.087), 13.8, 0, ((288, 23), (575, 23)), 0.0024),
}
"""From the authors' published scripts."""


def variation_for(recipe: Recipe, modality: Modality) -> Variation:
    """Gives the paper's variation or, for a recipe that blends, one that suits small images of few fruit."""
    paper = PAPER_VARIATION[modality]
    if not recipe.blend:
        return paper
    return replace(paper, scale=(1 - WIDE_SCALE, 1 + WIDE_SCALE), shift_pixels=10, noise=WIDE_NOISE[modality])


def warp_batch(images: torch.Tensor, variation: Variation, rng: np.random.Generator) -> torch.Tensor:
    """Warps all of `[image, 1, row, column]` in one resampling, on the device where they are."""
    count, _, rows, columns = images.shape
    # Sampling grids run from -1 to 1 along both sides, so the turns are made in units of the width.
    aspect = np.array([1, rows / columns])
    matrices = _random_matrices(count, variation, rng) * aspect / aspect[:, None]
    shifts = rng.uniform(-1, 1, (count, 2, 1)) * 2 * variation.shift_pixels / PAPER_PIXELS / aspect[:, None]
    # The root mean square of uniform noise that has been blurred by sigma and multiplied by alpha.
    sizes = [
        0,
        *(alpha / sigma / np.sqrt(12 * np.pi) * 2 / PAPER_PIXELS for alpha, sigma in variation.elastic),
    ]
    nodes = rng.standard_normal((count, 2, ELASTIC_NODES, ELASTIC_NODES)) / aspect[:, None, None]
    nodes *= rng.choice(sizes, (count, 1, 1, 1))
    # An affine map is linear between nodes, so it is added there and spread together with the rest.
    places = np.stack(
        np.meshgrid(*(np.linspace(-1, 1, ELASTIC_NODES) * (1 - 1 / n) for n in (columns, rows)))
    )
    nodes += (matrices @ places.reshape(2, -1) + shifts).reshape(nodes.shape)
    grid = functional.interpolate(_like(images, nodes), (rows, columns), mode="bilinear", align_corners=True)
    return functional.grid_sample(
        images, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False
    )


def warp_with_albumentations(
    images: np.ndarray, variation: Variation, rng: np.random.Generator
) -> np.ndarray:
    """Warps `[image, row, column]` as `warp_batch` does, but with the paper's library on the CPU."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # It would go online as it is imported.
    import albumentations
    import cv2

    seeds, warped = rng.integers(2**31, size=len(images)).tolist(), np.empty(images.shape, np.float32)
    size, shift = images.shape[2] / PAPER_PIXELS, variation.shift_pixels / PAPER_PIXELS

    def warp(indices: np.ndarray) -> None:
        border = cv2.BORDER_REPLICATE
        flips = albumentations.D4() if variation.quarter_turns else albumentations.HorizontalFlip()
        affine = albumentations.Affine(
            scale=variation.scale,
            translate_percent=(-shift, shift),
            rotate=(-variation.turn_deg, variation.turn_deg),
            shear=(-variation.shear_deg, variation.shear_deg),
            border_mode=border,
            p=1,
        )
        elastic = [
            albumentations.ElasticTransform(
                alpha * size**2, sigma * size, noise_distribution="uniform", border_mode=border
            )
            for alpha, sigma in variation.elastic
        ]
        any_elastic = albumentations.OneOf(elastic, p=1 - 1 / (len(elastic) + 1))
        pipeline = albumentations.Compose([flips, affine, any_elastic])
        for index in indices:
            pipeline.set_random_seed(seeds[index])
            warped[index] = pipeline(image=images[index].astype(np.float32))["image"]

    in_threads(warp, np.array_split(np.arange(len(images)), min(core_count(), len(images))))
    return warped


def with_gain(images: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Changes each image's level slightly, so that a network cannot know its few apples by their density."""
    return images * _like(images, rng.uniform(1 - GAIN, 1 + GAIN, (len(images), 1, 1, 1)))


def blended(
    images: torch.Tensor, scores: torch.Tensor, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Mixes each image and its score with its neighbour's (mixup), which hides an apple's own texture."""
    share = _like(images, rng.beta(BLEND_ALPHA, BLEND_ALPHA, len(images)))
    return images.lerp(images.roll(1, 0), share.view(-1, 1, 1, 1)), scores.lerp(scores.roll(1), share)


def with_noise(images: torch.Tensor, variation: Variation, rng: np.random.Generator) -> torch.Tensor:
    """Adds random noise to images."""
    sizes = rng.uniform(-variation.noise, variation.noise, (len(images), 1, 1, 1)).clip(0)
    return images + torch.randn_like(images) * _like(images, sizes)


def _random_matrices(count: int, variation: Variation, rng: np.random.Generator) -> np.ndarray:
    turn = np.radians(rng.uniform(-1, 1, count) * variation.turn_deg)
    if variation.quarter_turns:
        turn += rng.integers(4, size=count) * np.pi / 2
    cos, sin = np.cos(turn), np.sin(turn)
    across, up = rng.uniform(*variation.scale, (2, count))
    across *= rng.choice([-1, 1], count)
    shear = np.tan(np.radians(rng.uniform(-1, 1, count) * variation.shear_deg))
    turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    return turns @ np.array([[across, shear], [np.zeros(count), up]]).transpose(2, 0, 1)


def _like(images: torch.Tensor, values: np.ndarray) -> torch.Tensor:
    return sent_to(values.astype(np.float32), images.device)
