"""Slices that each state how their stored numbers become values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.formats.volumes.source import VolumeSource, stacked
from core.wording import listed


@dataclass(frozen=True)
class Scaling:
    """value = stored × scale + offset"""

    scale: float = 1.0
    offset: float = 0.0


def slice_scalings(scan: Path, stated: Sequence[Scaling | None], names: Sequence[str]) -> list[Scaling]:
    """Refuses slices that state no scaling among others that do, as they would be on another scale."""
    silent = [name for name, scaling in zip(names, stated, strict=True) if scaling is None]
    example = next((scaling for scaling in stated if scaling and scaling != Scaling()), None)
    if silent and example:
        raise InputError(
            f"{scan}: some slices scale their values (× {example.scale:g} {example.offset:+g}), but "
            f"{len(silent)} state no scaling: {listed(silent)}. Export all of them again in one go."
        )
    return [scaling or Scaling() for scaling in stated]


def scaled_stack(
    files: tuple[Path, ...],
    shape: tuple[int, ...],
    dtype: np.dtype,
    scalings: Sequence[Scaling],
    open_slices: Callable[[], Callable[[int], np.ndarray]],
) -> VolumeSource:
    """Describes a stack, whose numbers stay as they are stored if one rising scaling fits every slice.

    `open_slices` is called once for each loading, and returns the function that reads slice k.
    """
    first = scalings[0]
    if first.scale > 0 and len(set(scalings)) == 1:
        return VolumeSource(
            files,
            shape,
            lambda progress: stacked(open_slices(), shape, dtype, progress),
            scale=first.scale,
            offset=first.offset,
        )

    def open_scaled() -> Callable[[int], np.ndarray]:
        read = open_slices()
        return lambda k: read(k) * float(scalings[k].scale) + scalings[k].offset

    return VolumeSource(
        files, shape, lambda progress: stacked(open_scaled(), shape, np.dtype("f4"), progress)
    )
