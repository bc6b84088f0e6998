"""What a lab scores after cutting a fruit, and the scale that it uses."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError

MOST_STEPS = 21
"""A scale with more whole numbers than this, such as a percentage, takes any number between its ends."""
_NAME = re.compile(r"[^\W\d_][\w-]{0,59}")
"""A name is also a column's header, and a part of each score's name in the record of changes."""
_TAKEN_NAMES = re.compile(
    "apple_id|cultivar|orchard|harvest_date|storage_(start|end|weeks)|cut_date|excluded|exclusion_reason|"
    "temperature_c|c?o2_kpa|rater|simulated|extra|ignore|score|group|incidence|"
    "modality|trained_on|tested_on|fold|predicted_score|output|spread|outcome|images|flag|n_apples"
)
"""The other columns of the sheet, and of the tables that hold scores."""
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Outcome:
    """Higher is worse. The defaults are the CT paper's browning score."""

    name: str = "browning_score"
    low: int = 1
    high: int = 4
    disordered_from: float = 2
    """The lowest score that counts as disordered."""
    step: float | None = None
    """Between two scores, such as 0.5. Without it a short scale has whole numbers, and a long one any."""
    words: tuple[str, ...] = ()
    """One for each whole number from `low` to `high`, where the lab scores in words."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", tuple(self.words))  # JSON gives a list.
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f'"{self.name}" cannot name an outcome. Start with a letter, and go on with up to 59 '
                "letters, digits and underscores, as in core_browning."
            )
        if _TAKEN_NAMES.fullmatch(self.name.casefold()):
            raise InputError(f"{self.name} already means something else. Give the outcome another name.")
        if not self.low < self.disordered_from <= self.high:
            raise InputError(
                f"The outcome {self.name} runs from {self.low} to {self.high}, and is disordered from "
                f"{self.disordered_from:g}. Give a disordered_from above low and no higher than high."
            )
        if self.step is not None and not (0 < self.step <= self.span and _is_whole(self.span / self.step)):
            raise InputError(
                f"Steps of {self.step:g} do not lead from {self.low} to {self.high}. Give the outcome "
                f"{self.name} another step, such as 0.5, or none."
            )
        distinct = {word.strip().casefold() for word in self.words if word.strip()[:1].isalpha()}
        if self.words and not len(distinct) == len(self.words) == self.span + 1:
            raise InputError(
                f"The outcome {self.name} runs from {self.low} to {self.high}, so it needs {self.span + 1} "
                "different words that start with a letter, the best first. Give that many, or none."
            )

    @property
    def title(self) -> str:
        """Its name as a sentence or an axis has it."""
        return self.name.replace("_", " ")

    @property
    def disordered_word(self) -> str:
        """What a fruit at or above the cut-off is called."""
        return "brown" if self.name == BROWNING.name else "disordered"

    @property
    def sound_word(self) -> str:
        """What a fruit below the cut-off is called."""
        return "healthy" if self.name == BROWNING.name else "sound"

    @property
    def span(self) -> int:
        return self.high - self.low

    @property
    def is_stepped(self) -> bool:
        """Whether its scores are whole numbers, few enough to be shown one by one."""
        return self.span < MOST_STEPS and self.step in (None, 1)

    @property
    def is_percentage(self) -> bool:
        return (self.low, self.high) == (0, 100)

    @property
    def levels(self) -> tuple[float, ...]:
        """Every score that can be given, or none where they are too many to be shown one by one."""
        step = self.step or 1
        count = round(self.span / step)
        return tuple(plain(self.low + step * n) for n in range(count + 1)) if count < MOST_STEPS else ()

    @property
    def scale(self) -> str:
        """The scale in words, such as `0 (none) to 3 (severe)`."""
        steps = f" in steps of {self.step:g}" if self.step not in (None, 1) else ""
        return f"{self.label(self.low)} to {self.label(self.high)}{steps}"

    @property
    def description(self) -> str:
        """The scale and its cut-off, such as `1 to 4, brown from 2`."""
        return f"{self.scale}, {self.disordered_word} from {self.label(self.disordered_from)}"

    def side_of(self, score: float) -> str:
        return self.disordered_word if self.is_disordered(score) else self.sound_word

    def label(self, score: float) -> str:
        """A score as people read it: `2`, `2 (moderate)` or `35%`."""
        if self.words and self.low <= score <= self.high and _is_whole(score):
            return f"{score:g} ({self.words[round(score) - self.low]})"
        return f"{score:g}%" if self.is_percentage else f"{score:g}"

    def class_label(self, score: float) -> str:
        """The score's `label` or, on a long scale, its band, such as `10 to under 25%`."""
        if self.levels:
            return self.label(score)
        start = float(self.band_of(score))
        above = [band for band in self.bands if band > start]
        return f"{start:g} to " + (f"under {self.label(above[0])}" if above else self.label(self.high))

    def allows(self, score: float) -> bool:
        step = self.step or (1 if self.is_stepped else None)
        return self.low <= score <= self.high and (step is None or _is_whole((score - self.low) / step))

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


def plain(score: float) -> float:
    """A whole score as an int, so that it is written as 2 and not as 2.0."""
    return round(score) if _is_whole(score) else round(float(score), 6)


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) < _ROUNDING


BROWNING = Outcome()
