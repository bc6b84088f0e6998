"""A trained network's weights, with a card that says how it was made. Nothing here needs torch."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import ConfigDict, with_config

from core.learning.inputs.prepared import Detector, Source
from core.learning.recipe import Framing, Modality, Recipe
from core.outcomes import BROWNING, Outcome
from core.trial import StorageStage


@dataclass(frozen=True)
class Span:
    """Over the scans that a network learned from."""

    low: float
    median: float
    high: float


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class ModelCard:
    modality: Modality
    task: str
    recipe: Recipe
    training_apples: tuple[str, ...]
    validation_apples: tuple[str, ...]
    best_step: int
    validation_mae: float
    """Per image, of the output as it is."""
    sources: tuple[Source, ...]
    stages: tuple[StorageStage, ...]
    storage_days: Span | None
    shelf_days: Span | None
    width_mm: Span
    level: Span
    strangeness: float
    """The greatest among the training and validation images."""
    detector: Detector | None = None
    """The commonest, for measured radiographs."""
    outcome: Outcome = BROWNING
    pads_as_tensorflow: bool = False
    """As the weights that it started from expect."""
    stood_upright: bool = False
    """Whether its fruit were turned onto their own axis. Release 0.1 took them as they stood."""
    simulated: bool = False
    provenance: dict[str, str] = field(default_factory=dict)
    """Free text by topic, such as the study's name and the libraries' versions."""

    def __post_init__(self) -> None:
        sizes = [self.width_mm.median, self.level.median, self.detector.pixel_mm if self.detector else 1]
        if min(sizes) <= 0:
            raise ValueError("sizes and levels must be positive")

    @property
    def framing(self) -> Framing:
        return self.recipe.framing(self.modality)


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    tensors: dict[str, np.ndarray]
