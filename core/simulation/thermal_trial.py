"""A simulated grading trial, written as the files that a real one would leave."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.thermal.arrays import write_tiff
from core.progress import Progress, no_progress
from core.simulation.thermal import View, draw_apple, photograph
from core.thermal.grades import GRADE_NAMES

CLASS_SIZES = (320, 210, 250, 170, 180)
"""Of the thermal paper's Table 1."""
IMAGES_PER_APPLE = 5
DAYS = 7
FIRST_DAY = date(2024, 1, 8)
LABEL_SHEET = "labels.csv"


@dataclass(frozen=True, eq=False)
class TrialImage:
    name: str
    apple_id: str
    grade: int
    day: date
    view: View


def thermal_trial(
    *,
    seed: int,
    images: int = sum(CLASS_SIZES),
    apple_ids: Sequence[str] | None = None,
    first_day: date = FIRST_DAY,
) -> Iterator[TrialImage]:
    """Simulates images in the order of capture, which says nothing about their grades.

    An apple keeps its grade, and shows another side in each image. The images are shared among `apple_ids`,
    or among new apples with five images each.
    """
    rng = np.random.default_rng(seed)
    if apple_ids is None:
        apple_ids = [
            f"T{number + 1:03}" for number in range(max(images // IMAGES_PER_APPLE, len(CLASS_SIZES)))
        ]
    if min(images, len(apple_ids)) < len(CLASS_SIZES):
        raise InputError(
            f"A thermal trial needs at least {len(CLASS_SIZES)} apples and images, one of each grade."
        )
    shuffled = iter(rng.permutation(len(apple_ids)))
    shots = []
    for grade, apples, count in zip(GRADE_NAMES, _shared(len(apple_ids)), _shared(images), strict=True):
        members = [(apple_ids[next(shuffled)], draw_apple(grade, rng)) for _ in range(apples)]
        first_days = rng.integers(DAYS, size=apples)
        for turn, member in (divmod(index, apples) for index in range(count)):
            shots.append((int(first_days[member] + turn) % DAYS, rng.random(), grade, *members[member]))
    for number, (days, moment, grade, apple_id, apple) in enumerate(sorted(shots), start=1):
        day = first_day + timedelta(days=days)
        captured = datetime.combine(day, time(9)) + timedelta(seconds=int(8 * 3600 * moment))
        view = photograph(apple, rng)
        view = replace(view, thermogram=replace(view.thermogram, captured=captured))
        yield TrialImage(f"{GRADE_NAMES[grade]}/IR_{number:05}.tif", apple_id, grade, day, view)


def write_thermal_trial(
    folder: Path,
    *,
    seed: int,
    images: int = sum(CLASS_SIZES),
    apple_ids: Sequence[str] | None = None,
    first_day: date = FIRST_DAY,
    progress: Progress = no_progress,
) -> Path:
    """Writes float TIFFs, marked as simulated, in class folders, and returns the label sheet beside them."""
    for name in GRADE_NAMES.values():
        (folder / name).mkdir(parents=True, exist_ok=True)
    with (folder / LABEL_SHEET).open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(["file", "grade", "apple_id", "date"])
        for done, image in enumerate(
            thermal_trial(seed=seed, images=images, apple_ids=apple_ids, first_day=first_day)
        ):
            progress(done / images, "Simulating thermal images")
            write_tiff(folder / image.name, image.view.thermogram)
            sheet.writerow([image.name, image.grade, image.apple_id, image.day])
    return folder / LABEL_SHEET


def _shared(total: int) -> list[int]:
    """`total` in the proportions of the paper's classes, with at least one in each."""
    counts = np.ones(len(CLASS_SIZES), int)
    for _ in range(total - len(CLASS_SIZES)):
        counts[np.argmax(np.divide(CLASS_SIZES, counts + 0.5))] += 1
    return counts.tolist()
