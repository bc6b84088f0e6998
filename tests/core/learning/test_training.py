import multiprocessing
import os
from dataclasses import replace

import numpy as np
import psutil
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from core.errors import InputError
from core.learning.devices import memory_advice
from core.learning.inputs.examples import Sampler
from core.learning.inputs.prepared import read_images
from core.learning.network import Regressor, folded
from core.learning.prediction import predict
from core.learning.recipe import Recipe
from core.learning.scores import as_score
from core.learning.training.curve import CURVE_FILE, read_curve
from core.learning.training.duration import estimate_training_seconds
from core.learning.training.loop import train
from core.learning.training.stepping import Stepper
from core.learning.training.weights import load_start
from tests.core.learning.planted import TINY

BRIEF = replace(TINY, steps=12, validate_every=4)


def trained(slices, folder, recipe=BRIEF, **options):
    return train(slices[:12], slices[12:16], recipe, task="detection", resume_folder=folder, **options)


def test_a_planted_score_is_learned(ct_model, slices):
    outputs = [np.median(own) for own in predict(ct_model, [example.cache for example in slices[16:]])]
    assert np.abs(as_score(outputs) - [example.score for example in slices[16:]]).mean() <= 0.5


def test_the_best_checkpoint_is_kept_and_only_training_apples_normalise(slices, tmp_path):
    contrary = [*slices[:12], *(replace(example, score=5 - example.score) for example in slices[12:16])]
    result = trained(contrary, tmp_path, replace(TINY, steps=60, validate_every=10, precision="float32"))
    best, card = min(result.curve, key=lambda point: point.validation_mae), result.model.card
    assert card.best_step == best.step < 60 and read_curve(tmp_path) == result.curve
    outputs = np.array(predict(result.model, [example.cache for example in contrary[12:]])).clip(1, 4)
    errors = np.abs(outputs.T - [example.score for example in contrary[12:]])
    assert errors.mean() == pytest.approx(best.validation_mae, abs=1e-3)
    other = train(slices[:12], slices[16:], BRIEF, task="detection", resume_folder=tmp_path).model
    assert other.tensors["mean"] == result.model.tensors["mean"]
    mean = np.mean([read_images(example.cache).mean(dtype=float) for example in slices[:12]])
    assert other.tensors["mean"] == pytest.approx(mean, rel=0.01)


def die_half_way(slices, folder):
    trained(slices, folder, checkpoint_seconds=0, progress=lambda done, _: done < 0.5 or os._exit(9))


def test_a_killed_run_resumes_to_the_same_result(slices, tmp_path):
    worker = multiprocessing.get_context("spawn").Process(target=die_half_way, args=(slices, tmp_path / "a"))
    worker.start()
    whole = trained(slices, tmp_path / "b")
    worker.join()
    with (tmp_path / "a" / CURVE_FILE).open("a") as file:
        file.write('{"step": 8, "sec')
    assert worker.exitcode == 9 and [point.step for point in read_curve(tmp_path / "a")] == [4]
    steps = []
    resumed = trained(slices, tmp_path / "a", progress=lambda done, _: steps.append(round(12 * done)))
    assert steps == [0, *range(7, 13)]
    assert [point.training_mae for point in read_curve(tmp_path / "a")] == [
        p.training_mae for p in whole.curve
    ]
    for name, tensor in whole.model.tensors.items():
        np.testing.assert_array_equal(resumed.model.tensors[name], tensor)


def test_another_runs_checkpoint_is_not_resumed(slices, tmp_path):
    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(slices, tmp_path, checkpoint_seconds=0, progress=interrupt)
    steps = []
    trained(slices, tmp_path, replace(BRIEF, seed=1), progress=lambda done, _: steps.append(done))
    assert len(steps) == 13


def test_an_epoch_shows_each_apple_once_however_many_scans_it_has(slices):
    examples = [*slices[:4], *[slices[0]] * 5]
    sampler, rng = Sampler(examples, batch=3, seed=0), np.random.default_rng(0)
    scores = np.concatenate([sampler.draw(step, rng)[1] for step in range(4)])
    assert (np.sort(scores.reshape(3, 4)) == [1, 2, 3, 4]).all()


