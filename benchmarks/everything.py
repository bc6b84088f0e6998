"""Times every feature through the command line and the dashboard, with peak memory, on simulated data.

python -m benchmarks.everything [small] [paper] [tenfold] [peers] [--seed N] [--keep FOLDER]
    [--rtk-python PATH] [--anfis-python PATH --mackey-glass FOLDER]

small: 60 apples at 1.3 mm and 1,130 thermal images. paper: scans of the CT paper's size.
tenfold: 4,000 small scans, with networks that are barely trained. peers: the comparisons with other software.
"""

import argparse
import secrets
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import fdk_paper_size
from benchmarks.command_times import time_commands
from benchmarks.commands import Timed, pomescope
from benchmarks.page_times import time_pages
from benchmarks.pages import dashboard_of
from benchmarks.registration import PAPER_SHAPE, PAPER_VOXELS_MM
from core.formats.volumes.export import write_volume_file
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import with_noise
from core.simulation.thermal_trial import write_thermal_trial
from core.simulation.trial import JUICE, OBSERVATIONS, PHOTOS, SCANS, SHEET, STORAGE_START, write_trial
from db.queue import JobRecord
from db.settings import save_settings
from db.snapshot import take_snapshot
from db.study import StudyStore, create_study

BARELY_TRAINED = {
    "weights": "none",
    "image_size": 32,
    "images_per_scan": 4,
    "steps": 20,
    "validate_every": 10,
}
TENFOLD_APPLES = 1260
"""The simulated trial scans an apple 3.2 times."""
PAPER_SERIES = 5


def show(what: str, timed: Timed) -> None:
    print(f"| {what} | {timed.seconds:.2f} s | {timed.peak_gb:.2f} GB |", flush=True)


def step(study: StudyStore, *words: object) -> Timed:
    timed = pomescope(study, *words)
    show(" ".join(word.name if isinstance(word, Path) else str(word) for word in words), timed)
    return timed


def small(folder: Path, seed: int) -> None:
    raw, study = folder / "raw", create_study(folder / "study")
    trial = write_trial(raw, apples=60, seed=seed, voxel_mm=1.3)
    labels = write_thermal_trial(raw / "thermal", seed=seed)
    step(study, "--help")
    step(study, "import", "sheet", raw / SHEET)
    step(study, "import", "scans", raw / SCANS)
    step(study, "import", "observations", raw / OBSERVATIONS)
    step(study, "import", "photos", raw / PHOTOS)
    step(study, "calibrate", raw / JUICE)
    stages = [
        step(study, "run", stage, "--preset", "quick")
        for stage in ("reconstruct", "register", "measure", "train", "benchmark")
    ]
    show(f"those five, on {len(trial.scans)} scans", _total(stages))
    step(study, "run", "explain")
    thermal = create_study(folder / "thermal study")
    commands = [
        ("import", "thermal", raw / "thermal", "--labels", labels),
        ("run",),
        ("report", folder / "thermal.html"),
    ]
    show("those three, on 1,130 thermal images", _total([step(thermal, *words) for words in commands]))
    for words in commands[:2]:
        pomescope(study, *words)
    _everyday(study, raw)


