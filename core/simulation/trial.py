"""A simulated storage trial, shaped like the CT paper's, and written as a laboratory would keep it."""

import csv
import itertools
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.progress import Progress, no_progress
from core.simulation.atmospheres import Container, draw_containers
from core.simulation.disorder import Course, draw_course, noisy_score
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.observations import write_observations
from core.simulation.photograph import write_photograph
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import NIFTI, write_juice_scan, write_scan
from core.trial import Apple

SHEET, SCANS, JUICE, PHOTOS = "apples.csv", "scans", "juice", "photos"
OBSERVATIONS = "observations.csv"
HARVEST, STORAGE_START = date(2022, 10, 28), date(2022, 11, 2)
COHORTS = {(12, 14): 27, (17, 14): 20, (17, 7): 20, (9, 14): 5, (9, 21): 3, (3, 14): 3, (0, 14): 2}
"""Apples by weeks of storage and days of shelf life: the paper's Table 1, and five stored for less."""
ORCHARD_DAYS = {"North": -12.0, "River": 0.0, "South": 12.0}
"""By how much each orchard's fruit brown later."""
SHEET_COLUMNS = (
    *("apple_id", "cultivar", "orchard", "harvest_date", "storage_start", "storage_end"),
    *("temperature_c", "o2_kpa", "co2_kpa", "cut_date", "browning_score", "excluded"),
)


@dataclass(frozen=True)
class SimulatedScan:
    """`scene` is the truth: `fruit_ml`, `pose`, `browning` and `lesion_mask(volume)`."""

    apple_id: str
    scan_date: date
    label: str
    scene: Scene

    def path(self, folder: Path, *, volumes: bool = False) -> Path:
        """Says where `write_trial` puts the scan."""
        return folder / SCANS / f"{self.scan_date} {self.label}" / (self.apple_id + NIFTI * volumes)


@dataclass(frozen=True)
class SimulatedTrial:
    apples: tuple[Apple, ...]
    scans: tuple[SimulatedScan, ...]
    """By apple, then by date."""
    at_cutting: dict[str, Scene]
    courses: dict[str, Course]


def plan_trial(*, apples: int, seed: int) -> SimulatedTrial:
    """Draws a trial's apples and scans with their truth, and writes no file."""
    cohorts = _cohorts(apples)
    containers = _dealt(cohorts, draw_containers(np.random.default_rng([seed, 2])))
    width = max(3, len(str(apples)))
    orchards = list(ORCHARD_DAYS)
    plans = [
        _plan_apple(
            rng,
            f"{number + 1:0{width}}",
            orchards[rng.integers(len(orchards))],
            containers[number],
            *cohorts[number],
        )
        for number, rng in enumerate(np.random.default_rng(seed).spawn(apples))
    ]
    return SimulatedTrial(
        apples=tuple(apple for apple, *_ in plans),
        scans=tuple(scan for _, scans, *_ in plans for scan in scans),
        at_cutting={apple.apple_id: scene for apple, _, scene, _ in plans},
        courses={apple.apple_id: course for apple, *_, course in plans},
    )


def write_trial(
    folder: Path,
    *,
    apples: int,
    seed: int,
    voxel_mm: float,
    volumes: bool = False,
    progress: Progress = no_progress,
) -> SimulatedTrial:
    """Writes the sheets, scans, juice scan and photographs. `volumes` gives NIfTI densities, and no juice."""
    if taken := [name for name in (SHEET, OBSERVATIONS, SCANS, JUICE, PHOTOS) if (folder / name).exists()]:
        raise InputError(f"{folder}: already holds {', '.join(taken)}. Simulate into an empty folder.")
    trial = plan_trial(apples=apples, seed=seed)
    folder.mkdir(parents=True, exist_ok=True)
    _write_sheet(folder / SHEET, trial.apples)
    harvest_ml = {apple_id: scene.fruit.volume_ml for apple_id, scene in trial.at_cutting.items()}
    write_observations(folder / OBSERVATIONS, trial.apples, trial.courses, harvest_ml, seed=seed)
    juice_seed, *seeds = np.random.SeedSequence([seed, 1]).generate_state(1 + len(trial.scans)).tolist()
    for done, scan in enumerate(trial.scans):
        progress(0.95 * done / len(trial.scans), f"Scanning simulated apple {scan.apple_id}")
        path = scan.path(folder, volumes=volumes)
        write_scan(path, scan.scene, voxel_mm=voxel_mm, scan_date=scan.scan_date, seed=seeds[done])
    progress(0.95, "Cutting the simulated apples")
    for apple_id, scene in trial.at_cutting.items():
        write_photograph(folder / PHOTOS / f"{apple_id}.png", scene)
    if not volumes:
        write_juice_scan(folder / JUICE, voxel_mm=voxel_mm, scan_date=STORAGE_START, seed=juice_seed)
    progress(1.0, "Simulated")
    return trial


