"""Registration's errors and verdicts, against known truth.

python -m benchmarks.registration_accuracy apples [--pairs 200]     simulated apples
python -m benchmarks.registration_accuracy labels [--apples 800]    simulated apples
python -m benchmarks.registration_accuracy real FOLDER              a real scan, under known transforms
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.registration_pairs import apple_pair, moved_copy, noisy
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.registration.identity import signature_of
from core.ct.registration.labels import Claim, PossibleApple, checked_labels
from core.ct.registration.preparation import prepare
from core.ct.registration.series import register, registered
from core.ct.volume import Volume
from core.formats.projections.reader import read_projection_scan
from core.simulation.fruit import make_fruit
from core.simulation.rendering import Scene

FIRST_SEED = 1000
"""The method's settings were chosen on seeds below this."""
WRONG_OPTIMUM_VOXELS = 1.0


def report(errors: list[float], flagged: int) -> None:
    print(
        f"{len(errors)} pairs: mean error {np.mean(errors):.3f} voxel, worst {max(errors):.3f}, "
        f"{sum(error > WRONG_OPTIMUM_VOXELS for error in errors)} wrong optima, {flagged} falsely flagged"
    )


def apples(count: int) -> None:
    """Scans of about 64³ to 96³. One in seven lies any way up; each is also tried as another apple."""
    errors, flagged, caught, previous = [], 0, 0, None
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        voxel_mm, noise = np.random.default_rng([seed, 1]).uniform([1.1, 0.02], [1.6, 0.08])
        pair = apple_pair(seed, voxel_mm=voxel_mm, max_tilt_deg=30 if seed % 7 else 180, noise=float(noise))
        reference, moving = prepare(pair.reference), prepare(pair.moving)
        fit = registered(reference, moving)
        errors.append(pair.error_voxels(fit.transform))
        flagged += fit.fits_badly
        caught += previous is not None and registered(previous, moving).fits_badly
        previous = reference
    report(errors, flagged)
    print(f"{caught} of {count - 1} swapped labels caught")


def labels(count: int, *, asked: int = 16) -> None:
    def preview(apple: str) -> Volume:
        scan = Scene(make_fruit(int(apple))).render(2.0)
        return noisy(scan, 0.02, np.random.default_rng(int(apple)))

    ids = [str(seed) for seed in range(FIRST_SEED, FIRST_SEED + count)]
    known = {
        apple: PossibleApple(signature_of(prepare(preview(apple))), partial(preview, apple)) for apple in ids
    }
    claims = []
    for apple, filed_under in zip(ids[:asked], ids[-asked:], strict=True):
        scan = apple_pair(int(apple), voxel_mm=1.2).moving
        evidence = register(preview(filed_under), scan).evidence
        assert evidence
        claims.append(Claim(filed_under, evidence, partial(replace, scan)))
    start = time.perf_counter()
    named = sum(label.likely_apple == ids[row] for row, label in enumerate(checked_labels(known, claims)))
    seconds = (time.perf_counter() - start) / asked
    strangers = {apple: known[apple] for apple in ids[asked:]}
    misnamed = sum(label.likely_apple is not None for label in checked_labels(strangers, claims))
    print(f"among {count} apples: {named} of {asked} named rightly, {seconds:.1f} s each")
    print(f"with the true apple left out: {misnamed} of {asked} given another's name")


def real(folder: Path, *, count: int = 8) -> None:
    volume = reconstruct(read_projection_scan(folder)).volume
    errors, flagged = [], 0
    for seed in range(count):
        pair = moved_copy(volume, seed, noise=0.001)
        fit = register(pair.reference, pair.moving)
        errors.append(pair.error_voxels(fit.transform))
        flagged += fit.fits_badly
    report(errors, flagged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="what", required=True)
    commands.add_parser("apples").add_argument("--pairs", type=int, default=200)
    commands.add_parser("labels").add_argument("--apples", type=int, default=800)
    commands.add_parser("real").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "apples":
        apples(arguments.pairs)
    elif arguments.what == "labels":
        labels(arguments.apples)
    else:
        real(arguments.folder)


if __name__ == "__main__":
    main()
