"""A trained network as one safetensors file: weights, preprocessing and provenance, and no code.

Nothing here needs torch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.errors import InputError
from core.learning.model import Model, ModelCard

FORMAT = "pomescope network 1"
MOST_BYTES = 1 << 29
"""Five times the largest backbone."""


_CARD = TypeAdapter(ModelCard)


def write_model(model: Model, path: Path) -> None:
    """Writes the weights, with the card as JSON in the file's header."""
    tensors = {name: np.asarray(array, order="C") for name, array in model.tensors.items()}
    path.write_bytes(save(tensors, {"format": FORMAT, "card": _CARD.dump_json(model.card).decode()}))


def read_model_card(path: Path) -> ModelCard:
    """Reads a model's card from the file's header, without its weights."""
    with _opened(path) as file:
        return _card(file, path)


def read_model(path: Path) -> Model:
    """Reads a model file, and raises `InputError` if it is damaged or not Pomescope's."""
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
