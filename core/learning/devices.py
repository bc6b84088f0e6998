"""Where networks run."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from core.device import CLOSE_OTHERS, Done, GpuFailure, on_gpu_or_cpu
from core.errors import InputError
from core.gpu_check import checked_gpu
from core.learning.recipe import Hardware
from core.parallel import core_count

BATCH_PIXELS = {"cpu": 1 << 18, "cuda": 1 << 22}
"""A CPU is fastest while a batch's activations stay in its cache."""
GPU_SHARE_BYTES = 16 * 10**9
"""A GPU takes its pixels once for each such share of its memory: a large one idles on small batches."""
_GPU_FULL = re.compile(r"CUDA error: out of memory|STATUS_ALLOC_FAILED|DEVICE_ALLOCATION_FAILED")
"""CUDA, cuBLAS and cuDNN take memory past torch's allocator, and fail with errors of their own."""


def detect_hardware() -> Hardware:
    """Describes the hardware that training would have here. A GPU that fails its check does not count."""
    try:
        memory = torch.cuda.get_device_properties(checked_gpu()).total_memory
    except GpuFailure:  # Training says why.
        return Hardware(core_count())
    return Hardware(core_count(), round(memory / 1e9, 1))


def on_chosen_device(kind: str, work: Callable[[torch.device], Done]) -> Done:
    """Does one `kind` of work where `core.device` says, with torch held to this process's cores.

    `work` may be called again, for the CPU, after it has failed on the GPU.
    """
    torch.set_num_threads(core_count())
    return on_gpu_or_cpu(kind, lambda: work(checked_gpu()), lambda: work(torch.device("cpu")))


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
            raise GpuFailure(f"The GPU ran out of memory. {advice}") from error
        raise