def paper(folder: Path, seed: int) -> None:
    views, volumes = folder / "views", folder / "volumes"
    fdk_paper_size.in_fresh_process(fdk_paper_size.write_scan, views)
    study = create_study(folder / "study of views")
    steps = [step(study, "import", "scans", views, "--apple", "a"), step(study, "run", "reconstruct")]
    show("those two, on 1440 views of 760 x 956", _total(steps))
    shutil.rmtree(views)
    rng, fruit = np.random.default_rng(seed), make_fruit(seed, diameter_mm=78)
    volumes.mkdir()
    for number in range(PAPER_SERIES):
        scene = Scene(fruit, random_pose(rng, scale=1 - 0.005 * number), holder=CUP)
        volume = with_noise(
            scene.render(PAPER_VOXELS_MM[number % 2], shape=PAPER_SHAPE), seed=number, deviation=0.1
        )
        write_volume_file(
            volume, volumes / f"a_{STORAGE_START + timedelta(weeks=3 * number)}.mha", simulated=True
        )
    print(f"| {PAPER_SERIES} volumes of 720 x 690 x 690, at full resolution: | | |")
    study = create_study(folder / "study")
    save_settings(study.settings_file, "reconstruct", {"voxel_mm": "native"})
    step(study, "import", "scans", volumes, "--units", "density")
    for stage in ("reconstruct", "register", "measure"):
        step(study, "run", stage)
    shutil.rmtree(volumes)
    for flags in ((), ("--registered",)):
        step(
            study, "export", "volume", "a", STORAGE_START + timedelta(weeks=3), folder / "volume.nii", *flags
        )
    sliders = {f"three slices, moving {axis}": f"{axis}={{}}" for axis in "zx"} | {
        f"five scans side by side, {view}": f"tab=Through+time&view=From+{view.replace(' ', '+')}&at={{}}"
        for view in ("above", "the side")
    }
    with dashboard_of(study) as dashboard:
        for name, query in sliders.items():
            loads = [dashboard.load("apple", query.format(place)) for place in range(20, 42, 2)]
            show(name, _typical(loads[1:]))


def tenfold(folder: Path, seed: int) -> None:
    raw, study = folder / "raw", create_study(folder / "study")
    trial = write_trial(raw, apples=TENFOLD_APPLES, seed=seed, voxel_mm=2.5, volumes=True)
    labels = write_thermal_trial(
        raw / "thermal", seed=seed, images=11_300, apple_ids=[apple.apple_id for apple in trial.apples]
    )
    print(f"| {len(trial.apples)} apples, {len(trial.scans)} scans and 11,300 thermal images: | | |")
    save_settings(study.settings_file, "learning", {"preset": "quick", "recipe": BARELY_TRAINED})
    step(study, "import", "sheet", raw / SHEET)
    step(study, "import", "scans", raw / SCANS, "--units", "density")
    step(study, "import", "observations", raw / OBSERVATIONS)
    step(study, "import", "thermal", raw / "thermal", "--labels", labels)
    wall = step(study, "run", "reconstruct")
    jobs: list[JobRecord] = list(take_snapshot(study).jobs.values())
    print(f"| a job, all told: {1000 * wall.seconds / len(jobs):.1f} ms of the clock | | |")
    for stage in ("register", "measure", "train", "benchmark", "explain", "thermal"):
        step(study, "run", stage)
    _everyday(study, raw)


def _everyday(study: StudyStore, raw: Path) -> None:
    """On a study that is up to date."""
    time_commands(study.folder, raw)
    time_pages(study.folder)


def peers(folder: Path, options: argparse.Namespace) -> None:
    runs: list[list[object]] = [
        ["registration", "peer"],
        ["presets", folder],
        ["grading"],
        ["attribution_speed", folder],
        ["fdk_gpu"],
        ["networks_gpu"],
    ]
    if options.rtk_python:
        runs.append(["fdk", "--rtk-python", options.rtk_python])
    if options.anfis_python and options.mackey_glass:
        runs.append(["anfis", options.mackey_glass, "--peer-python", options.anfis_python])
    for module, *arguments in runs:
        print(f"benchmarks.{module}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)], check=True)


def _total(steps: list[Timed]) -> Timed:
    return Timed(sum(each.seconds for each in steps), max(each.peak_gb for each in steps))


def _typical(loads: list[Timed]) -> Timed:
    return Timed(median(each.seconds for each in loads), max(each.peak_gb for each in loads))


def main() -> None:
    sizes = {"small": small, "paper": paper, "tenfold": tenfold}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=[*sizes, "peers"])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--keep", type=Path, help="a new folder in which the studies stay")
    for name in ("--rtk-python", "--anfis-python", "--mackey-glass"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if unknown := set(options.parts) - {*sizes, "peers"}:
        parser.error(f"there is no part called {unknown.pop()}")
    for part in options.parts:
        print(f"\n{part}, seed {options.seed}")
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve() / part
            folder.mkdir(parents=True)
            if part == "peers":
                peers(folder, options)
            else:
                sizes[part](folder, options.seed)


if __name__ == "__main__":
    main()