def _cohorts(apples: int) -> list[tuple[int, int]]:
    """Each next apple joins the cohort that is furthest short of its share, so any size keeps the shape."""
    shares = np.array(list(COHORTS.values())) / sum(COHORTS.values())
    sizes, joined = np.zeros(len(COHORTS)), []
    for count in range(1, apples + 1):
        shortest = int(np.argmax(count * shares - sizes))
        sizes[shortest] += 1
        joined.append(list(COHORTS)[shortest])
    return joined


def _dealt(cohorts: list[tuple[int, int]], containers: list[Container]) -> list[Container]:
    """Each cohort is dealt round the containers, so that no atmosphere's fruit are stored for longer."""
    turns = {cohort: itertools.count(first) for first, cohort in enumerate(COHORTS)}
    return [containers[next(turns[cohort]) % len(containers)] for cohort in cohorts]


def _plan_apple(
    rng: np.random.Generator, apple_id: str, orchard: str, container: Container, weeks: int, shelf_days: int
) -> tuple[Apple, list[SimulatedScan], Scene, Course]:
    fruit = make_fruit(int(rng.integers(2**32)))
    course = draw_course(
        rng, delay_days=ORCHARD_DAYS[orchard] + container.delay_days, water_loss=container.water_loss
    )
    storage_days = 7 * weeks

    def scene(day: int) -> Scene:
        days = min(day, storage_days), max(day - storage_days, 0)
        pose = random_pose(rng, scale=course.scale(*days))
        return Scene(fruit, pose, course.browning(fruit.volume_ml, *days), CUP)

    scans = [
        SimulatedScan(apple_id, STORAGE_START + timedelta(day), label, scene(day))
        for day, (label, chance) in sorted(_occasions(weeks, shelf_days).items())
        if rng.random() < chance
    ]
    apple = Apple(
        apple_id,
        cultivar="Simulated Braeburn",
        orchard=orchard,
        harvest_date=HARVEST,
        storage_start=STORAGE_START,
        storage_end=STORAGE_START + timedelta(storage_days),
        temperature_c=0.5,
        o2_kpa=container.atmosphere.o2_kpa,
        co2_kpa=container.atmosphere.co2_kpa,
        cut_date=STORAGE_START + timedelta(storage_days + shelf_days),
        scores={"": noisy_score(rng, course.brown_share(storage_days, shelf_days))},
        extra={"treatment": container.atmosphere.name, "container": container.name},
    )
    return apple, scans, scene(storage_days + shelf_days), course


def _occasions(weeks: int, shelf_days: int) -> dict[int, tuple[str, float]]:
    """By day since storage began: the folder's label, and the chance that the scanner was free."""
    removal = 7 * weeks
    occasions = {7 * week: (f"storage {week} weeks", 0.2) for week in (3, 9) if week < weeks}
    occasions[removal] = (f"storage {weeks} weeks", 0.95)
    for day, chance in ((7, 0.15), (shelf_days, 0.98)):
        occasions[removal + day] = (f"storage {weeks} weeks shelf {day} days", chance)
    return occasions | {0: ("before storage", 0.88)}


def _write_sheet(path: Path, apples: tuple[Apple, ...]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*SHEET_COLUMNS, *apples[0].extra])
        for apple in apples:
            writer.writerow([*(getattr(apple, column) for column in SHEET_COLUMNS), *apple.extra.values()])
