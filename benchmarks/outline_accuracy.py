"""Fruit volume and axis on holders of many shapes, in any pose: from one scan, and with a second."""

import argparse

import numpy as np

from benchmarks.outline_scenes import HOLDERS, Shot, measured, shot
from core.ct.anatomy.regions import Anatomy
from core.simulation.fruit import Browning
from core.simulation.pose import random_pose

RIGHT = 0.015


def random_pair(rng: np.random.Generator, holder: str) -> list[Shot]:
    """Both scans are on the holder. Half of all poses are upright, and the second scan has a lesion."""
    seed, density = int(rng.integers(2**32)), rng.uniform(0.55, 1.2)
    voxel_mm, noise = rng.uniform(1, 2), rng.uniform(0.01, 0.04)
    return [
        shot(
            seed,
            random_pose(rng, max_tilt_deg=rng.choice([10, 180]), scale=scale),
            holder,
            density,
            voxel_mm=voxel_mm,
            noise=noise,
            browning=Browning(lesion_ml, 0.18),
        )
        for scale, lesion_ml in ((1, 0), (0.98, rng.uniform(0, 50)))
    ]


def summary(results: list[tuple[Shot, Anatomy]]) -> str:
    reliable = [(one, anatomy) for one, anatomy in results if anatomy.quality.reliable]
    errors = np.abs([one.volume_error(anatomy) for one, anatomy in reliable])
    angles = [one.axis_error_deg(anatomy) for one, anatomy in reliable]
    return (
        f"{np.sum(errors <= RIGHT)} right, {len(results) - len(reliable)} flagged, "
        f"{np.sum(errors > RIGHT)} wrong "
        f"(worst {errors.max(initial=0):.1%}, axis {max(angles, default=0):.0f}°)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--apples", type=int, default=4, help="for each holder")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print(f"Simulated fruit, with the true transforms. Right is within {RIGHT:.1%} of the volume.")
    for holder in HOLDERS:
        alone: list[tuple[Shot, Anatomy]] = []
        together: list[tuple[Shot, Anatomy]] = []
        for _ in range(options.apples):
            shots = random_pair(rng, holder)
            lone, done = measured(*shots)
            alone += zip(shots, lone, strict=True)
            together += zip(shots, done, strict=True)
        print(f"{holder}: alone {summary(alone)}; together {summary(together)}", flush=True)


if __name__ == "__main__":
    main()
