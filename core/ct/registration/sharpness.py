"""Makes two scans equally sharp. Otherwise the blurrier fruit seems smaller, by up to half a percent."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import ive

from core.ct.reduction import reduced
from core.ct.registration.harmonics import DIRECTIONS
from core.ct.registration.preparation import PreparedScan
from core.ct.registration.spline import sample
from core.ct.volume import Volume

LEAST_VARIANCE_VOXELS = 0.04
"""A smaller difference in blur is left to the refinement's own term for it."""


def equally_sharp(reference: PreparedScan, moving: PreparedScan) -> tuple[Volume, Volume]:
    """Returns the two fine images, with voxels within a factor of two, and the sharper one blurred."""
    voxel_mm = max(reference.fine.voxel_mm, moving.fine.voxel_mm)
    first, second = (_coarsened(scan.fine, voxel_mm) for scan in (reference, moving))
    excess_mm2 = _blur_mm(second, moving) ** 2 - _blur_mm(first, reference) ** 2
    return _blurred(first, excess_mm2), _blurred(second, -excess_mm2)


def _coarsened(image: Volume, voxel_mm: float) -> Volume:
    factor = int(voxel_mm / image.voxel_mm)
    return reduced(image, factor) if factor > 1 else image


def _blur_mm(image: Volume, scan: PreparedScan) -> float:
    """The deviation of the Gaussian that would make a step as steep as the skin is; NaN if none is seen."""
    along_mm = scan.skin_mm[::2, None] + max(image.voxel_mm, scan.radius_mm / 45) * np.linspace(-3, 3, 19)
    values, gradients = sample(image, scan.centre_mm + DIRECTIONS[::2, None] * along_mm[..., None])
    steps, slopes = values[:, 0] - values[:, -1], np.linalg.norm(gradients, axis=2).max(axis=1)
    seen = (steps > 0.5) & (slopes > 0)
    return float(np.median(steps[seen] / slopes[seen]) / np.sqrt(2 * np.pi)) if seen.any() else np.nan


def _blurred(image: Volume, variance_mm2: float) -> Volume:
    variance = variance_mm2 / image.voxel_mm**2
    if not variance > LEAST_VARIANCE_VOXELS:
        return image
    reach = int(np.ceil(3 * np.sqrt(variance)))
    kernel = ive(np.arange(-reach, reach + 1), variance)  # unlike a sampled Gaussian, right below one voxel
    values = image.stored
    for axis in range(3):
        values = ndimage.correlate1d(values, kernel / kernel.sum(), axis)
    return replace(image, stored=values)
