"""Whether the order in which images were taken gives their grades away."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

LEAST_GAIN = 0.15
LEAST_STANDARD_ERRORS = 2.5


def capture_order_flags(
    files: Sequence[str], captured: Sequence[datetime | None], grades: np.ndarray, fruit: np.ndarray
) -> list[str]:
    """Flags an order of capture that predicts the grades.

    There is at most one flag: for the camera's clock or, failing that, for the numbers in the file names.
    """
    orders = {
        "time": [(time - datetime.min).total_seconds() if time else np.nan for time in captured],
        "file number": [_file_number(file) for file in files],
    }
    for name, positions in orders.items():
        known = ~np.isnan(positions)
        fruit_count = len(set(fruit[known]))
        if fruit_count < 2 or known.mean() < 0.5:
            continue
        right = _neighbour_accuracy(np.array(positions)[known], grades[known], fruit[known])
        chance = np.bincount(grades[known]).max() / known.sum()
        if right - chance > max(
            LEAST_GAIN, LEAST_STANDARD_ERRORS * np.sqrt(chance * (1 - chance) / fruit_count)
        ):
            return [
                f"Capture order alone predicts the grade: the nearest image of another fruit by {name} has "
                f"the same grade for {right:.0%} of images, against {chance:.0%} for the commonest grade. "
                "A model may have learned drift in the room or camera rather than the fruit. "
                "Image the grades in mixed order."
            ]
    return []


def _file_number(file: str) -> float:
    """The longest run of digits in the name, as in `IR_00412` or `day2_0031`."""
    runs = re.findall(r"\d{1,15}", PurePosixPath(file).stem)
    return float(max(reversed(runs), key=len)) if runs else np.nan


def _neighbour_accuracy(positions: np.ndarray, grades: np.ndarray, fruit: np.ndarray) -> float:
    # Ties are shuffled, or the order of the folders would pass for an order of capture.
    order = np.lexsort((np.random.default_rng(0).random(len(positions)), positions))
    positions, grades, fruit = positions[order], grades[order], fruit[order]
    starts = np.flatnonzero(np.r_[True, fruit[1:] != fruit[:-1], True])
    before, after = (np.repeat(edges, np.diff(starts)) for edges in (starts[:-1] - 1, starts[1:]))
    padded = np.r_[positions, np.inf, -np.inf]
    nearest = np.where(positions - padded[before] <= padded[after] - positions, before, after)
    return float(np.mean(grades[nearest] == grades))
