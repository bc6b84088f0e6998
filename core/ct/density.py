"""The density scale, on which air is 0 and apple juice is 1."""

from dataclasses import dataclass, replace

from core.ct.volume import Volume


@dataclass(frozen=True)
class Calibration:
    """What turns one scanner's attenuation into density, at one tube voltage and filter."""

    beam_hardening: tuple[float, ...]
    """A polynomial in the line integral, lowest order first."""
    juice_per_mm: float
    air_per_mm: float


PRESETS = {"paper": Calibration((-0.00028, 0.8372, 0.1398, 0.00014), 0.024938, -0.000151)}
"""From the scripts published with the CT paper: the FleX-ray scanner at 90 kV."""


def as_density(volume: Volume, calibration: Calibration) -> Volume:
    """Converts attenuation to density, without copying a voxel.

    The volume must have been reconstructed with this calibration's polynomial.
    """
    if volume.units != "attenuation":
        raise ValueError(f"only attenuation converts to density, and this volume is {volume.units}")
    span = calibration.juice_per_mm - calibration.air_per_mm
    offset = (volume.offset - calibration.air_per_mm) / span
    return replace(volume, units="density", scale=volume.scale / span, offset=offset)
