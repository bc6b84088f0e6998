"""A trained network as one safetensors file: weights, preprocessing and provenance, and no code.

Nothing here needs torch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.errors import InputError
from core.learning.inputs.prepared import Detector, Source
from core.learning.recipe import Framing, Modality, Recipe
from core.trial import StorageStage

FORMAT = "pomescope network 1"
MOST_BYTES = 1 << 29
"""Five times the largest backbone."""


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
    """Per image, of the output clipped to the scale and not rounded."""
    threshold: float
    """The suggested output from which to discard fruit, chosen on the validation apples."""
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


_CARD = TypeAdapter(ModelCard)


def write_model(model: Model, path: Path) -> None:
    tensors = {name: np.asarray(array, order="C") for name, array in model.tensors.items()}
    path.write_bytes(save(tensors, {"format": FORMAT, "card": _CARD.dump_json(model.card).decode()}))


def read_model_card(path: Path) -> ModelCard:
    """Reads the header alone."""
    with _opened(path) as file:
        return _card(file, path)


def read_model(path: Path) -> Model:
    with _opened(path) as file:
        card, names = _card(file, path), file.keys()
        sound = all(file.get_slice(name).get_dtype() in ("F32", "I64") for name in names)
        tensors = {name: file.get_tensor(name) for name in names if sound}
    if not sound or not all(np.isfinite(array).all() for array in tensors.values()):
        raise InputError(f"{path}: holds weights that are not finite float32 numbers. Copy it again.")
    return Model(card, tensors)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. Check the path.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path}: is over {MOST_BYTES >> 20} MiB, which no Pomescope model is. Check the path."
        )
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except SafetensorError as error:
        raise InputError(f"{path}: is not a safetensors file, or is cut short. Copy it again.") from error


def _card(file: Any, path: Path) -> ModelCard:
    metadata = file.metadata() or {}
    if metadata.get("format") != FORMAT:
        raise InputError(
            f"{path}: is not a network from this version of Pomescope. Use a model file that it wrote."
        )
    try:
        return _CARD.validate_json(metadata.get("card", ""))
    except (ValidationError, InputError) as error:
        raise InputError(f"{path}: the model's description is damaged. Copy it again.") from error
