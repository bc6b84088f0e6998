"""A learning curve, and the file in which a page can watch it grow. Light to import."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

CURVE_FILE = "curve.jsonl"


@dataclass(frozen=True)
class CurvePoint:
    """Errors are in score steps, per image. Training's is on augmented images, since the last point."""

    step: int
    seconds: float
    training_mae: float
    validation_mae: float


def write_curve(points: Iterable[CurvePoint], folder: Path, *, append: bool = False) -> None:
    """Writes a line of JSON for each point into the folder's curve file."""
    with (folder / CURVE_FILE).open("a" if append else "w") as file:
        file.writelines(json.dumps(asdict(point)) + "\n" for point in points)


def read_curve(folder: Path) -> list[CurvePoint]:
    """Reads a folder's curve, which is empty before training. A line still being written is left out."""
    try:
        *lines, _ = (folder / CURVE_FILE).read_text().split("\n")
    except FileNotFoundError:
        return []
    return [CurvePoint(**json.loads(line)) for line in lines]
