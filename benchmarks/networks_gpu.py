"""Training, Integrated Gradients and grading on a GPU, with EfficientNetV2-S on simulated fruit.

python -m benchmarks.networks_gpu [--weights imagenet] [--shrink FACTOR]

At full size the card needs about 40 GB, for the paper's batch in float32.
With --shrink it also runs without a GPU, which tries the script and measures nothing of use.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import torch
from captum.attr import IntegratedGradients

from core.ct.anatomy.labelling import find_anatomy
from core.explain.attribution import Scorer, attribute
from core.explain.explanation import MOST_STEPS
from core.formats.pictures.radiograph import read_radiograph
from core.learning.devices import best_device
from core.learning.grading.grader import NetworkGrader
from core.learning.inputs.examples import Example, Sampler, spread_images
from core.learning.inputs.prepared import read_images, write_prepared
from core.learning.inputs.radiographs import prepare_projected
from core.learning.inputs.slices import prepare_slices
from core.learning.model import Model
from core.learning.network import Regressor, load_network
from core.learning.precision import HalfPrecision
from core.learning.prediction import score_images
from core.learning.recipe import MODALITIES, PAPER, Modality, Recipe
from core.learning.training.augmentation import PAPER_VARIATION, warp_with_albumentations, with_noise
from core.learning.training.loop import train, untrained_network
from core.parallel import core_count
from core.simulation.fruit import Browning, make_fruit
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise as with_scanner_noise

TRAINING, ATTRIBUTION, GRADING = "Training with augmentation", "Integrated Gradients", "Grading radiographs"
STEPS, PAPER_STEPS, GRADED_ROUNDS = 400, 30, 16
CAPTUM_STEPS, CAPTUM_BATCHES = 100, (3, 10, 25, 50, 100)
AIR_COUNTS = 30_000
LINE_RATE = 10
"""A sorting line's radiographs a second."""


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def timed(run: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    """The outcome, and the median seconds after one run to warm up."""
    outcome, times = run(), [now()]
    for _ in range(repeats):
        outcome = run()
        times.append(now())
    return outcome, float(np.median(np.diff(times)))


def simulated(folder: Path, recipe: Recipe, voxel_mm: float) -> dict[Modality, list[Example]]:
    """One fruit in one pose, browner from scan to scan, so that the first is the last one's baseline."""
    examples: dict[Modality, list[Example]] = {modality: [] for modality in MODALITIES}
    for score in range(1, 5):
        browning = Browning(lesion_ml=16.0 * (score - 1), density_loss=0.1 * score)
        volume = with_scanner_noise(Scene(make_fruit(0), browning=browning).render(voxel_mm), seed=score)
        anatomy = find_anatomy(volume)
        for modality in MODALITIES:
            prepare = prepare_slices if modality == "ct" else prepare_projected
            cache = folder / f"{modality}-{score}.npy"
            write_prepared(prepare(volume, anatomy, recipe.framing(modality)), cache)
            examples[modality].append(Example(str(score), score, cache))
    return examples


def our_training(examples: Sequence[Example], recipe: Recipe, folder: Path) -> tuple[Model, float]:
    """Also images a second, without the first tenth of the steps or the last, which validates."""
    first, last, times = max(recipe.steps // 10, 1), recipe.steps - 1, []

    def note(done: float, _: str) -> None:
        if round(done * recipe.steps) in (first, last):
            times.append(now())

    validation = [replace(examples[0], apple_id="again")]
    model = train(examples, validation, recipe, task="speed", resume_folder=folder, progress=note).model
    return model, (last - first) * recipe.batch / (times[-1] - times[0])


def paper_training(examples: Sequence[Example], recipe: Recipe, steps: int) -> float:
    """Images a second in a plain float32 loop. Albumentations gets every core, and nothing is validated."""
    network, device, rng = untrained_network(recipe, "ct", examples), best_device(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.to(device).parameters(), recipe.rate)
    sampler, variation = Sampler(examples, batch=recipe.batch, seed=0), PAPER_VARIATION["ct"]

    def run() -> None:
        for step in range(steps):
            images, scores = sampler.draw(step, rng)
            batch = torch.tensor(warp_with_albumentations(images, variation, rng), device=device)[:, None]
            outputs = network(with_noise(batch, variation, rng))
            optimiser.zero_grad()
            torch.nn.functional.l1_loss(outputs, torch.tensor(scores, device=device)).backward()
            optimiser.step()

    return steps * recipe.batch / timed(run, 1)[1]


def compare_attribution(model: Model, examples: Sequence[Example], *, steps: int, repeats: int) -> None:
    device, recipe, peers = best_device(), model.card.recipe, {}
    pair = [image.astype(np.float32) for image in spread_images([examples[-1], examples[0]], most=1)]
    plain = Regressor(recipe, pads_as_tensorflow=model.card.pads_as_tensorflow).eval().requires_grad_(False)
    plain.load_state_dict({name: torch.tensor(array) for name, array in model.tensors.items()})
    tensors = [torch.tensor(image, device=device)[None, None] for image in pair]
    captum = partial(IntegratedGradients(plain.to(device)).attribute, *tensors, n_steps=steps)
    for batch in sorted({min(batch, steps) for batch in CAPTUM_BATCHES}):
        try:
            peers[batch] = timed(partial(captum, internal_batch_size=batch), repeats)
        except torch.OutOfMemoryError:
            break
    torch.cuda.empty_cache()
    best = min(peers, key=lambda batch: peers[batch][1])
    theirs, their_seconds = peers[best][0][0, 0].detach().cpu().numpy(), peers[best][1]
    network = load_network(model, device)
    scorer = Scorer(network, device, half=(half := HalfPrecision(network, recipe)))
    heatmap, seconds = timed(partial(attribute, scorer, *pair, most_steps=MOST_STEPS), repeats)
    print(
        f"{ATTRIBUTION}: {seconds:.3f} s in {heatmap.steps} steps ({precision_of(half)}, "
        f"{'converged' if heatmap.converged else 'NOT CONVERGED'}); Captum {their_seconds:.3f} s in {steps} "
        f"steps at batch {best}; {their_seconds / seconds:.1f}x; the maps are "
        f"{np.linalg.norm(heatmap.values - theirs) / np.linalg.norm(theirs):.1%} apart"
    )


def compare_grading(model: Model, examples: Sequence[Example], *, rounds: int, repeats: int) -> None:
    network = load_network(model, best_device())
    half = HalfPrecision(network, model.card.recipe)
    images = [image for example in examples for image in read_images(example.cache)]
    outputs, seconds = timed(lambda: score_images(network, images * rounds, half=half), repeats)
    rate, apart = len(outputs) / seconds, np.abs(outputs[: len(images)] - score_images(network, images)).max()
    print(
        f"{GRADING}, already prepared, in batches: {rate:.0f} a second ({precision_of(half)}, at most "
        f"{apart:.4f} from float32); {rate / LINE_RATE:.1f}x a sorting line"
    )


def grade_files(model: Model, example: Example, folder: Path, *, repeats: int) -> None:
    """As the command does it: each file is read, framed on the CPU and scored with its mirror image."""
    grader, images = NetworkGrader(model), read_images(example.cache)
    paths, side = [folder / f"{number}.tif" for number in range(len(images))], images.shape[2]
    for path, image in zip(paths, images, strict=True):
        with_air = np.pad(image.astype(np.float32), ((side // 4,), (side // 5,)))
        tifffile.imwrite(path, (AIR_COUNTS * np.exp(-with_air)).astype(np.uint16))
    _, seconds = timed(lambda: [grader.grade_radiograph(read_radiograph(path)) for path in paths], repeats)
    rate = len(paths) / seconds
    print(
        f"{GRADING}, from TIFFs of {' x '.join(map(str, with_air.shape))}, one after another: "
        f"{rate:.0f} a second; {rate / LINE_RATE:.1f}x a sorting line"
    )


def precision_of(half: HalfPrecision) -> str:
    return "float16" if half.in_use else "float32"


def measure(folder: Path, shrink: int, weights: str) -> None:
    def few(count: int, least: int = 1) -> int:
        return max(count // shrink**2, least)

    paper = replace(
        PAPER,
        weights=weights,
        image_size=max(PAPER.image_size // shrink, 32),
        images_per_scan=few(64),
        batch=few(PAPER.batch, 2),
    )
    ours = Recipe(weights=weights, batch=paper.batch, steps=few(STEPS, 3), validate_every=STEPS)
    ours = replace(ours, image_size=paper.image_size, images_per_scan=paper.images_per_scan)
    print(f"Images are {ours.image_size} pixels wide, in training batches of {ours.batch}.")
    examples = simulated(folder, ours, min(0.5 * shrink, 2.0))
    model, rate = our_training(examples["ct"], ours, folder)
    theirs = paper_training(examples["ct"], paper, few(PAPER_STEPS))
    print(f"{TRAINING}: {rate:.1f} images a second; the paper's recipe {theirs:.1f}; {rate / theirs:.1f}x")
    compare_attribution(model, examples["ct"], steps=few(CAPTUM_STEPS, 3), repeats=few(3))
    model, _ = our_training(examples["radiograph"], replace(ours, steps=few(STEPS // 4, 3)), folder)
    compare_grading(model, examples["radiograph"], rounds=few(GRADED_ROUNDS), repeats=few(3))
    grade_files(model, examples["radiograph"][-1], folder, repeats=few(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide sides by this, and counts by its square"
    )
    parser.add_argument(
        "--weights", default="none", help="as in the training settings; none needs no download"
    )
    options = parser.parse_args()
    if torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}, {core_count()} cores.")
    else:
        for row in (TRAINING, ATTRIBUTION, GRADING):
            print(f"{row}: not measured (this computer has no GPU)")
        if options.shrink == 1:
            return
        print("A dry run on the CPU follows.")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), options.shrink, options.weights)


if __name__ == "__main__":
    main()
