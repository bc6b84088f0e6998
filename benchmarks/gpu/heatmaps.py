"""Integrated Gradients at the paper's size, for a network that has learned a simulated fruit's browning."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch

from benchmarks.gpu.timing import Bench
from core.ct.anatomy.labelling import find_anatomy
from core.explain.attribution import Scorer, attribute
from core.explain.explanation import MOST_STEPS
from core.learning.inputs.prepared import Prepared
from core.learning.inputs.slices import prepare_slices
from core.learning.network import Regressor, folded
from core.learning.precision import HalfPrecision
from core.learning.recipe import PAPER, Recipe
from core.learning.training.loop import untrained_network
from core.learning.training.stepping import Stepper
from core.simulation.fruit import Browning, make_fruit
from core.simulation.rendering import Scene

SCORES = np.arange(1, 5)
TRAINING_STEPS, NOISE = 400, 0.02
CAPTUM_STEPS, CAPTUM_BATCHES = 100, (3, 10, 25, 50, 100)


def against_captum(bench: Bench) -> str:
    recipe = Recipe(
        weights=bench.weights,
        image_size=bench.side(PAPER.image_size),
        images_per_scan=bench.few(64),
        batch=bench.few(PAPER.batch, 2),
        steps=bench.few(TRAINING_STEPS, 3),
    )
    scans = [_scan(score, recipe, bench) for score in SCORES.tolist()]
    pair = [scan.images[len(scan.images) // 2].astype(np.float32) for scan in (scans[-1], scans[0])]
    trained = _trained(scans, recipe, bench)
    network = folded(trained)
    scorer = Scorer(network, bench.device, half=(half := HalfPrecision(network, recipe)))
    heatmap, seconds = bench.timed(partial(attribute, scorer, *pair, most_steps=MOST_STEPS))
    precision = "float16" if half.in_use else "float32"
    ours = f"{seconds:.3f} s in {heatmap.steps} steps ({precision}, {heatmap.verdict})"
    if not find_spec("captum"):
        return f"{ours}; Captum is not measured (it needs captum)"
    steps = bench.few(CAPTUM_STEPS, 3)
    batch, theirs, their_seconds = _captums_best(trained, pair, steps, bench)
    return (
        f"{ours}; Captum {their_seconds:.3f} s in {steps} steps at batch {batch}; "
        f"{their_seconds / seconds:.1f}x; the maps are "
        f"{np.linalg.norm(heatmap.values - theirs) / np.linalg.norm(theirs):.1%} apart"
    )


def _captums_best(
    trained: Regressor, pair: list[np.ndarray], steps: int, bench: Bench
) -> tuple[int, np.ndarray, float]:
    """Its fastest batch, its map and its seconds, on the network in torchvision's own layout."""
    from captum.attr import IntegratedGradients

    plain = trained.to(memory_format=torch.contiguous_format)
    tensors = [torch.tensor(image, device=bench.device)[None, None] for image in pair]
    captum, runs = partial(IntegratedGradients(plain).attribute, *tensors, n_steps=steps), {}
    for batch in sorted({min(batch, steps) for batch in CAPTUM_BATCHES}):
        try:
            runs[batch] = bench.timed(partial(captum, internal_batch_size=batch))
        except torch.OutOfMemoryError:
            break
    best = min(runs, key=lambda batch: runs[batch][1])
    return best, runs[best][0][0, 0].detach().cpu().numpy(), runs[best][1]


def _scan(score: int, recipe: Recipe, bench: Bench) -> Prepared:
    """One fruit in one pose, browner with each score, so that the first scan is the last one's baseline."""
    browning = Browning(lesion_ml=16.0 * (score - 1), density_loss=0.1 * score)
    volume = Scene(make_fruit(0), browning=browning).render(min(0.5 * bench.shrink, 2.0))
    noise = NOISE * np.random.default_rng(score).standard_normal(volume.shape, np.float32)
    volume = replace(volume, stored=volume.stored + noise)
    return prepare_slices(volume, find_anatomy(volume), recipe.framing("ct"))


def _trained(scans: list[Prepared], recipe: Recipe, bench: Bench) -> Regressor:
    images = np.concatenate([scan.images for scan in scans])
    scores, rng = SCORES.repeat([len(scan.images) for scan in scans]), np.random.default_rng(0)
    network = untrained_network(recipe, "ct", images, flesh=scans[0].origin.level, score=SCORES.mean())
    stepper = Stepper(network, recipe, "ct", bench.device)
    for number in range(recipe.steps):
        drawn = rng.integers(len(images), size=recipe.batch)
        stepper.step(number, stepper.stage(images[drawn], rng), scores[drawn], rng)
    stepper.network.zero_grad()
    return stepper.network.eval().requires_grad_(False)
