"""What explaining one image gives, and its file. Nothing here needs torch, so pages can read it."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import numpy as np

from core.learning.recipe import Modality
from core.outcomes import BROWNING, Outcome

if TYPE_CHECKING:
    from pydantic import SerializationInfo, TypeAdapter
    from pydantic_core import CoreSchema

Baseline = Literal["longitudinal", "black", "zero"]
BASELINES: tuple[Baseline, ...] = get_args(Baseline)
Order = Literal[Baseline, "difference", "random"]
"""What ranks the pixels of a deletion curve: a baseline's heatmap, the size of the change, or chance."""

RELATIVE_TOLERANCE, LEAST_TOLERANCE = 0.02, 0.01
"""A map must sum to the change in score within this share of it, or within this many of the paper's steps."""
MAP_TOLERANCE = 0.05


def _set_aside(array: np.ndarray, info: "SerializationInfo") -> str:
    assert info.context is not None
    info.context[name := f"array_{len(info.context)}"] = array
    return name


class _KeptBesideTheFacts:
    """In the file, the facts hold only an array's name."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> "CoreSchema":
        from pydantic_core import core_schema

        return core_schema.with_info_plain_validator_function(
            lambda name, info: info.context[name],
            serialization=core_schema.plain_serializer_function_ser_schema(_set_aside, info_arg=True),
        )


Pixels = Annotated[np.ndarray, _KeptBesideTheFacts]
"""`[row, column]` as the network takes it, with rows rising upwards."""


def tolerance(score_change: float, span: float = BROWNING.span) -> float:
    """Says how far a map's sum may lie from this change in score, on a scale whose ends are `span` apart."""
    return max(RELATIVE_TOLERANCE * abs(score_change), LEAST_TOLERANCE * span / BROWNING.span)


@dataclass(frozen=True, eq=False)
class Heatmap:
    """How much each pixel adds to the output, on the way from a baseline to an input."""

    values: Pixels
    input_score: float
    baseline_score: float
    map_error: float
    """The estimated distance to the map of infinitely many steps, as a share of the map's Euclidean norm."""
    steps: int
    span: float = BROWNING.span
    """Of the scale that the scores are on."""

    @property
    def score_change(self) -> float:
        return self.input_score - self.baseline_score

    @property
    def attribution_sum(self) -> float:
        return float(self.values.sum(dtype=float))

    @property
    def completeness_error(self) -> float:
        return self.attribution_sum - self.score_change

    @property
    def complete(self) -> bool:
        return abs(self.completeness_error) <= tolerance(self.score_change, self.span)

    @property
    def converged(self) -> bool:
        return self.complete and self.map_error <= MAP_TOLERANCE

    @property
    def verdict(self) -> str:
        return "Converged" if self.converged else "NOT CONVERGED"

    @property
    def flag(self) -> str:
        """Empty if it converged."""
        return "" if self.converged else self.verdict

    @property
    def brief_convergence(self) -> str:
        return f"{self.verdict}: sum ±{abs(self.completeness_error):.2g}, map ±{self.map_error:.1%}"

    @property
    def convergence(self) -> str:
        """Both checks, each with its limit."""
        return (
            f"{self.verdict} in {self.steps} steps: sum off by {abs(self.completeness_error):.2g} (limit "
            f"{tolerance(self.score_change, self.span):.2g}), map uncertain by {self.map_error:.1%} (limit "
            f"{MAP_TOLERANCE:.0%})"
        )


@dataclass(frozen=True, eq=False)
class Link:
    """From one scan to the next, both seen in the explained image's frame."""

    start: date
    end: date
    heatmap: Heatmap


@dataclass(frozen=True)
class Deletion:
    """The output as more and more pixels are put back to the longitudinal baseline."""

    restored: tuple[float, ...]
    """Shares of the pixels that differ from it, from 0 to 1."""
    scores: dict[Order, tuple[float, ...]]

    def fall(self, order: Order) -> float:
        """Measures how far the curve lies below its start on average. The better the order, the further."""
        return self.scores[order][0] - float(np.trapezoid(self.scores[order], self.restored))


@dataclass(frozen=True, eq=False)
class Explanation:
    apple_id: str
    modality: Modality
    task: str
    outcome: Outcome
    held_out: bool
    """Whether the network was neither trained nor validated on this apple."""
    averaged: bool
    """Whether maps and scores are means over flips and turns. `image_scores` never are."""
    image_index: int
    image_labels: tuple[str, ...]
    """Of all the scan's images, such as "slice at +1.2 mm" (above the core) or "view at 45°"."""
    image_scores: tuple[float, ...]
    pixel_mm: float
    image: Pixels
    earlier_image: Pixels
    """The longitudinal baseline."""
    regions: Pixels
    """The labels of `core.ct.anatomy.regions`."""
    heatmaps: dict[Baseline, Heatmap]
    blind_shares: dict[Baseline, float | None]
    """Of the changed tissue in this image, or None if it shows none."""
    deletion: Deletion
    chain: tuple[Link, ...]

    @property
    def baseline_day(self) -> date:
        return self.chain[0].start

    @property
    def scan_day(self) -> date:
        return self.chain[-1].end

    @property
    def image_label(self) -> str:
        return self.image_labels[self.image_index]

    def __repr__(self) -> str:
        return f"Explanation of apple {self.apple_id}, {self.image_label}: maps {list(self.heatmaps)}"


@cache
def _facts_format() -> "TypeAdapter[Explanation]":
    from pydantic import TypeAdapter  # Only the file needs it.

    return TypeAdapter(Explanation)


def write_explanation(explanation: Explanation, path: Path) -> None:
    """Writes an explanation as a compressed NumPy archive (`.npz`)."""
    arrays: dict[str, np.ndarray] = {}
    facts = _facts_format().dump_json(explanation, context=arrays)
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, facts=facts, **arrays)


def read_explanation(path: Path) -> Explanation:
    """Reads what `write_explanation` wrote."""
    with np.load(path) as saved:
        return _facts_format().validate_json(saved["facts"].item(), context=saved)
