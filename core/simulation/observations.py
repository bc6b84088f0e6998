"""The weights and firmness that a laboratory would note of the simulated fruit. All figures are assumed."""

import csv
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np

from core.simulation.disorder import Course
from core.trial import Apple

GRAMS_PER_ML = 0.82
WEIGHED_EVERY_DAYS, BALANCE_ERROR_G = 21, 0.1
FIRMNESS_N, FIRMNESS_SPREAD_N = 88.0, 5.0
SOFTENING_N = (0.03, 0.5)
"""A day in storage for each kPa of oxygen, and a day on the shelf."""


def write_observations(
    path: Path,
    apples: tuple[Apple, ...],
    courses: dict[str, Course],
    harvest_ml: dict[str, float],
    *,
    seed: int,
) -> None:
    """Writes a row for each weighing. Firmness takes a puncture, so it is known only at cutting."""
    rng = np.random.default_rng([seed, 3])
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["apple_id", "date", "weight (g)", "firmness (N)"])
        for apple in apples:
            writer.writerows(_rows(rng, apple, courses[apple.apple_id], harvest_ml[apple.apple_id]))


def _rows(
    rng: np.random.Generator, apple: Apple, course: Course, harvest_ml: float
) -> Iterator[list[object]]:
    start, end, cut = apple.storage_start, apple.storage_end, apple.cut_date
    assert start and end and cut and apple.o2_kpa
    stored, shelved = (end - start).days, (cut - end).days
    softening = SOFTENING_N[0] * apple.o2_kpa * stored + SOFTENING_N[1] * shelved
    firmness = round(rng.normal(FIRMNESS_N - softening, FIRMNESS_SPREAD_N), 1)
    occasions = [(day, 0) for day in range(0, stored, WEIGHED_EVERY_DAYS)]
    for days in [*occasions, *((stored, day) for day in range(0, shelved + 1, 7))]:
        weight = rng.normal(GRAMS_PER_ML * harvest_ml * course.scale(*days) ** 3, BALANCE_ERROR_G)
        day = start + timedelta(sum(days))
        yield [apple.apple_id, day, round(weight, 1), firmness if day == cut else ""]