def test_drawing_from_many_apples_keeps_none_of_them_in_memory(slices, tmp_path):
    np.save(tmp_path / "large.npy", np.ones((2, 690, 690), np.float16))
    examples = [replace(slices[0], apple_id=str(n), cache=tmp_path / "large.npy") for n in range(400)]
    sampler, rng, process = Sampler(examples, batch=4, seed=0), np.random.default_rng(0), psutil.Process()
    before = process.memory_info().rss
    for step in range(100):
        sampler.draw(step, rng)
    assert process.memory_info().rss - before < 40e6  # The images that were drawn make 380 MB.


def test_the_papers_options_train(slices, tmp_path):
    options = {"augmenter": "albumentations", "padding": "replicate", "schedule": "constant", "blend": False}
    curve = trained(slices, tmp_path, replace(BRIEF, precision="float32", **options)).curve
    assert curve[-1].training_mae < curve[0].training_mae


def test_a_nan_loss_says_what_to_change(slices, tmp_path):
    state = torchvision.models.resnet18().state_dict()
    state["conv1.weight"][0] = float("nan")
    save_file(state, tmp_path / "weights.safetensors")
    with pytest.raises(InputError, match=r"NaN.*Lower the rate"):
        trained(slices, tmp_path, replace(BRIEF, weights=str(tmp_path / "weights.safetensors")))


def test_running_out_of_memory_says_what_to_change(slices, tmp_path, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Stepper, "step", exhausted)
    with pytest.raises(InputError, match=r"GPU ran out of memory. Lower batch"):
        trained(slices, tmp_path)
    with pytest.raises(InputError, match="computer ran out"), memory_advice(""):
        torch.empty(1 << 60, dtype=torch.uint8)
    for words in ("CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"):
        with pytest.raises(InputError, match="GPU ran out"), memory_advice():
            raise RuntimeError(words)
    with pytest.raises(RuntimeError, match="shapes"), memory_advice():
        torch.ones(2, 3) @ torch.ones(2, 3)


def test_unfit_examples_are_refused(slices, tmp_path):
    with pytest.raises(InputError, match="two different scores"):
        trained([replace(example, score=2) for example in slices], tmp_path)
    with pytest.raises(InputError, match="another modality or recipe"):
        trained(slices, tmp_path, replace(BRIEF, image_size=48))
    with pytest.raises(ValueError, match="both training and validation"):
        train(slices[:8], slices[7:], BRIEF, task="detection", resume_folder=tmp_path)


def test_a_local_weights_file_gives_the_colour_networks_features_on_grey(tmp_path):
    colour = torchvision.models.resnet18().eval()
    torch.save(colour.state_dict(), tmp_path / "resnet.pth")
    recipe = Recipe(backbone="resnet18", weights=str(tmp_path / "resnet.pth"))
    network, image = Regressor(recipe).eval(), torch.rand(1, 1, 32, 32)
    load_start(network, recipe)
    colour.fc = torch.nn.Identity()
    torch.testing.assert_close(network.features(image), colour(image.expand(1, 3, 32, 32)), atol=1e-4, rtol=0)


def test_weights_that_cannot_be_had_name_the_options(tmp_path, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("core.learning.training.weights._from_hub", offline)
    save_file({"other": torch.zeros(1)}, tmp_path / "other.safetensors")
    for weights in ("imagenet", str(tmp_path / "absent.pth"), str(tmp_path / "other.safetensors")):
        with pytest.raises(InputError, match=r'huggingface.co/timm/resnet18.*"none"'):
            load_start(Regressor(TINY), replace(TINY, weights=weights))


def test_imagenet_efficientnet_loads_and_folds_without_change():
    network = Regressor(Recipe()).eval()
    try:
        load_start(network, Recipe())
    except InputError as error:
        if "cannot be loaded" not in str(error):
            raise
        pytest.skip("needs the weights from Hugging Face")
    images = torch.rand(2, 1, 48, 48, generator=torch.Generator().manual_seed(0))
    scorer = folded(network)
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in scorer.modules())
    torch.testing.assert_close(scorer(images), network(images), atol=1e-3, rtol=0)


def test_the_estimate_counts_steps_and_validations(monkeypatch):
    monkeypatch.setattr("core.learning.training.duration._seconds", lambda work: (work(), 2.0)[1])
    assert estimate_training_seconds(BRIEF, "ct", validation_scans=8) == 12 * 2 + 3 * 8 * 6 * 2 / 16
