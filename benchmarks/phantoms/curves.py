"""The points of each sweep, and how they are dealt over studies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from benchmarks.phantoms.cases import CASES
from benchmarks.phantoms.conditions import Conditions, Holder

Curve = dict[str, Conditions]
"""One fruit's conditions, by the name of the setting."""

LESION_ML = 2.0
HARD_HOLDERS: tuple[Holder, ...] = ("plate", "cup", "o-ring", "v-block")


@dataclass(frozen=True)
class Point:
    sweep: str
    curve: str
    setting: str
    seed: int
    conditions: Conditions


def _along(field: str, values: Iterable[Any], **fixed: Any) -> Curve:
    return {f"{field}={value}": Conditions(**fixed, **{field: value}) for value in values}


def _healthy_and_brown(curve: Curve) -> dict[str, Curve]:
    brown = {setting: replace(conditions, lesion_ml=LESION_ML) for setting, conditions in curve.items()}
    return {"healthy": curve, "lesion": brown}


SWEEPS: dict[str, dict[str, Curve]] = {
    "cases": {name: {"": conditions} for name, conditions in CASES.items()},
    "size": {
        "lesion": _along("lesion_ml", [0.3, 1, 3, 10]) | _along("lesion_share", [0.2, 0.35, 0.5, 0.65, 0.8])
    },
    "gain": _healthy_and_brown(_along("gain", [0.9, 0.95, 0.98, 1.02, 1.05, 1.1])),
    "tilt": _healthy_and_brown(_along("tilt_deg", [15, 45, 90, 135, 180])),
    "noise": _healthy_and_brown(_along("noise", [0.012, 0.025, 0.05, 0.1, 0.2, 0.4])),
    "rings": _healthy_and_brown(_along("rings", [0.015, 0.035, 0.06, 0.1, 0.15])),
    "cupping": _healthy_and_brown(_along("cupping", [0, 0.04, 0.08, 0.12, 0.2], tilt_deg=90)),
    "voxel": _healthy_and_brown(_along("voxel_mm", [0.6, 0.9, 1.2, 1.6, 2])),
    "holders": _healthy_and_brown(_along("holder", HARD_HOLDERS) | _along("first_holder", HARD_HOLDERS)),
}
UNORDERED = {"cases", "holders"}
"""In these a point has no neighbours."""


def points(first_seed: int) -> list[Point]:
    """Of every sweep. Each curve has a seed of its own, so that curves can share a study."""
    seeds, found = count(first_seed), []
    for sweep, curves in SWEEPS.items():
        for name, curve in curves.items():
            seed = next(seeds)
            found += [Point(sweep, name, setting, seed, conditions) for setting, conditions in curve.items()]
    return found


def deal(chosen: Iterable[Point]) -> list[list[Point]]:
    """Into the fewest studies in which no fruit appears twice.

    A scan is judged against the study's other apples, so a twin would look like a swap. And studies should be
    few, since each starts workers of its own, which costs as much as several pairs.
    """
    studies: list[list[Point]] = []
    for point in chosen:
        free = [study for study in studies if all(other.seed != point.seed for other in study)]
        if free:
            min(free, key=len).append(point)
        else:
            studies.append([point])
    return studies
