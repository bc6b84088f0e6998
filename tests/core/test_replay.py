"""Replayed training steps. Without a GPU, running the recorded work again stands in for a CUDA graph.

They lie apart from the other tests of learning, whose fixtures need libraries that a GPU's computer may lack.
"""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.device import computing_on
from core.learning.network import Regressor
from core.learning.recipe import Recipe
from core.learning.training import replay, stepping
from core.learning.training.stepping import Stepper

RECIPE = Recipe(backbone="resnet18_slim", image_size=32, batch=4, steps=7, dropout=0.2, precision="float32")


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny networks lose much to threads on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def stepped(device="cpu"):
    """The errors and weights after a few steps, and what was told."""
    torch.manual_seed(0)
    stepper, errors, notes = Stepper(Regressor(RECIPE), RECIPE, "ct", torch.device(device)), [], []
    with computing_on("auto", notes.append):
        for number in range(RECIPE.steps):
            rng = np.random.default_rng(number)
            images, scores = rng.random((4, 32, 32), np.float32), rng.uniform(1, 4, 4)
            errors.append(stepper.step(number, stepper.stage(images, rng), scores, rng))
    return (errors, stepper.network.state_dict()), notes


@pytest.fixture
def plain(monkeypatch):
    """What plain steps give. After it, the CPU replays as a GPU does."""
    found, _ = stepped()
    monkeypatch.setitem(stepping.SETTLING_STEPS, "cpu", 4)
    monkeypatch.setattr(replay, "recorded", lambda work: work)
    return found


def test_replayed_steps_equal_plain_ones_and_a_short_run_is_not_compiled(plain, monkeypatch):
    results = []

    def into_one_tensor(work):
        result = work()
        return lambda: (results.append(result), result.copy_(work()))[1]

    monkeypatch.setattr(replay, "recorded", into_one_tensor)
    monkeypatch.setattr(replay, "compiled", None)
    found, notes = stepped()
    torch.testing.assert_close(found, plain, rtol=0, atol=0)
    assert len(results) > 4 and not notes


def stale(work):
    result = work()
    return lambda: result


def broken(work):
    work()
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(("recorded", "words"), [(stale, "other results"), (broken, "not permitted")])
def test_a_faulty_graph_is_dropped_without_a_trace(plain, monkeypatch, recorded, words):
    monkeypatch.setattr(replay, "recorded", recorded)
    found, (note,) = stepped()
    torch.testing.assert_close(found, plain, rtol=0, atol=0)
    assert "without a CUDA graph" in note and words in note


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_long_run_is_compiled_if_that_gives_the_same(plain, monkeypatch, is_sound):
    calls = []

    def compiled(network):
        def forward(images):
            calls.append(len(images))
            features = network.features(images)
            return network.score(features if is_sound else features.detach() + 0 * features)

        return forward

    monkeypatch.setattr(replay, "compiled", compiled)
    monkeypatch.setattr(replay.PassTrial, "seconds", lambda *_: 300.0)
    found, notes = stepped()
    torch.testing.assert_close(found, plain, rtol=0, atol=0)
    assert len(calls) == (5 if is_sound else 1)
    assert ["without compiling" in note for note in notes] == ([] if is_sound else [True])


@pytest.mark.parametrize("backbone", ["efficientnet_v2_s", "resnet18_slim"])
def test_a_pass_never_waits_for_a_value(backbone):
    """That would spoil a recording. The meta device has no values to give."""
    with torch.device("meta"):
        network = Regressor(replace(RECIPE, backbone=backbone), pads_as_tensorflow=True)
        batch = torch.empty(4, 1, 32, 32), torch.empty(4)
    assert stepping._plain_pass(network, nullcontext, network)(*batch).is_meta
    assert all(weights.grad.is_meta for weights in network.parameters())


def test_steps_on_the_cpu_ask_nothing_of_a_card_that_has_failed(monkeypatch):
    def refusing(*_):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "current_stream", refusing)
    (errors, _), _ = stepped()
    assert torch.stack(errors).isfinite().all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_real_graph_passes_its_check_and_trains_as_plain_steps_do(monkeypatch):
    (errors, _), notes = stepped("cuda")
    monkeypatch.delitem(stepping.SETTLING_STEPS, "cuda")
    torch.testing.assert_close(errors, stepped("cuda")[0][0], rtol=0.02, atol=0)
    assert not notes


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_real_graph_drops_the_same_layers_as_a_plain_step():
    recipe = replace(RECIPE, backbone="efficientnet_v2_s", precision="mixed", image_size=128, batch=8)
    stepper, rng = Stepper(Regressor(recipe), recipe, "ct", torch.device("cuda")), np.random.default_rng(0)
    with computing_on("auto", pytest.fail):
        for number in range(recipe.steps):
            images = stepper.stage(rng.random((8, 128, 128), np.float32), rng)
            assert stepper.step(number, images, rng.uniform(1, 4, 8), rng).isfinite()
