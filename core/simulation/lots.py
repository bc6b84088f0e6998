"""Simulated lots of new fruit, scanned as they leave storage."""

import csv
from datetime import timedelta
from pathlib import Path

import numpy as np

from core.simulation.disorder import draw_course
from core.simulation.fruit import make_fruit
from core.simulation.holder import CUP
from core.simulation.pose import random_pose
from core.simulation.rendering import Scene
from core.simulation.scanner import write_scan
from core.simulation.trial import STORAGE_START
from core.trial import DAYS_PER_WEEK

LOTS = {"lot A": (9, 30.0), "lot B": (17, -10.0), "lot C": (17, 40.0)}
"""Each one's weeks of storage, and the days by which its fruit brown later than usual."""
FRUIT_EACH = 4


def write_lots(folder: Path, sheet: Path, *, seed: int, voxel_mm: float) -> None:
    """Writes a folder of scans for each lot, and a sheet of how long each was stored."""
    rng = np.random.default_rng([seed, 5])
    for lot, (weeks, delay_days) in LOTS.items():
        days = DAYS_PER_WEEK * weeks
        for number in range(1, FRUIT_EACH + 1):
            fruit, course = make_fruit(int(rng.integers(2**32))), draw_course(rng, delay_days=delay_days)
            pose = random_pose(rng, scale=course.scale(days, 0))
            write_scan(
                folder / lot / f"{lot[-1]}{number}",
                Scene(fruit, pose, course.browning(fruit.volume_ml, days, 0), CUP),
                voxel_mm=voxel_mm,
                scan_date=STORAGE_START + timedelta(365 + days),
                seed=int(rng.integers(2**32)),
            )
    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("lot", "weeks"), *((lot, weeks) for lot, (weeks, _) in LOTS.items())])
