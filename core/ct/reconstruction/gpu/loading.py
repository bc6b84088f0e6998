"""Loads a GPU engine, and lets it work only once it has matched the CPU."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from core.ct.geometry import ConeGeometry, even_angles
from core.ct.reconstruction.cpu_fdk import cpu_fdk
from core.ct.reconstruction.cpu_projector import cpu_project
from core.ct.reconstruction.engines import Engine, uses_gpu
from core.ct.reconstruction.filtering import RampFilter
from core.ct.reconstruction.preprocessing import array_reader
from core.ct.reconstruction.scanner_grid import within
from core.ct.transform import Grid
from core.ct.volume import Volume
from core.errors import InputError
from core.progress import no_progress

if TYPE_CHECKING:
    from core.ct.reconstruction.gpu.streaming import GpuProjector

TOLERANCES = {"gpu": 1e-4, "tomosipo": 0.02}
"""Relative RMS. ASTRA's texture units interpolate in steps of 1/256, and it treats roll another way."""
TOMOSIPO_HOME = "https://github.com/cicwi/tomosipo"

_GEOMETRY = ConeGeometry(
    20, 22, 1.25, 100.0, 125.0, even_angles(5, first_deg=10), 0.7, 0.4, -1.1, roll_deg=0.4
)
_GRID = Grid((18, 13, 17), 1.1, (-8.0, -7.0, -9.0))


def check_engine(engine: Engine) -> None:
    """Raises `InputError` unless the engine runs on this computer, and agrees with the CPU."""
    if uses_gpu(engine):
        checked_projector(engine)


@cache
def checked_projector(engine: Engine) -> "GpuProjector":
    """Loads a GPU engine once, and raises `InputError` unless it agrees with the CPU."""
    projector = _loaded(engine)
    check_against_cpu(projector, engine)
    return projector


def check_against_cpu(projector: "GpuProjector", engine: Engine) -> None:
    """Raises `InputError` unless the engine projects and reconstructs a lopsided blob as the CPU does."""
    z, y, x = np.indices(_GRID.shape, np.float32)
    blob = np.exp(-((x - 9) ** 2) / 14 - (y - 5.5) ** 2 / 9 - (z - 7) ** 2 / 20)
    volume = Volume(blob, _GRID.voxel_mm, "attenuation", _GRID.origin_mm)
    views = cpu_project(volume, _GEOMETRY)
    read, rows = array_reader(views), slice(0, _GEOMETRY.rows)
    ramp, wanted = RampFilter(_GEOMETRY, truncated=False), within(_GRID, _GEOMETRY.field_radius_mm)
    expected = (views, cpu_fdk(read, rows, ramp, _GRID, wanted, no_progress))
    try:
        found = (
            projector.project(volume, _GEOMETRY),
            projector.fdk(read, rows, ramp, _GRID, wanted, no_progress),
        )
    except InputError:
        raise
    except Exception as error:  # Compilers and drivers share no family of errors.
        raise _refusal(engine, f"failed on a small test scan ({_in_a_line(error)})") from error
    for work, ours, theirs in zip(("projection", "reconstruction"), expected, found, strict=True):
        difference = np.linalg.norm(theirs - ours) / np.linalg.norm(ours)
        if not difference <= TOLERANCES[engine]:
            raise _refusal(engine, f"differs from the CPU by {difference:.2%} in a small test {work}")


def _loaded(engine: Engine) -> "GpuProjector":
    torch = _library(engine, "torch", "https://pytorch.org")
    from core.ct.reconstruction.gpu.streaming import GpuProjector

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    no_gpu = _refusal(engine, "needs an NVIDIA GPU, and none was found")
    if engine == "tomosipo":
        _library(engine, "tomosipo", TOMOSIPO_HOME)
        # Without a GPU, ASTRA's projectors end the process instead of raising an error.
        if device.type == "cpu" or not import_module("astra").use_cuda():
            raise no_gpu
        from core.ct.reconstruction.gpu import tomosipo_kernels

        return GpuProjector(device, tomosipo_kernels.backproject, tomosipo_kernels.cast)

    triton = _library(engine, "triton", "https://triton-lang.org")
    if device.type == "cpu" and not triton.knobs.runtime.interpret:
        raise no_gpu
    from core.ct.reconstruction.gpu import triton_backprojection, triton_projection

    return GpuProjector(device, triton_backprojection.backproject, triton_projection.cast)


def _library(engine: Engine, name: str, home: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f"The {engine} engine needs {name}, which did not load ({_in_a_line(error)}). "
            f"Install it as {home} describes, or set the engine to cpu."
        ) from error


def _refusal(engine: Engine, reason: str) -> InputError:
    return InputError(f"The {engine} engine {reason}. Set the engine to cpu.")


def _in_a_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__
