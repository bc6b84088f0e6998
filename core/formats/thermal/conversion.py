"""From the numbers in a file to °C, by what the file states and what its user has said."""

import math
from dataclasses import dataclass

import numpy as np

from core.errors import InputError
from core.formats.thermal.units import in_celsius
from core.thermal.thermogram import Thermogram, Unit


@dataclass(frozen=True)
class Conversion:
    """`unit` is for files that state none. Whole numbers are counts: temperature = count x scale + offset."""

    unit: Unit | None = None
    scale: float | None = None
    offset: float | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise InputError(
                f"--scale is {self.scale:g}. Give the degrees that one count stands for, such as 0.01."
            )
        if self.offset is not None and not math.isfinite(self.offset):
            raise InputError(
                f"--offset is {self.offset:g}. Give the temperature that a count of 0 stands for."
            )

    @property
    def of_counts(self) -> bool:
        return self.scale is not None or self.offset is not None

    def thermogram(
        self, values: np.ndarray, *, stated: Unit | None = None, calibrated: bool = False
    ) -> Thermogram:
        """Converts [frame, row, column]. Values with fractions, or `calibrated` ones, are no counts."""
        used = ["unit"] if stated in (None, self.unit) else []
        if self.of_counts and not calibrated and np.array_equal(values, np.rint(values), equal_nan=True):
            values = values * np.float32(self.scale or 1) + np.float32(self.offset or 0)
            used += ["scale", "offset"]
        return Thermogram(in_celsius(values, stated or self.unit), options_used=tuple(used))
