"""Whether work runs on the GPU or the CPU, and going on with the CPU when the GPU fails. Light to import."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeVar

from core.errors import MENDABLE, InputError

Device = Literal["auto", "cpu", "gpu"]
Done = TypeVar("Done")

GPUS_VARIABLE = "CUDA_VISIBLE_DEVICES"
CLOSE_OTHERS = "Close other programs that use it."
MOST_QUOTED_CHARACTERS = 200


class GpuFailure(InputError):
    """The GPU cannot do work that the CPU can. Its message is whole sentences, which give the cause."""


@dataclass(frozen=True)
class _Choice:
    device: Device
    tell: Callable[[str], None]
    tried: set[str] = field(default_factory=set)
    """The kinds of work that the GPU has been given."""
    given_up: set[str] = field(default_factory=set)
    """Those at which it has failed."""


_chosen: ContextVar[_Choice | None] = ContextVar("device", default=None)


@contextmanager
def computing_on(device: Device, tell: Callable[[str], None]) -> Iterator[None]:
    """Chooses the device for what this thread does in the block. `tell` hears of each fallback.

    Outside any such block the device is "auto", and fallbacks are told on standard error.
    """
    choice = _Choice(device, tell)
    token = _chosen.set(choice)
    try:
        yield
    finally:
        _chosen.reset(token)
        if choice.tried:  # This process lives on, and the card's next job may run in another.
            release_gpu_memory()


def on_gpu_or_cpu(kind: str, on_gpu: Callable[[], Done], on_cpu: Callable[[], Done]) -> Done:
    """Does one `kind` of work, such as "Training", on the chosen device.

    With "auto", whatever the GPU fails at is done again on the CPU, as is all later work of that kind.
    """
    choice = _choice()
    if choice.device == "gpu" or (choice.device == "auto" and kind not in choice.given_up and _has_gpu()):
        choice.tried.add(kind)
        try:
            with gpu_failures():
                return on_gpu()
        except GpuFailure as failure:
            if choice.device == "gpu":
                raise InputError(f'{failure} To use the CPU, set compute.device to "auto".') from failure
            choice.given_up.add(kind)
            choice.tell(f"{kind} went on with the CPU. {failure}")
        release_gpu_memory()  # Outside the handler, whose traceback holds on to the card's memory.
    return on_cpu()


def release_gpu_memory() -> None:
    """Gives other processes what torch keeps in reserve, if it has used a GPU."""
    if torch := sys.modules.get("torch"):
        with suppress(RuntimeError):  # A card that has failed may refuse every call.
            torch.cuda.empty_cache()


def tell_fallback(note: str) -> None:
    """Tells whoever chose the device that a slower way is taken."""
    _choice().tell(note)


@contextmanager
def gpu_failures() -> Iterator[None]:
    """Turns whatever is no fault of the input into a `GpuFailure`."""
    try:
        yield
    except MENDABLE:
        raise
    except Exception as error:  # Compilers and drivers share no family of errors.
        raise failure_from(error) from error


def failure_from(error: Exception) -> GpuFailure:
    """Words an error that came from work on the GPU."""
    if "no kernel image" in str(error):
        return GpuFailure(
            "The installed PyTorch has no code for this GPU, as happens with older cards. "
            "https://pytorch.org lists builds for other versions of CUDA."
        )
    return GpuFailure(f"The GPU failed ({in_a_line(error)}).")


def in_a_line(error: Exception) -> str:
    """Shortens a library's error so that it fits in a sentence."""
    return " ".join(str(error).split())[:MOST_QUOTED_CHARACTERS] or type(error).__name__


def visible_gpus() -> tuple[str, ...]:
    """Names the cards that this process may use, without importing torch, which takes seconds."""
    listed = os.environ.get(GPUS_VARIABLE)
    names = (_installed_gpus() if listed is None else listed).replace(",", " ").split()
    return tuple(name for name in names if name != "-1")


def _choice() -> _Choice:
    return _chosen.get() or _Choice("auto", lambda note: print(note, file=sys.stderr))


@cache
def _installed_gpus() -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    query = subprocess.run(
        ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True
    )
    return query.stdout if query.returncode == 0 else ""


def _has_gpu() -> bool:
    """A card that torch cannot see counts too, so that its owner hears why it is idle."""
    torch = sys.modules.get("torch")
    return bool(visible_gpus()) or bool(torch and torch.cuda.is_available())
