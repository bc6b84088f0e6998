"""How both kinds of Fluke .is2 turn counts into temperatures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.formats.thermal.camera_settings import usable_emissivity, usable_surroundings_c, usable_transmission
from core.formats.thermal.unreadable import UnreadableError


class Band(NamedTuple):
    """From `from_c` up to the next band, counts = a T² + b T + c with T in °C."""

    from_c: float
    a: float
    b: float
    c: float

    def counts(self, temperature_c: float) -> float:
        return (self.a * temperature_c + self.b) * temperature_c + self.c


def unknown_layout(found: str) -> UnreadableError:
    """Makes the error for an .is2 file of a kind that cannot be read."""
    return UnreadableError(
        f"has an .is2 layout that is not known ({found}). Open it in SmartView or Fluke Connect, export the "
        "temperatures as text, and import that text export instead."
    )


def temperatures_c(
    counts: np.ndarray, bands: Sequence[Band], *, emissivity: float, background_c: float, transmission: float
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Converts counts to °C, corrected as SmartView does, with notes on settings that were replaced."""
    bands = sorted(bands)
    starts = [band.counts(band.from_c) for band in bands]
    if (
        not bands
        or not np.isfinite(bands).all()
        or any(band.b <= 0 for band in bands)
        or starts != sorted(starts)
    ):
        raise unknown_layout("its calibration does not rise with temperature")
    notes: list[str] = []
    emissivity, transmission = usable_emissivity(emissivity, notes), usable_transmission(transmission, notes)
    background_c = usable_surroundings_c("background", background_c, notes)
    background = next((band for band in reversed(bands) if band.from_c <= background_c), bands[0])

    lowest = int(counts.min())
    levels = np.arange(lowest, int(counts.max()) + 1)
    signal = (levels - (1 - emissivity) * background.counts(background_c)) / (emissivity * transmission)
    _, a, b, c = np.array(bands)[np.searchsorted(starts[1:], signal)].T
    # This form of the quadratic's root also holds for a straight line.
    by_level = 2 * (signal - c) / (b + np.sqrt(np.maximum(b * b + 4 * a * (signal - c), 0)))
    return by_level.astype(np.float32)[counts.astype(np.intp) - lowest], tuple(notes)
