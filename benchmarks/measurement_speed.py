"""Time and memory to measure a paper-size scan, to calibrate at paper size, and to simulate a trial."""

import argparse
import tempfile
import time
import tracemalloc
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from core.ct.anatomy.changes import changes
from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import measure
from core.ct.anatomy.regions import Anatomy
from core.ct.reconstruction.calibration import calibrate
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.formats.projections.reader import read_projection_scan
from core.formats.volumes.stored import read_stored_volume, write_stored_volume
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene, centred_grid
from core.simulation.scanner import write_juice_scan
from core.simulation.trial import write_trial

PAPER_SHAPE, PAPER_VOXEL_MM = (720, 690, 690), 0.132
NOISE, DENSITY_STEP, LOWEST_DENSITY = 0.06, 1e-4, -1.0
SLAB = 48


def stored_scan(scene: Scene, path: Path, seed: int) -> Volume:
    if path.exists():
        return read_stored_volume(path)
    rng = np.random.default_rng(seed)
    grid, stored = centred_grid(PAPER_VOXEL_MM, PAPER_SHAPE), np.empty(PAPER_SHAPE, np.uint16)
    x, y, bottom = grid.origin_mm
    for z in range(0, len(stored), SLAB):
        density = scene.density(
            Grid((SLAB, *grid.shape[1:]), grid.voxel_mm, (x, y, bottom + z * grid.voxel_mm))
        )
        density += NOISE * rng.standard_normal(density.shape, np.float32)
        stored[z : z + SLAB] = np.rint((density - LOWEST_DENSITY) / DENSITY_STEP)
    write_stored_volume(
        Volume(stored, grid.voxel_mm, "density", grid.origin_mm, DENSITY_STEP, LOWEST_DENSITY), path
    )
    return read_stored_volume(path)


def measuring(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    first = Scene(make_fruit(seed, diameter_mm=78), random_pose(rng, max_shift_mm=1.5), holder=CUP)
    second = replace(first, pose=random_pose(rng, max_shift_mm=1.5, scale=0.98))
    before, later = (
        stored_scan(first, folder / f"before-{seed}.npy", seed),
        stored_scan(second, folder / f"later-{seed}.npy", seed + 1),
    )
    before_anatomy = find_anatomy(before)
    transform = second.pose.similarity @ first.pose.similarity.inverse()

    def everything() -> tuple[Anatomy, float | None]:
        anatomy = find_anatomy(later)
        measure(later, anatomy)
        return anatomy, changes(before, before_anatomy, later, anatomy, transform).darkened_ml

    tracemalloc.start()
    everything()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    start = time.perf_counter()
    anatomy, darkened_ml = everything()
    print(
        f"Anatomy, measurements and changes: {time.perf_counter() - start:.1f} s, {peak_mb:.0f} MB beside "
        f"the memory maps; volume off by {anatomy.fruit_ml / second.fruit_ml - 1:+.2%}; "
        f"healthy fruit darkened by {darkened_ml:.2f} mL"
    )


def calibrating(folder: Path, seed: int) -> None:
    folder /= f"juice-{seed}"
    if not folder.exists():
        write_juice_scan(folder, voxel_mm=PAPER_VOXEL_MM, scan_date=date(2022, 11, 2), seed=seed)
    scan = read_projection_scan(folder)
    start = time.perf_counter()
    calibration = calibrate(scan)
    print(
        f"Calibration on {scan.geometry.views} views of {scan.geometry.rows} x {scan.geometry.columns}: "
        f"{time.perf_counter() - start:.1f} s; cupping from {calibration.cupping_before:.2%} to "
        f"{calibration.cupping_after:.2%}"
    )


def simulating(folder: Path, seed: int) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as empty:
        start = time.perf_counter()
        trial = write_trial(Path(empty), apples=60, seed=seed, voxel_mm=1.3)
        print(f"60 apples, {len(trial.scans)} scans at 1.3 mm: {time.perf_counter() - start:.0f} s")


def main() -> None:
    parts = {"measure": measuring, "calibrate": calibrating, "simulate": simulating}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts, help="calibrate needs about 4 GB to simulate its scan")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the simulated scans for another run")
    options = parser.parse_args()
    print("Simulated fruit and scanner.")
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](options.keep or Path(folder), options.seed)


if __name__ == "__main__":
    main()
