"""Longitudinal heatmaps on the CPU against Captum with the CT paper's settings: 100 steps, 3 at a time."""

import resource
import time
from dataclasses import replace

import numpy as np
import torch
from captum.attr import IntegratedGradients

from benchmarks.attribution_trial import calibrated_scanner, detection_network, options, rms, scored_series
from core.explain.attribution import Scorer, attribute
from core.explain.baselines import longitudinal_baseline
from core.explain.explanation import MOST_STEPS
from core.learning.model import Model
from core.learning.network import Regressor, load_network
from core.learning.recipe import QUICK

CPU = torch.device("cpu")
BRIEF_EFFICIENTNET = replace(QUICK, backbone="efficientnet_v2_s", steps=150, validate_every=50)

Pair = tuple[np.ndarray, np.ndarray]


def compare(model: Model, pairs: list[Pair]) -> None:
    plain, scorer = (
        Regressor(model.card.recipe, pads_as_tensorflow=model.card.pads_as_tensorflow).eval(),
        Scorer(load_network(model, CPU), CPU),
    )
    plain.load_state_dict({name: torch.tensor(array) for name, array in model.tensors.items()})
    seconds, heatmaps, distances = np.zeros(2), [], []
    for number, (image, baseline) in enumerate([pairs[0], *pairs]):
        tensors, began = (
            [torch.tensor(values)[None, None] for values in (image, baseline)],
            time.perf_counter(),
        )
        peer = IntegratedGradients(plain).attribute(*tensors, n_steps=100, internal_batch_size=3).numpy()
        between = time.perf_counter()
        heatmap = attribute(scorer, image, baseline, most_steps=MOST_STEPS)
        if number:  # The first warms both up.
            seconds += np.diff([began, between, time.perf_counter()]) / len(pairs)
            heatmaps.append(heatmap)
            distances.append(rms(heatmap.values - peer[0, 0]) / rms(peer))
    print(
        f"{model.card.recipe.backbone}, {len(image)} pixels wide: Captum {seconds[0]:.2f} s, Pomescope "
        f"{seconds[1]:.2f} s, {seconds[0] / seconds[1]:.1f}x; {sum(h.converged for h in heatmaps)} of "
        f"{len(pairs)} converged in {[h.steps for h in heatmaps]} steps, {max(distances):.1%} apart at most"
    )


def memory(model: Model, pair: Pair) -> None:
    network = load_network(model, CPU)
    endless = Scorer(lambda images: torch.sin(1e5 * network(images)), CPU)
    for most_steps in (24, 250, 1000):
        steps = attribute(endless, *pair, most_steps=most_steps).steps
        print(
            f"Peak memory after {steps} steps: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"
        )


def enlarged(pairs: list[Pair], factor: int) -> list[Pair]:
    block = np.ones((factor, factor), np.float32)
    return [(np.kron(image, block), np.kron(baseline, block)) for image, baseline in pairs]


def main() -> None:
    chosen, pairs = options(__doc__, apples=4), []
    scanner = calibrated_scanner(chosen.folder)
    brownest_first = sorted(scored_series(3 * chosen.apples, chosen.seed), key=lambda series: -series[0])
    for _, scans in brownest_first[: chosen.apples]:
        later = scanner.scanned(scans[-1], seed=0)["ct"]
        earlier = scanner.registered(scans[0], later, seed=1)
        middle = len(later.prepared.images) // 2
        baseline = longitudinal_baseline(later, earlier, middle, calibration=scanner.calibration)
        pairs.append((later.prepared.images[middle].astype(np.float32), baseline))
    quick, efficientnet = (detection_network(scanner, "ct", recipe) for recipe in (QUICK, BRIEF_EFFICIENTNET))
    memory(quick, enlarged(pairs, 2)[0])
    compare(quick, pairs)
    compare(quick, enlarged(pairs[:1], 4))
    compare(efficientnet, pairs)


if __name__ == "__main__":
    main()
