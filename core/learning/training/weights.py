"""ImageNet weights to start from."""

import re
from pathlib import Path

import torch
import torchvision
from safetensors.torch import load_file

from core.errors import InputError
from core.learning.network import Regressor
from core.learning.recipe import Recipe
from core.outcomes import BROWNING, Outcome

HUB_REPOSITORIES = {
    "efficientnet_v2_s": (
        "timm/tf_efficientnetv2_s.in21k_ft_in1k",
        "ea9abc143ea2b9d8e1ec1de277bce02149b9cf0e",
    ),
    "resnet18": ("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"),
    "resnet34": ("timm/resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf"),
    "resnet50": ("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"),
}
"""Each with its revision, so that a study trains from the same weights in any year."""
HUB_FILE = "model.safetensors"

_TIMM_ENDS = {"conv_stem": "0.0", "bn1": "0.1", "conv_head": "7.0", "bn2": "7.1"}
_TIMM_FUSED = {"conv": "0.0", "conv_exp": "0.0", "bn1": "0.1", "conv_pwl": "1.0", "bn2": "1.1"}
_TIMM_INVERTED = {"conv_pw": "0.0", "bn1": "0.1", "conv_dw": "1.0", "bn2": "1.1", "conv_pwl": "3.0"} | {
    "bn3": "3.1",
    "se.conv_reduce": "2.fc1",
    "se.conv_expand": "2.fc2",
}


def pretrained(recipe: Recipe, outcome: Outcome = BROWNING) -> Regressor:
    """Builds a network with its body from `recipe.weights`, and the first layer summed over the colours."""
    if recipe.weights == "none":
        return Regressor(recipe, outcome)
    architecture = recipe.backbone.removesuffix("_half").removesuffix("_slim")
    options = (
        'Set weights to "imagenet" (from Hugging Face), to "torchvision" (from pytorch.org), to the '
        f"path of {HUB_FILE} saved from huggingface.co/{HUB_REPOSITORIES[architecture][0]}, or to "
        '"none" for a random start, which learns far less from few apples.'
    )
    try:
        found = _read(recipe.weights, architecture)
    except Exception as error:  # Networks, proxies and foreign files fail in any way.
        cause = type(error).__name__
        raise InputError(f"The weights {recipe.weights!r} cannot be loaded ({cause}). {options}") from error
    # timm's EfficientNet was trained in TensorFlow.
    from_tensorflow = "conv_stem.weight" in found
    network = Regressor(recipe, outcome, pads_as_tensorflow=from_tensorflow)
    if from_tensorflow:
        found = {_torchvision_name(name): tensor for name, tensor in found.items()}
    state = network.body.state_dict()
    stem = next(iter(state))
    if stem in found and found[stem].ndim == 4:
        found[stem] = found[stem].sum(1, keepdim=True)
    needed = [name for name in state if not name.endswith("num_batches_tracked")]
    if recipe.backbone == "resnet18_slim":
        found |= {name: _first_channels(found[name], state[name].shape) for name in needed if name in found}
    if any(name not in found or found[name].shape != state[name].shape for name in needed):
        raise InputError(f"The weights {recipe.weights!r} are not those of {architecture}. {options}")
    network.body.load_state_dict(state | {name: found[name] for name in needed})
    return network


def _first_channels(tensor: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    return tensor[tuple(map(slice, shape[: min(tensor.ndim, 2)]))]


def _read(source: str, architecture: str) -> dict[str, torch.Tensor]:
    if source == "torchvision":
        weights = torchvision.models.get_model_weights(architecture)["IMAGENET1K_V1"]
        return dict(weights.get_state_dict(progress=False, check_hash=True, weights_only=True))
    path = _from_hub(*HUB_REPOSITORIES[architecture]) if source == "imagenet" else Path(source).expanduser()
    if path.suffix == ".safetensors":
        return load_file(path)
    saved = torch.load(path, map_location="cpu", weights_only=True)
    return {name: tensor for name, tensor in saved.items() if isinstance(tensor, torch.Tensor)}


def _from_hub(repository: str, revision: str) -> Path:
    """Goes online only the first time."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, HUB_FILE, revision=revision)
    return Path(
        cached if isinstance(cached, str) else hf_hub_download(repository, HUB_FILE, revision=revision)
    )


def _torchvision_name(name: str) -> str:
    """For a tensor of timm's EfficientNetV2-S, whose first three stages have fused blocks."""
    layer, _, kind = name.rpartition(".")
    if block := re.fullmatch(r"blocks\.(\d)\.(\d+)\.(.+)", layer):
        stage = int(block[1])
        part = (_TIMM_FUSED if stage < 3 else _TIMM_INVERTED).get(block[3])
        return f"features.{stage + 1}.{block[2]}.block.{part}.{kind}"
    return f"features.{_TIMM_ENDS.get(layer)}.{kind}"
