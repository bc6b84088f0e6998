"""How much of the mottling in one scan is noise.

Noise can be as blotchy as flesh, after a reconstruction's filter or an interpolation. The air beside the
fruit shows how blotchy it is, and the flesh's scatter from voxel to voxel how strong it is there.
"""

import numpy as np

from core.ct.registration.mottling import FAINTEST, deviation_of
from core.ct.registration.spline import points_of, sample
from core.ct.registration.texture import FEWEST_POINTS, MOST_POINTS
from core.ct.volume import Volume

NOISE_KEPT = 0.9
"""Of pure noise, `mottling_in` keeps 0.6 to 0.9, by its grain. The most never promises a false texture."""


def voxel_noise(sharp: Volume, region: np.ndarray) -> float:
    """The deviation of the differences between a voxel and the next one up."""
    below = region[:-1]
    return deviation_of(sharp.stored[1:][below] - sharp.stored[:-1][below])


def texture_share(mottling: Volume, smooth_air: Volume, air: np.ndarray, *, louder: float, lag: int) -> float:
    """The share of the mottling's variance that is no noise.

    Noise is `louder` times as strong in the flesh as in the air, and unrelated over `lag` voxels. Without air
    that shows noise, as in a masked scan, the share cannot be known, and is 0.
    """
    noise = np.hypot(NOISE_KEPT * louder * _scatter(smooth_air, air, lag), FAINTEST)
    return float(np.nan_to_num(1 - (noise / _scatter(mottling, mottling.stored != 0, lag)) ** 2).clip(0))


def _scatter(image: Volume, region: np.ndarray, lag: int) -> float:
    """The deviation of differences over `lag` voxels along the scanner's axis, where rings change least."""
    points_mm = points_of(image, region[:-lag] & region[lag:], most=MOST_POINTS)
    rises = sample(image, points_mm + np.array([0, 0, lag * image.voxel_mm]))[0] - sample(image, points_mm)[0]
    rises = rises[np.isfinite(rises)]
    return deviation_of(rises) if len(rises) > FEWEST_POINTS else np.nan
