"""A GPU's float16 scoring and attribution, with the CPU made to take its place."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from core.explain.attribution import Scorer, attribute
from core.learning import precision
from core.learning.network import load_network
from core.learning.precision import CHECKED_IMAGES, HalfPrecision
from core.learning.prediction import score_images
from tests.core.explain.planted import untrained_model
from tests.core.learning.planted import TINY

CPU = torch.device("cpu")
IMAGES = np.random.default_rng(0).random((CHECKED_IMAGES, 16, 16), np.float32)


@pytest.fixture
def network(monkeypatch):
    monkeypatch.setattr(precision, "HALF_DEVICES", ("cpu",))
    network = load_network(untrained_model("ct"), CPU)
    # Smooth, as EfficientNet is. At ResNet's kinks, rounding can move a gradient past the tolerance.
    network.body.maxpool = torch.nn.AvgPool2d(2)
    for layer in list(network.modules()):
        if hasattr(layer, "relu"):
            layer.relu = torch.nn.SiLU()
    return network


def maps(network, half):
    return [attribute(Scorer(network, CPU, 1, own), *IMAGES[:2], most_steps=24) for own in (half, None)]


def spoil_half_gradients(network, factor):
    """Returns the factor in a list, in which it can be changed."""
    factors = [factor]

    def spoil(_, inputs):
        if inputs[0].dtype == torch.float16:
            inputs[0].register_hook(lambda gradient: gradient * factors[0])

    network.body.register_forward_pre_hook(spoil)
    return factors


def test_a_cpu_and_a_float32_recipe_keep_float32(network, monkeypatch):
    assert not HalfPrecision(network, replace(TINY, precision="float32")).in_use
    monkeypatch.undo()
    assert not HalfPrecision(network, TINY).in_use


def test_sound_scores_stay_in_float16_and_only_the_first_are_checked(network):
    exact, types = score_images(network, IMAGES), []
    network.body.register_forward_pre_hook(lambda _, inputs: types.append(inputs[0].dtype))
    half = HalfPrecision(network, TINY)
    for _ in range(2):
        assert 0 < np.abs(score_images(network, IMAGES, half=half) - exact).max() < 0.01
    assert types == [torch.float16, torch.float32, torch.float16]


def test_a_network_that_rounding_moves_is_scored_in_float32(network):
    network.head.weight *= 1e4
    half = HalfPrecision(network, TINY)
    assert np.array_equal(score_images(network, IMAGES, half=half), score_images(network, IMAGES))
    assert not half.in_use


def test_an_overflow_after_the_check_is_scored_in_float32(network):
    half = HalfPrecision(network, TINY)
    score_images(network, IMAGES, half=half)
    assert half.in_use
    assert np.array_equal(score_images(network, 1e6 * IMAGES, half=half), score_images(network, 1e6 * IMAGES))


@pytest.mark.parametrize("gradient_size", [1, 1e-4])
def test_a_float16_map_is_close_and_has_float32_ends(network, gradient_size):
    network.head.weight *= gradient_size
    found, exact = maps(network, HalfPrecision(network, TINY))
    assert 0 < np.linalg.norm(found.values - exact.values) < 0.01 * np.linalg.norm(exact.values)
    assert (found.input_score, found.baseline_score) == (exact.input_score, exact.baseline_score)


def test_wrong_gradients_end_float16(network):
    spoil_half_gradients(network, 1.05)
    found, exact = maps(network, half := HalfPrecision(network, TINY))
    assert np.array_equal(found.values, exact.values) and not half.in_use


def test_a_map_that_goes_wrong_after_the_check_is_made_again_in_float32(network):
    network.head.weight *= 10
    factors, half = spoil_half_gradients(network, 1), HalfPrecision(network, TINY)
    maps(network, half)
    factors[0] = 5
    found, exact = maps(network, half)
    assert half.in_use and found.converged
    assert np.array_equal(found.values, exact.values)
