import os
import weakref
from pathlib import Path

import pytest
import torch

from core import gpu_check, many_files
from core.device import GpuFailure, computing_on, on_gpu_or_cpu
from core.errors import InputError
from core.learning.devices import detect_hardware


def failing():
    raise RuntimeError("CUDA error:\n  launch failure")


@pytest.mark.parametrize(
    ("device", "cards", "used"),
    [("auto", "0", "gpu"), ("cpu", "0", "cpu"), ("auto", "", "cpu"), ("gpu", "", "gpu")],
)
def test_the_chosen_device_is_used_without_a_word(monkeypatch, device, cards, used):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", cards)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with computing_on(device, pytest.fail):
        assert on_gpu_or_cpu("Work", lambda: "gpu", lambda: "cpu") == used


def test_auto_gives_up_one_kind_of_work_and_says_so_once(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    notes = []
    with computing_on("auto", notes.append):
        assert [on_gpu_or_cpu("Work", failing, lambda: "cpu") for _ in range(2)] == ["cpu", "cpu"]
        assert on_gpu_or_cpu("Other work", lambda: "gpu", lambda: "cpu") == "gpu"
        with pytest.raises(FileNotFoundError):  # It is no fault of the card.
            on_gpu_or_cpu("Other work", Path("absent").read_text, lambda: "cpu")
    assert notes == ["Work went on with the CPU. The GPU failed (CUDA error: launch failure)."]


@pytest.mark.parametrize("fails", [False, True])
def test_the_cards_memory_is_given_back_before_the_cpu_takes_over_and_after_a_job(monkeypatch, fails):
    events = []

    def on_gpu():
        held = torch.zeros(1)
        weakref.finalize(held, events.append, "freed")
        if fails:
            failing()

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: events.append("given back"))
    with computing_on("auto", lambda _: None):
        on_gpu_or_cpu("Work", on_gpu, lambda: events.append("cpu"))
    assert events == ["freed", *(["given back", "cpu"] if fails else []), "given back"]


def test_a_gpu_that_was_asked_for_by_name_is_not_replaced():
    with (
        computing_on("gpu", pytest.fail),
        pytest.raises(InputError, match=r"launch failure.*compute\.device"),
    ):
        on_gpu_or_cpu("Work", failing, lambda: "cpu")


@pytest.mark.parametrize(("fault", "words"), [("too old", "older cards"), ("wrong", "differs .* by 5.0%")])
def test_an_unfit_card_is_refused_and_no_network_is_sized_for_it(monkeypatch, fault, words):
    sound = gpu_check._gradients(torch.device("cpu"))

    def gradients(device):
        if device.type == "cuda" and fault == "too old":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return sound * (1.05 if device.type == "cuda" else 1)

    gpu_check.checked_gpu.cache_clear()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(gpu_check, "_gradients", gradients)
    with pytest.raises(GpuFailure, match=words):
        gpu_check.checked_gpu()
    assert detect_hardware().gpu_gb == 0


@pytest.mark.parametrize("in_processes", [False, True])
def test_many_files_come_back_in_order(monkeypatch, in_processes):
    monkeypatch.setenv("POMESCOPE_CORES", "2")
    monkeypatch.setattr(many_files, "BATCH_FILES", 3)
    monkeypatch.setattr(many_files, "FEWEST_CORES_FOR_PROCESSES", 2)
    monkeypatch.setattr(many_files, "FEWEST_FILES_FOR_PROCESSES", 8 if in_processes else 9)
    batches = list(many_files.batches_of(lambda file: (file.name, os.getpid()), list(map(Path, "abcdefgh"))))
    assert ["".join(name for name, _ in batch) for batch in batches] == ["abc", "def", "gh"]
    assert (batches[0][0][1] != os.getpid()) == in_processes
