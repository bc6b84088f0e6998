"""A trained network, or an ensemble of them, as one safetensors file.

It holds weights, preprocessing and provenance, and no code. Nothing here needs torch.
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
from core.learning.ensemble import Ensemble, EnsembleCard
from core.learning.model import Model, ModelCard

FORMAT = "pomescope network 1"
ENSEMBLE_FORMAT = "pomescope ensemble 1"
"""Each tensor's name starts with the number of its network, as in "0/head.bias"."""
MOST_BYTES = 5 << 30
"""The largest backbone in each of the most folds."""


_CARD, _ENSEMBLE_CARD = TypeAdapter(ModelCard), TypeAdapter(EnsembleCard)


def write_model(model: Model, path: Path) -> None:
    """Writes the weights, with the card as JSON in the file's header."""
    tensors = {name: np.asarray(array, order="C") for name, array in model.tensors.items()}
    path.write_bytes(save(tensors, {"format": FORMAT, "card": _CARD.dump_json(model.card).decode()}))


def ensemble_bytes(ensemble: Ensemble) -> bytes:
    """Packs all folds' weights, with their cards and held-out outputs as JSON in the file's header."""
    tensors = {
        f"{number}/{name}": np.asarray(array, order="C")
        for number, member in enumerate(ensemble.members)
        for name, array in member.tensors.items()
    }
    # One entry, since safetensors writes several in no fixed order.
    return save(tensors, {ENSEMBLE_FORMAT: _ENSEMBLE_CARD.dump_json(ensemble.card).decode()})


def read_ensemble_card(path: Path) -> EnsembleCard:
    """Reads the header of any model file, without its weights."""
    with _opened(path) as file:
        return _card(file, path)


def read_ensemble(path: Path) -> Ensemble:
    """Reads any model file, and raises `InputError` if it is damaged or not Pomescope's."""
    with _opened(path) as file:
        card, names = _card(file, path), file.keys()
        sound = all(file.get_slice(name).get_dtype() in ("F32", "I64") for name in names)
        tensors = {name: file.get_tensor(name) for name in names if sound}
        is_lone = ENSEMBLE_FORMAT not in file.metadata()
    if not sound or not all(np.isfinite(array).all() for array in tensors.values()):
        raise InputError(f"{path}: holds weights that are not finite float32 numbers. Copy it again.")
    members = []
    for number, own in enumerate(card.folds):
        prefix = "" if is_lone else f"{number}/"
        named = {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}
        members.append(Model(own, named))
    return Ensemble(card, tuple(members))


def read_model(path: Path) -> Model:
    """Reads the one network that `write_model` wrote."""
    (model,) = read_ensemble(path).members
    return model


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. Check the path.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path}: is over {MOST_BYTES >> 30} GiB, which no Pomescope model is. Check the path."
        )
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except SafetensorError as error:
        raise InputError(f"{path}: is not a safetensors file, or is cut short. Copy it again.") from error


def _card(file: Any, path: Path) -> EnsembleCard:
    metadata = file.metadata() or {}
    if ENSEMBLE_FORMAT not in metadata and metadata.get("format") != FORMAT:
        raise InputError(
            f"{path}: is not a network from this version of Pomescope. Use a model file that it wrote."
        )
    try:
        if ENSEMBLE_FORMAT in metadata:
            return _ENSEMBLE_CARD.validate_json(metadata[ENSEMBLE_FORMAT])
        return EnsembleCard.of_one(_CARD.validate_json(metadata.get("card", "")))
    except (ValidationError, InputError) as error:
        raise InputError(f"{path}: the model's description is damaged. Copy it again.") from error
