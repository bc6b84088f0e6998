"""Pulsed thermography: how each pixel of a sequence cools, from the warmest frame on."""

from dataclasses import dataclass

import numpy as np

from core.errors import InputError
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Thermogram

FEWEST_FRAMES = 4
CURVE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class PulsedPhase:
    """Images [harmonic, row, column], starting at one cycle in the whole record.

    A pixel that follows A cos(2 pi f t + p) has amplitude A, in the frames' unit, and phase p. Without frame
    times, frequencies are None.
    """

    amplitude: np.ndarray
    phase_rad: np.ndarray
    frequencies_hz: np.ndarray | None


@dataclass(frozen=True, eq=False)
class CoolingCurves:
    """Mean values by frame of named parts of the image. `frames` are numbered from 0 as in the file.

    `times_s` count from the first of them, and are None without frame times.
    """

    frames: np.ndarray
    times_s: np.ndarray | None
    has_temperatures: bool
    curves: dict[str, np.ndarray]


def pulsed_phase(thermogram: Thermogram, settings: ImageSettings, *, harmonics: int = 3) -> PulsedPhase:
    """Takes the Fourier transform of every pixel's cooling. Frames need not be evenly timed."""
    frames, times, timed = _cooling(thermogram, settings)
    spans = np.gradient(times)
    frequencies = np.arange(1, min(harmonics, (len(times) - 1) // 2) + 1) / spans.sum()
    waves = np.exp(-2j * np.pi * np.outer(frequencies, times)) * spans * (2 / spans.sum())
    # With uneven times, a constant temperature would otherwise leak into every harmonic.
    waves -= waves.sum(1, keepdims=True) * spans / spans.sum()
    real, imaginary = (np.tensordot(part.astype(np.float32), frames, 1) for part in (waves.real, waves.imag))
    return PulsedPhase(np.hypot(real, imaginary), np.arctan2(imaginary, real), frequencies if timed else None)


def cooling_curves(thermogram: Thermogram, mask: np.ndarray, settings: ImageSettings) -> CoolingCurves:
    """Follows the mean of the fruit, its coldest and warmest tenths over the whole record, and the ground.

    An empty mask stands for the whole image.
    """
    frames, times, timed = _cooling(thermogram, settings)
    mean = frames.mean(0)
    known = ~np.isnan(mean)
    inside = known & mask if mask.any() else known
    low, high = np.quantile(mean[inside], [CURVE_SHARE, 1 - CURVE_SHARE]) if inside.any() else (0, 0)
    parts = {
        "fruit" if mask.any() else "whole image": inside,
        "coldest tenth": inside & (mean <= low),
        "warmest tenth": inside & (mean >= high),
        "ground": known & ~inside,
    }
    curves = {name: frames[:, part].mean(1) for name, part in parts.items() if part.any()}
    numbers = np.arange(len(thermogram.frames))[-len(frames) :]
    return CoolingCurves(numbers, times if timed else None, thermogram.has_temperatures, curves)


def pulsed_features(thermogram: Thermogram, inside: np.ndarray, settings: ImageSettings) -> dict[str, float]:
    """Summarises the first harmonic, which looks deepest. `inside` has the frames' own size."""
    images = pulsed_phase(thermogram, settings, harmonics=1)
    amplitude, phase = images.amplitude[0], images.phase_rad[0]
    inside = inside & ~np.isnan(phase)
    if not inside.any():
        return {}
    unit = "c" if thermogram.has_temperatures else "grey"
    return {
        f"amplitude_mean_{unit}": float(amplitude[inside].mean()),
        f"amplitude_sd_{unit}": float(amplitude[inside].std()),
        "phase_mean_rad": _mean_angle(phase[inside]),
        "phase_sd_rad": float(phase_contrast(phase, inside)[inside].std()),
    }


def phase_contrast(phase_rad: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Returns each pixel's angle from the mean phase of those `inside`, without a jump where phases wrap."""
    return (phase_rad - _mean_angle(phase_rad[inside]) + np.pi) % (2 * np.pi) - np.pi


def _mean_angle(angles: np.ndarray) -> float:
    return float(np.arctan2(np.sin(angles).sum(), np.cos(angles).sum()))


def _cooling(thermogram: Thermogram, settings: ImageSettings) -> tuple[np.ndarray, np.ndarray, bool]:
    """Frames and their times. A fruit that only warms, as after cold storage, gives all its frames."""
    count = len(thermogram.frames)
    if count < FEWEST_FRAMES:
        raise InputError(
            f"A cooling sequence needs {FEWEST_FRAMES} frames, and this has {count}. Record more."
        )
    times_s = np.arange(count) / settings.frame_rate_hz if settings.frame_rate_hz else thermogram.times_s
    times = np.arange(count, dtype=float) if times_s is None else times_s
    warmest = int(np.argmax([np.nanmean(frame) for frame in thermogram.frames]))
    start = warmest if count - warmest >= max(FEWEST_FRAMES, count // 5) else 0
    return thermogram.frames[start:], times[start:] - times[start], times_s is not None
