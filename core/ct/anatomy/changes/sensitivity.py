"""How much a map of change must be blurred, and the least change that then stands out of its noise."""

from dataclasses import dataclass

import numpy as np

from core.ct.anatomy.changes.smoothing import MeanOver
from core.statistics.spread import SD_PER_MAD, median_deviation

LEAST_CHANGE = 0.03
"""Of the flesh's level: half of the faintest browning that is sought, a loss of 0.05 in density."""
NOISE_DEVIATIONS = 5.0
"""Noise reaches this in one of 3 million places, and a blurred fruit has some thousands."""
LESIONS_LEAVE = 0.35
"""Shading and rings are fitted less well past a large lesion, by up to this share of it."""
LEAST_BLUR_MM, MOST_BLUR_MM = 1.6, 3.5
"""At the first, a ball of 0.3 mL keeps nine tenths of its height. At the second, it keeps three tenths."""


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """Changes are shares of the flesh's level."""

    mean: MeanOver
    """The blur in which patches are sought."""
    noise: float
    """The standard deviation that it leaves."""
    noise_limit: float
    """The least change that noise and rings let be seen."""
    least_change: float
    """The least change that counts. A large lesion raises it further."""

    @property
    def smallest_voxels(self) -> float:
        """The volume of the ball whose middle the blur takes down to half its height."""
        return 4 / 3 * np.pi * (1.54 * self.mean.width) ** 3


def sensitivity(
    change: np.ndarray, seen: np.ndarray, clear: np.ndarray, *, rings: float, lesions: float, voxel_mm: float
) -> Sensitivity:
    """Noise is judged in the `clear` voxels. `rings` and `lesions` are root mean squares over the fruit."""
    mean = MeanOver(seen, max(LEAST_BLUR_MM / voxel_mm, 0.9))
    noise = _noise(mean(change), clear, mean.width)
    if (excess := NOISE_DEVIATIONS * noise / LEAST_CHANGE) > 1:
        # Noise falls as the blur to the power of 1.5.
        mean = MeanOver(seen, min(mean.width * excess ** (2 / 3), max(MOST_BLUR_MM / voxel_mm, mean.width)))
        noise = min(_noise(mean(change), clear, mean.width), noise)
    # Where rings overlap, some of them is left, which can be as high as their deviation.
    limit = max(LEAST_CHANGE, NOISE_DEVIATIONS * noise, rings)
    return Sensitivity(mean, noise, limit, max(limit, LESIONS_LEAVE * lesions))


def _noise(smooth: np.ndarray, clear: np.ndarray, width: float) -> float:
    """From second differences between voxels a few blurs apart, which a slope leaves alone."""
    lag, bends = round(2.5 * width), []
    for axis in range(3):
        values, usable = (np.moveaxis(array, axis, 0)[:, ::3, ::3] for array in (smooth, clear))
        bend = values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]
        bends.append(bend[usable[2 * lag :] & usable[lag:-lag] & usable[: -2 * lag]])
    found = np.concatenate(bends)
    if len(found) < 100:
        return SD_PER_MAD * median_deviation(smooth[clear]) if clear.any() else 0.0
    near, far = np.exp(-((np.array([lag, 2 * lag]) / (2 * width)) ** 2))
    return SD_PER_MAD * median_deviation(found) / float(np.sqrt(6 - 8 * near + 2 * far))
