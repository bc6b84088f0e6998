"""Whether best-before chances come true for held-out simulated fruit, and beat storage time alone.

Fruit are scanned at removal once, and kept in CACHE. Each trial takes some of them, and cuts each after 7, 14
or 21 days. All others are held out, and cut on any day between. Lots are made of those of one storage time.

    python -m benchmarks.best_before CACHE.npz [FRUIT]
"""

import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.sign_reading import read_signs
from core.simulation.disorder import Course, draw_course, noisy_score
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise
from core.statistics.best_before.check import by_band, held_out_chances
from core.statistics.best_before.lots import lot_shares
from core.statistics.best_before.model import CutFruit, fit_onset, obstacle

VOXEL_MM, WEEKS, PERIODS = 1.3, (6, 9, 12, 17), (7, 14, 21)
TRIALS, LOT = 100, 30


def scanned(cache: Path, count: int) -> dict[str, np.ndarray]:
    if not cache.exists():
        rows = []
        for number, rng in enumerate(np.random.default_rng(0).spawn(count)):
            fruit, course, weeks = (
                make_fruit(int(rng.integers(2**32))),
                draw_course(rng),
                int(rng.choice(WEEKS)),
            )
            pose = random_pose(rng, scale=course.scale(7 * weeks, 0))
            scene = Scene(fruit, pose, course.browning(fruit.volume_ml, 7 * weeks, 0), CUP)
            volume = with_noise(scene.render(VOXEL_MM), seed=number)
            if signs := read_signs(volume, find_anatomy(volume)):
                rows.append((astuple(signs), weeks, astuple(course)))
        found, storage_weeks, courses = zip(*rows, strict=True)
        np.savez(cache, signs=found, weeks=storage_weeks, courses=courses)
    return dict(np.load(cache))


def cut(
    pool: dict[str, np.ndarray], days: np.ndarray, disordered_from: int, rng: np.random.Generator
) -> CutFruit:
    fates = zip(pool["courses"], pool["weeks"], days, strict=True)
    scores = [noisy_score(rng, Course(*course).brown_share(7 * weeks, day)) for course, weeks, day in fates]
    return CutFruit(pool["signs"], pool["weeks"], days, np.array(scores) >= disordered_from)


def report(pool: dict[str, np.ndarray], size: int, disordered_from: int) -> None:
    count, found, truths, areas, wins, covered = len(pool["weeks"]), [], [], [], [], []
    for rng in np.random.default_rng([size, disordered_from]).spawn(TRIALS):
        is_known = rng.permutation(count) < size
        days = np.where(
            is_known, rng.choice(PERIODS, count), rng.integers(PERIODS[0], PERIODS[-1] + 1, count)
        )
        everyone = cut(pool, days, disordered_from, rng)
        trial, new = everyone.only(is_known), everyone.only(~is_known)
        if obstacle(trial):
            continue
        found.append(chances := held_out_chances(trial, new))
        truths.append(new.disordered)
        areas.append([roc_auc_score(new.disordered, column) for column in chances.T])
        wins.append(np.less(*((chances - new.disordered[:, None]) ** 2).mean(axis=0)))
        model = fit_onset(trial)
        day = rng.choice(model.days)
        fates = cut(pool, np.full(count, day), disordered_from, rng)
        for weeks in WEEKS:
            lot = fates.only(~is_known & (fates.storage_weeks == weeks))
            sample = lot.only(rng.integers(len(lot), size=LOT))
            _, low, high = lot_shares(model, sample.signs, sample.storage_weeks)[day - model.days[0]]
            covered.append(low <= lot.disordered.mean() <= high)
    chances, disordered = np.concatenate(found), np.concatenate(truths)
    brier, area = ((chances - disordered[:, None]) ** 2).mean(axis=0), np.mean(areas, axis=0)
    bands = by_band(chances[:, 0], disordered)
    calibration = [f"{row.chance:.0%} -> {row.share:.0%}" for row in bands.itertuples()]
    print(
        f"{size} fruit, disordered from {disordered_from} ({len(found)} of {TRIALS} trials have a model)\n"
        f"  chance -> share: {', '.join(calibration)}\n"
        f"  Brier {brier[0]:.3f} against {brier[1]:.3f} by storage time, better in {np.mean(wins):.0%} of "
        f"trials; AUC {area[0]:.2f} against {area[1]:.2f}\n"
        f"  intervals from {LOT} fruit hold their lot's share in {np.mean(covered):.1%}",
        flush=True,
    )


def main(cache: str, count: str = "240") -> None:
    pool = scanned(Path(cache), int(count))
    print(f"Simulated: {len(pool['weeks'])} fruit at {VOXEL_MM} mm")
    for size, disordered_from in ((30, 2), (60, 2), (120, 2), (60, 3)):
        report(pool, size, disordered_from)


if __name__ == "__main__":
    main(*sys.argv[1:])
