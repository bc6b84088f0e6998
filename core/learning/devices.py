"""Where networks run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from core.errors import InputError
from core.learning.recipe import Hardware
from core.parallel import core_count

BATCH_PIXELS = {"cpu": 1 << 18, "cuda": 1 << 22}
"""A CPU is fastest while a batch's activations stay in its cache."""
GPU_SHARE_BYTES = 16 * 10**9
"""A GPU takes its pixels once for each such share of its memory: a large one idles on small batches."""
CLOSE_OTHERS = "Close other programs that use it."
_GPU_FULL = re.compile(r"CUDA error: out of memory|STATUS_ALLOC_FAILED|DEVICE_ALLOCATION_FAILED")
"""CUDA, cuBLAS and cuDNN take memory past torch's allocator, and fail with errors of their own."""


def detect_hardware() -> Hardware:
    """Describes the hardware that training would have here."""
    if not torch.cuda.is_available():
        return Hardware(core_count())
    return Hardware(core_count(), round(torch.cuda.get_device_properties(0).total_memory / 1e9, 1))


def best_device() -> torch.device:
    """Chooses the GPU if there is one. Also holds torch to this process's cores."""
    torch.set_num_threads(core_count())
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batch_pixels(device: torch.device) -> int:
    """Says how many pixels to score at once."""
    memory = torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 0
    return BATCH_PIXELS[device.type] * max(memory // GPU_SHARE_BYTES, 1)


def staged_for(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """Makes a tensor, pinned for a GPU, as a copy from ordinary memory may wait for all earlier work."""
    tensor = torch.from_numpy(values)
    return tensor.pin_memory() if device.type == "cuda" else tensor


def sent_to(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """Sends values to the device as float32, without waiting for it."""
    return staged_for(values, device).to(device, non_blocking=True).float()


def has_bfloat16(device: torch.device) -> bool:
    """Tells whether the hardware has bfloat16. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def memory_advice(advice: str = CLOSE_OTHERS) -> Iterator[None]:
    """Turns running out of memory into an InputError that ends in the advice."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
            raise InputError(f"The computer ran out of memory. {advice}") from error
        if isinstance(error, torch.OutOfMemoryError) or _GPU_FULL.search(str(error)):
            raise InputError(f"The GPU ran out of memory. {advice}") from error
        raise
