"""What a lab scores after cutting a fruit, and the scale that it uses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError

MOST_STEPS = 21
"""A scale with more whole numbers than this, such as a percentage, takes any number between its ends."""


@dataclass(frozen=True)
class Outcome:
    """Higher is worse. The defaults are the CT paper's browning score."""

    name: str = "browning_score"
    low: int = 1
    high: int = 4
    disordered_from: float = 2
    """The lowest score that counts as disordered."""

    def __post_init__(self) -> None:
        if not self.low < self.disordered_from <= self.high:
            raise InputError(
                f"The outcome {self.name} runs from {self.low} to {self.high}, and is disordered from "
                f"{self.disordered_from:g}. Give a disordered_from above low and no higher than high."
            )

    @property
    def span(self) -> int:
        return self.high - self.low

    @property
    def is_stepped(self) -> bool:
        """Whether its scores are whole numbers, few enough to be shown one by one."""
        return self.span < MOST_STEPS

    @property
    def disordered_output(self) -> float:
        """The unrounded output from which `as_score` calls a fruit disordered."""
        return float(np.ceil(self.disordered_from) - 0.5 if self.is_stepped else self.disordered_from)

    @property
    def bands(self) -> tuple[float, ...]:
        """The lowest score of each class of fruit: every step, or the cut-off and the quarters above it."""
        if self.is_stepped:
            return tuple(range(self.low, self.high + 1))
        quarters = (self.low + self.span * number / 4 for number in (1, 2, 3))
        return self.low, self.disordered_from, *(mark for mark in quarters if mark > self.disordered_from)

    def band_of(self, scores: ArrayLike) -> np.ndarray:
        return np.array(self.bands)[np.searchsorted(self.bands[1:], scores, side="right")]

    def is_disordered(self, scores: ArrayLike) -> np.ndarray:
        return np.asarray(scores) >= self.disordered_from

    def as_score(self, outputs: ArrayLike) -> np.ndarray:
        """Clips outputs to the scale, and on a stepped one rounds them, with halves going up."""
        clipped = np.clip(outputs, self.low, self.high)
        return np.floor(clipped + 0.5).astype(int) if self.is_stepped else np.asarray(clipped, float)


BROWNING = Outcome()
