"""Sets what was measured beside the truth."""

from dataclasses import dataclass
from math import isnan, nan
from typing import Literal

from benchmarks.phantoms.conditions import Conditions, PhantomScan
from benchmarks.phantoms.studies import Row

Verdict = Literal["right", "flagged", "no result", "SILENTLY WRONG"]
VERDICTS: tuple[Verdict, ...] = ("right", "flagged", "no result", "SILENTLY WRONG")
"""From best to worst."""

FRUIT_SHARE = 0.015
LESION_SHARE, LESION_ML = 0.15, 0.3
CAVITY_SHARE, CAVITY_ML = 0.25, 0.1
"""A measurement is right within the larger of the share and the volume."""


@dataclass(frozen=True)
class Truth:
    fruit_ml: float
    darkened_ml: float
    brightened_ml: float
    cavity_ml: float
    has_neighbour: bool

    @classmethod
    def of(cls, scan: PhantomScan, conditions: Conditions) -> "Truth":
        darkened_ml, brightened_ml = (
            (scan.lesion_ml, 0.0) if conditions.contrast > 0 else (0.0, scan.lesion_ml)
        )
        has_neighbour = conditions.neighbour_gap_mm is not None
        return cls(scan.fruit_ml, darkened_ml, brightened_ml, scan.cavity_ml, has_neighbour)


@dataclass(frozen=True)
class Outcome:
    """Of one scan. What was not measured is NaN."""

    verdict: Verdict
    truth: Truth
    darkened_ml: float
    fruit_error_percent: float
    whole_fruit_change: float
    detectable_change: float
    faults: tuple[str, ...]
    flag: str

    @property
    def has_usable_numbers(self) -> bool:
        return self.verdict in ("right", "SILENTLY WRONG")

    @property
    def darkened_error_ml(self) -> float:
        return self.darkened_ml - self.truth.darkened_ml


def lesion_tolerance_ml(true_ml: float) -> float:
    return max(LESION_SHARE * true_ml, LESION_ML)


def judge(truth: Truth, measured: Row, registered: Row) -> Outcome:
    """A row stands alone: a flag on the apple's other scan does not excuse it."""
    flag = measured.get("flag") or registered.get("flag", "")
    faults = _faults(truth, measured, flag) if measured else ()
    verdict: Verdict
    if not measured:
        verdict = "flagged" if flag else "no result"
    elif not measured.get("reliable", True):
        verdict = "flagged"
    elif faults:
        verdict = "SILENTLY WRONG"
    else:
        verdict = "flagged" if isnan(measured.get("darkened_ml", nan)) else "right"
    return Outcome(
        verdict=verdict,
        truth=truth,
        darkened_ml=measured.get("darkened_ml", nan),
        fruit_error_percent=100 * (measured.get("fruit_ml", nan) / truth.fruit_ml - 1),
        whole_fruit_change=measured.get("whole_fruit_change", nan),
        detectable_change=measured.get("detectable_change", nan),
        faults=faults,
        flag=flag,
    )


def _faults(truth: Truth, measured: Row, flag: str) -> tuple[str, ...]:
    tolerances_ml = {
        "fruit_ml": FRUIT_SHARE * truth.fruit_ml,
        "darkened_ml": lesion_tolerance_ml(truth.darkened_ml),
        "brightened_ml": lesion_tolerance_ml(truth.brightened_ml),
        "cavity_ml": max(CAVITY_SHARE * truth.cavity_ml, CAVITY_ML),
    }
    faults = []
    for column, tolerance_ml in tolerances_ml.items():
        got_ml, true_ml = measured.get(column, nan), getattr(truth, column)
        is_withheld = isnan(got_ml) and flag  # An empty cell without a reason is wrong.
        if not (is_withheld or abs(got_ml - true_ml) <= tolerance_ml):
            faults.append(f"{column} {got_ml:.2f} for {true_ml:.2f}")
    if truth.has_neighbour and not flag:
        faults.append("no word of the second fruit")
    return tuple(faults)
