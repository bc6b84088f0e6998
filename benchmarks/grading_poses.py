"""Fresh fruit graded upright, tilted and lying: how far outputs move, and whether the stated rates hold.

python -m benchmarks.grading_poses (--study DIR | --model FILE) [--stage "at removal"] [--fruit 40] [--views]
python -m benchmarks.grading_poses --study NEW_DIR --train-independent [--preset quick]

The fruit come from the simulator and from the independent generator, which has fruit at cutting alone. A
threshold's rates are claimed only for fruit like those it was chosen on. So `--train-independent` first makes
the study from 60 of that generator's fruit, and `--views` scans the simulator's through projections, as the
demo does.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import pomescope
from benchmarks.training_trial import APPLES, independent_fruit
from core.formats.volumes.export import write_volume_file
from core.learning.tasks import DETECTION, PREDICTION, SLACK_DAYS
from core.outcomes import BROWNING
from core.simulation.rendering import Scene
from core.simulation.scanner import write_scan
from core.simulation.trial import plan_trial
from core.statistics.intervals import proportion
from core.trial import StorageStage

TILTS_DEG = {"upright": 0.0, "tilted": 45.0, "lying": 90.0}
TARGET = 0.2
DATES = {"storage_start": "2024-01-01", "storage_end": "2024-04-01", "cut_date": "2024-04-15"}


def simulated_fruit(stage: StorageStage, seed: int) -> Iterator[tuple[Scene, float]]:
    """Those that the stage's task would take, in an order that mixes the cohorts."""
    trial, task = plan_trial(apples=150, seed=seed), PREDICTION if stage == "at removal" else DETECTION
    scenes = {(scan.apple_id, scan.scan_date): scan.scene for scan in trial.scans}
    for apple in trial.apples:
        assert apple.storage_start and apple.storage_end and apple.cut_date and apple.browning_score
        stored, shelf = (
            (apple.storage_end - apple.storage_start).days,
            (apple.cut_date - apple.storage_end).days,
        )
        scene = scenes.get((apple.apple_id, apple.storage_end if task is PREDICTION else apple.cut_date))
        if (
            scene
            and stored >= task.min_storage_days
            and abs(shelf - (task.shelf_days or shelf)) <= SLACK_DAYS
        ):
            yield scene, apple.browning_score


def write_simulated(folder: Path, options: argparse.Namespace) -> list[float]:
    rng, scores = np.random.default_rng(options.seed), []
    for number, (scene, score) in enumerate(
        islice(simulated_fruit(options.stage, options.seed), options.fruit)
    ):
        for pose, tilt_deg in TILTS_DEG.items():
            turn, towards = rng.uniform(0, 360), rng.uniform(0, 2 * np.pi)
            tilt = (tilt_deg * np.cos(towards), tilt_deg * np.sin(towards))
            posed = replace(scene, pose=replace(scene.pose, turn_deg=turn, tilt_deg=tilt))
            path = folder / pose / (f"fruit-{number}" + ("" if options.views else ".nii"))
            write_scan(
                path, posed, voxel_mm=options.voxel_mm, scan_date=date(2030, 1, 1), seed=int(1e3 * turn)
            )
        scores.append(score)
    return scores


def write_independent(path: Path, seed: int, tilt_deg: float | None = None) -> float:
    volume, score = independent_fruit(seed, tilt_deg=tilt_deg)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_volume_file(volume, path, simulated=True)
    return score


def write_independent_poses(folder: Path, options: argparse.Namespace) -> list[float]:
    scores = {
        number: write_independent(
            folder / pose / f"fruit-{number}.nii", 1000 * options.seed + number, tilt_deg
        )
        for number in range(options.fruit)
        for pose, tilt_deg in TILTS_DEG.items()
    }
    return list(scores.values())


def train_independent(folder: Path, preset: str) -> None:
    study, scans = pomescope.create(folder), folder / "raw" / "scans" / DATES["cut_date"]
    scores = {f"A{n}": write_independent(scans / f"A{n}.nii", seed=n) for n in range(APPLES)}
    sheet = pd.DataFrame({"apple_id": list(scores), "browning_score": list(scores.values()), **DATES})
    sheet.to_csv(folder / "raw" / "apples.csv", index=False)
    study.configure("learning", preset=preset, modalities=["ct"])
    study.import_sheet(folder / "raw" / "apples.csv")
    study.import_scans(scans.parent, units="density")
    study.run("benchmark")


def print_findings(graded: dict[str, pd.DataFrame], scores: list[float]) -> None:
    brown, upright = BROWNING.is_disordered(scores), graded["upright"]
    for pose, table in graded.items():
        moved, sorted_ = (table.output - upright.output).abs(), table.verdict.notna().to_numpy()
        change = f"; outputs move by {moved.mean():.3f} (target {TARGET}), at most {moved.max():.2f}"
        print(f"  {pose}: {sorted_.sum()} of {len(table)} get a verdict{change * (table is not upright)}")
        for rate, kind, wrong in (("brown_passed", brown, "pass"), ("sound_lost", ~brown, "discard")):
            if len(hits := (table.verdict == wrong).to_numpy(bool)[kind & sorted_]):
                found, stated = proportion(hits), table[sorted_].iloc[0]
                print(
                    f"    {rate}: {hits.sum()} of {len(hits)}, {found.value:.0%} ({found.low:.0%} to "
                    f"{found.high:.0%}); stated {stated[rate]:.0%} ({stated[f'{rate}_low']:.0%} to "
                    f"{stated[f'{rate}_high']:.0%})"
                )
        for warning, count in table.warning[~sorted_].value_counts().head(3).items():
            print(f"    {count} x {warning}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--study", type=Path)
    parser.add_argument("--model", help="a model file, or with --study a model's name")
    parser.add_argument("--stage", choices=["shelf life", "at removal"], default="shelf life")
    parser.add_argument("--fruit", type=int, default=40)
    parser.add_argument("--voxel-mm", type=float, default=1.3, help="of the simulator's scans")
    parser.add_argument("--views", action="store_true")
    parser.add_argument("--only", choices=["simulator", "independent"])
    parser.add_argument("--train-independent", action="store_true")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--seed", type=int, default=9001)
    options = parser.parse_args()
    if not (options.study or options.model):
        parser.error("give --study or --model")
    if options.train_independent:
        train_independent(options.study, options.preset)
    writers = {"simulator": write_simulated, "independent": write_independent_poses}
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        study = (
            pomescope.open(options.study, quiet=True)
            if options.study
            else pomescope.create(root / "study", quiet=True)
        )
        for source in [options.only] if options.only else writers:
            scores = writers[source](root / source, options)
            day = 14 if options.stage == "shelf life" else None
            graded = {
                pose: study.grade(
                    root / source / pose, model=options.model, stage=options.stage, day=day, units="density"
                )
                for pose in TILTS_DEG
            }
            print(f"{source}, {options.stage}, by {' and '.join(graded['upright'].model.dropna().unique())}:")
            print_findings(graded, scores)


if __name__ == "__main__":
    main()
