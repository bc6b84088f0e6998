"""How much of the mottling in one scan is noise.

Noise can be as blotchy as flesh, after a reconstruction's filter or an interpolation. The air beside the
fruit shows how blotchy it is, and the flesh's scatter from voxel to voxel how strong it is there.
"""

from typing import NamedTuple

import numpy as np

from core.ct.registration.mottling import FAINTEST, deviation_of
from core.ct.registration.spline import points_of, sample
from core.ct.registration.texture import FEWEST_POINTS, MOST_POINTS
from core.ct.registration.zones import Zones
from core.ct.volume import Volume

UNRELATED_SIGMAS = 3
"""Blurred noise is nearly unrelated over this distance."""
NOISE_KEPT = 0.9
"""Of pure noise, `mottling_in` keeps 0.6 to 0.9, by its grain. The most never promises a false texture."""


class Clarity(NamedTuple):
    noise: float
    """The deviation of the flesh's differences from voxel to voxel, with flesh at 1."""
    texture_share: float
    """Of the mottling's variance. Without air that shows noise, as in a masked scan, it is unknown, and 0."""


def clarity_of(
    sharp: Volume, surroundings: Volume, mottling: Volume, zones: Zones, sigma_mm: float
) -> Clarity:
    """`surroundings` is what lies around the fruit in `sharp`, blurred by `sigma_mm` as the mottling is."""
    steps = np.diff(sharp.stored, axis=0, append=sharp.stored[-1:])
    air = zones.outside & (sharp.stored < 0.5) & (steps != 0)  # padding has no noise
    noise, lag = deviation_of(steps[zones.flesh]), max(round(UNRELATED_SIGMAS * sigma_mm / sharp.voxel_mm), 2)
    blotches = NOISE_KEPT * _scatter(surroundings, air, lag) * noise / deviation_of(steps[air])
    share = 1 - (blotches**2 + FAINTEST**2) / _scatter(mottling, mottling.stored != 0, lag) ** 2
    return Clarity(noise, float(np.nan_to_num(share).clip(0)))


def _scatter(image: Volume, region: np.ndarray, lag: int) -> float:
    """The deviation of differences over `lag` voxels along the scanner's axis, where rings change least."""
    points_mm = points_of(image, region[:-lag] & region[lag:], most=MOST_POINTS)
    rises = sample(image, points_mm + np.array([0, 0, lag * image.voxel_mm]))[0] - sample(image, points_mm)[0]
    rises = rises[np.isfinite(rises)]
    return deviation_of(rises) if len(rises) > FEWEST_POINTS else np.nan
