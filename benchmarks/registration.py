"""Registration's speed: against the paper's recipe, and at the paper's size. The apples are simulated.

python -m benchmarks.registration peer [--side 192] [--seeds 0 1 2]
python -m benchmarks.registration paper-size
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchmarks.registration_pairs import SEVERE, Pair, apple_pair, between
from core.ct.registration.series import register
from core.ct.resampling import resample, resample_slice
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.formats.volumes.stored import read_stored_volume, write_stored_volume
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import Pose
from core.simulation.rendering import FIELD_OF_VIEW_MM, Scene

Outcome = TypeVar("Outcome")
PAPER_SHAPE, PAPER_VOXELS_MM = (720, 690, 690), (0.1306, 0.1343)


def timed(work: Callable[[], Outcome], repeats: int = 1) -> tuple[float, Outcome]:
    """The median seconds, and the outcome."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), outcome


def load_kernels() -> None:
    pair = apple_pair(0, voxel_mm=2)
    register(pair.reference, pair.moving)


def against_peer(side: int, seeds: list[int]) -> None:
    """The peer's time is its search alone; ours includes finding the fruit, and the verdict."""
    from core.ct.registration.paper import aligned_as_in_paper

    load_kernels()
    ratios = []
    for seed in seeds:
        # The peer starts only from upright poses.
        pair = apple_pair(seed, voxel_mm=FIELD_OF_VIEW_MM / side, max_tilt_deg=10, voxel_spread=0.02)
        our_s, ours = timed(partial(register, pair.reference, pair.moving), repeats=5)
        peer_s, peers = timed(partial(aligned_as_in_paper, pair.reference, pair.moving))
        ratios.append(peer_s / our_s)
        print(
            f"{side}³, seed {seed}: ours {our_s:.3f} s, {pair.error_voxels(ours.transform):.3f} voxel; "
            f"paper {peer_s:.1f} s, {pair.error_voxels(peers):.3f} voxel; {ratios[-1]:.0f}x"
        )
    print(f"median {np.median(ratios):.0f}x")


def paper_size_scenes() -> tuple[Scene, Scene]:
    fruit = make_fruit(0, diameter_mm=78)
    return Scene(fruit, Pose(20, (3, -2)), holder=CUP), Scene(
        fruit, Pose(231, (-9, 12), (1, -2, 1), 0.98), SEVERE, CUP
    )


def write_paper_size(paths: list[Path]) -> None:
    rng = np.random.default_rng(0)
    for scene, voxel_mm, path in zip(paper_size_scenes(), PAPER_VOXELS_MM, paths, strict=True):
        volume = scene.render(voxel_mm, shape=PAPER_SHAPE)
        for plane in volume.stored:
            plane += 0.1 * rng.standard_normal(plane.shape, np.float32)
        write_stored_volume(volume, path)


def at_paper_size(folder: Path) -> None:
    paths = [folder / "reference.npy", folder / "moving.npy"]
    if not all(path.exists() for path in paths):
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # so that its memory is not counted
            apart.submit(write_paper_size, paths).result()
    first, later = paper_size_scenes()
    reference, moving = map(read_stored_volume, paths)
    pair = Pair(reference, moving, between(first.pose, later.pose), first.skin_mm)
    seconds, fit = timed(partial(register, reference, moving))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(
        f"register, first call: {seconds:.2f} s, peak {peak_gb:.2f} GB with the mapped files, "
        f"error {pair.error_voxels(fit.transform):.3f} voxel, {fit.problem or 'sound'}"
    )
    print(f"register, again: {timed(partial(register, reference, moving), 3)[0]:.2f} s")
    grid = Grid.of(reference)

    def plane(volume: Volume | None, axis: int) -> None:
        resample_slice(volume or read_stored_volume(paths[1]), fit.transform, grid, axis, next(indices))

    for axis, name in enumerate("zyx"):
        indices = iter(range(250, 450, 10))
        kept_s, fresh_s = (timed(partial(plane, volume, axis), 9)[0] for volume in (moving, None))
        print(
            f"slice across {name}: {1000 * kept_s:.1f} ms; {1000 * fresh_s:.1f} ms if the file is mapped anew"
        )
    print(f"whole volume: {timed(partial(resample, moving, fit.transform, grid))[0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["peer", "paper-size"])
    parser.add_argument("--side", type=int, default=192)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 2, 8])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the paper-size pair (1.4 GB)")
    arguments = parser.parse_args()
    if arguments.what == "peer":
        against_peer(arguments.side, arguments.seeds)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            at_paper_size(arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
