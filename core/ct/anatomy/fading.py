"""Evens out a signal that fades, as that of MRI does towards the ends of its coil.

Dim flesh is reached from bright flesh without crossing an edge. Foam, however dense, lies beyond one.
"""

import numpy as np
from scipy import ndimage

from core.ct.anatomy.rays import points_mm, sampled
from core.ct.morphology import dilated, eroded, inward_normals, local_mean, parts_within, sealed
from core.ct.volume import Volume
from core.statistics.spread import SD_PER_MAD, median_deviation

BRIGHT = 0.7
DIM = 0.6
"""Of the flesh's level. Above this, the skin is found without help."""
FAINTEST = 0.08
"""Of the flesh's level. Scatter and streaks reach this."""
NOISE_DEVIATIONS = 4.0
NO_EDGE = 0.62
"""A voxel with this share of the highest value within two voxels lies on no edge. The skin has a half."""
FEWEST_DIM = 0.002
"""As a share of the bright voxels. Fewer could not change the fruit's volume by much."""
NEAR_VOXELS, FAR_VOXELS = 1.0, 3.5
SOFT = 0.55
"""Of the signal's fall over `FAR_VOXELS` to either side of the skin, most lies within `NEAR_VOXELS`. Where
that share is under this much of the fruit's usual one, the outline follows a fading signal and no skin."""


def evened(values: np.ndarray) -> np.ndarray:
    """Brings dim flesh up to 1, in a scan with air at 0."""
    smooth = ndimage.uniform_filter(values, 3)
    outside = smooth[::2, ::2, ::2][smooth[::2, ::2, ::2] < DIM / 2]
    faintest = max(FAINTEST, NOISE_DEVIATIONS * SD_PER_MAD * median_deviation(outside) if len(outside) else 0)
    level = (smooth > faintest) & (smooth > NO_EDGE * ndimage.maximum_filter(smooth, 5))
    bright = smooth > BRIGHT
    flesh = parts_within(level, bright)
    dim, fewest = eroded(flesh & (smooth < DIM), 1), FEWEST_DIM * np.count_nonzero(bright)
    # Spongy tissue inside the fruit is dim too, and does not hide the skin.
    if dim.sum() <= fewest or np.sum(dim & ~sealed(smooth >= DIM, np.cbrt(bright.sum()) / 4)) <= fewest:
        return values
    inside = eroded(flesh, 1)
    gain = local_mean(values, inside, 3, 1.0).clip(faintest)
    # At the skin, a mean lags behind a falling signal. A second one makes up for that.
    gain *= local_mean(values / gain, inside, 2, 1.0)
    return np.where(dilated(flesh, 2.5), values / gain.clip(faintest, 1), values)


def faded_skin_mm(scan: Volume, share: Volume, holder: np.ndarray) -> np.ndarray:
    """Lists the points of the outline at which the uneven scan shows neither an edge nor a holder."""
    fruit = share.stored > 0.5
    skin = fruit & ~eroded(fruit, 1) & ~dilated(holder, FAR_VOXELS)
    inwards = scan.voxel_mm * inward_normals(share.stored, skin)[:, ::-1]
    places_mm = points_mm(share, skin)
    depths = np.array([FAR_VOXELS, NEAR_VOXELS, -NEAR_VOXELS, -FAR_VOXELS]) - 0.5
    deep, under, over, far = sampled(scan, places_mm + depths[:, None, None] * inwards)
    free = (deep - far > FAINTEST) & (over < BRIGHT) & (far < DIM)
    if not free.any():
        return places_mm[:0]
    # Noise alone makes single points look soft.
    skin[skin] = free
    falls = np.zeros((2, *skin.shape), np.float32)
    falls[:, skin] = (under - over)[free], (deep - far)[free]
    near_fall, far_fall = (ndimage.uniform_filter(fall, 5)[skin] for fall in falls)
    sharpness = near_fall / far_fall
    return places_mm[free][sharpness < SOFT * np.percentile(sharpness, 75)]
