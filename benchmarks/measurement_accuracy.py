"""Fruit volume, darkened volume and cupping against the simulator's truth, on seeds of your choice."""

import argparse
import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks.cupping import juice_cupping
from core.ct.anatomy.changes import changes
from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import measure
from core.ct.density import Calibration, as_density
from core.ct.reconstruction.calibration import calibrate
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.registration.series import register
from core.ct.volume import Volume
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import Browning, make_fruit
from core.simulation.holder import CUP, FOAM, Holder
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise, write_juice_scan, write_scan

DAY = date(2022, 11, 2)
HOLDERS = {
    "none": None,
    "cup": CUP,
    "thick dense cup": Holder("cup", 1.3, 3.0),
    "deep cup as dense as flesh": Holder("deep cup", 0.8),
    "deep dense cup": Holder("deep cup", 1.3, 2.0),
    "foam": FOAM,
    "dense stand": Holder("stand", 1.2),
    "stand as dense as flesh": Holder("stand", 0.8),
}


def density_of(folder: Path, calibration: Calibration) -> Volume:
    volume = reconstruct(read_projection_scan(folder), beam_hardening=calibration.beam_hardening).volume
    return as_density(volume, calibration)


def from_projections(folder: Path, rng: np.random.Generator, voxel_mm: float, apples: int) -> None:
    """Scanned, calibrated, reconstructed, registered and measured, as in a study."""
    write_juice_scan(folder / "juice", voxel_mm=voxel_mm, scan_date=DAY, seed=int(rng.integers(2**32)))
    calibration = calibrate(read_projection_scan(folder / "juice"))
    cupping = juice_cupping(density_of(folder / "juice", calibration))
    print(
        f"{voxel_mm} mm: cupping {calibration.cupping_before:.2%} before, {calibration.cupping_after:.2%} "
        f"after as fitted, {cupping:.2%} in a full reconstruction"
    )

    def scanned(scene: Scene) -> Volume:
        write_scan(folder / "apple", scene, voxel_mm=voxel_mm, scan_date=DAY, seed=int(rng.integers(2**32)))
        return density_of(folder / "apple", calibration)

    volume_errors, density_errors, healthy_ml, recovered = [], [], [], []
    for _ in range(apples):
        first = Scene(make_fruit(int(rng.integers(2**32))), random_pose(rng), holder=CUP)
        before = scanned(first)
        before_anatomy = find_anatomy(before)
        for lesion_ml in (0, rng.uniform(3, 40)):
            scene = replace(first, pose=random_pose(rng, scale=0.98), browning=Browning(lesion_ml, 0.12))
            later = scanned(scene)
            anatomy = find_anatomy(later)
            found = measure(later, anatomy)
            mass = replace(scene, holder=None).density(later).sum(dtype=float) * later.voxel_ml
            volume_errors.append(found.fruit_ml / scene.fruit_ml - 1)
            density_errors.append(found.fruit_mean - mass / scene.fruit_ml)
            transform = register(before, later).transform
            darkened_ml = changes(before, before_anatomy, later, anatomy, transform).darkened_ml
            if darkened_ml is None:
                raise RuntimeError("An ordinary pair of scans was too noisy to judge.")
            if lesion_ml:
                recovered.append(darkened_ml / (scene.lesion_mask(later).sum() * later.voxel_ml))
            else:
                healthy_ml.append(darkened_ml)
    print(
        f"  {apples} apples: volume off by at most {np.abs(volume_errors).max():.2%}, density by "
        f"{np.abs(density_errors).max():.4f}; healthy fruit darkened by at most {max(healthy_ml):.2f} mL; "
        f"lesions recovered at {min(recovered):.0%} to {max(recovered):.0%} of their volume"
    )


def by_holder(rng: np.random.Generator, apples: int) -> None:
    print(f"Volume error by holder, {apples} ready volumes each at 0.6 to 1.5 mm:")
    for name, holder in HOLDERS.items():
        errors = []
        for _ in range(apples):
            seed = int(rng.integers(2**32))
            scene = Scene(make_fruit(seed), random_pose(rng), Browning(rng.uniform(0, 30)), holder)
            volume = with_noise(scene.render(rng.uniform(0.6, 1.5)), seed=seed)
            errors.append(find_anatomy(volume).fruit_ml / scene.fruit_ml - 1)
        print(f"  {name}: {min(errors):+.2%} to {max(errors):+.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--apples", type=int, default=8)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print("Simulated fruit and scanner.")
    for voxel_mm in (1.5, 1.2, 0.7):
        with tempfile.TemporaryDirectory() as folder:
            from_projections(Path(folder), rng, voxel_mm, options.apples)
    by_holder(rng, options.apples)


if __name__ == "__main__":
    main()
