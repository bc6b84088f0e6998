"""Triton reads its mode when it is imported, so each mode needs a process of its own."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec

import pytest


def has_gpu():
    import torch

    return torch.cuda.is_available()


@contextmanager
def triton_process(*, interpreted):
    """Yields a function that calls another one there."""
    if not find_spec("triton"):
        pytest.skip("needs Triton, which comes with PyTorch on Linux only")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, _set_mode, (interpreted,)) as pool:
        yield lambda work, *arguments, **options: pool.submit(work, *arguments, **options).result()


def _set_mode(interpreted):
    os.environ["TRITON_INTERPRET"] = str(int(interpreted))
