"""What registration needs of one scan, made once however many scans it is compared with."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.segmentation import Segmentation, segment
from core.ct.reduction import reduced
from core.ct.registration.ball import Ball, ball_through
from core.ct.registration.clarity import Clarity, clarity_of
from core.ct.registration.harmonics import DIRECTIONS, SOLID_ANGLE_SHARES, harmonics_of
from core.ct.registration.mottling import mottling_in
from core.ct.registration.scanner_rings import scanner_axis_mm, without_air_rings
from core.ct.registration.spline import SPLINE_SIGMA_VOXELS, points_of, sample
from core.ct.registration.texture import Texture, texture_of
from core.ct.registration.zones import Zones, distances_from, zones_of
from core.ct.transform import Grid
from core.ct.volume import Volume

MOST_VOXELS_ACROSS = 180
"""Block means of a larger scan place its edges as well as its own voxels do, and carry less noise."""
FEWEST_FINE_VOXELS = 30
"""Along the fruit's radius, if the scan has so many."""
OUTLINE_VOXEL_MM = 2.0
SMOOTHING_RADII = 1 / 28
"""The blur of the smooth image, in fruit radii, whatever the voxel size: 1.3 mm for a usual apple."""
SHELL_DEPTHS = np.linspace(0.12, 0.88, 16).reshape(8, 2)
"""Fractions of the way from the centre to the skin. Each row is averaged into one shell."""


@dataclass(frozen=True, eq=False)
class PreparedScan:
    """Images are cut to the fruit, with air at 0 and flesh at 1. The smooth one is cleared of the cup."""

    whole: Volume
    """The scan itself, uncut and uncopied, on the same scale as the images."""
    fine: Volume
    smooth: Volume
    coarse: Volume
    """The smooth image on voxels twice as wide."""
    share: Volume
    """How much of each voxel is fruit, as segmented."""
    zones: Zones
    texture: Texture
    clarity: Clarity
    axis_mm: np.ndarray
    """The (x, y) of the scanner's axis, as far as rings show it."""
    centre_mm: np.ndarray
    radius_mm: float
    """Of the ball that fits most of the skin."""
    skin_mm: np.ndarray
    """The skin's distance along each of `DIRECTIONS`; NaN where it is cut off, or hidden by a holder."""
    harmonics: np.ndarray
    """Harmonics of the skin's distance in radii, then of each shell from the inside out."""


def prepare(volume: Volume) -> PreparedScan:
    """Finds the fruit, and makes the images that registration compares.

    Raises InputError when the scan holds no fruit.
    """
    factor = int(np.ceil(np.cbrt(np.prod(volume.shape, dtype=float)) / MOST_VOXELS_ACROSS))
    scan = reduced(volume, factor) if factor > 1 else volume
    found = segment(scan, working_mm=OUTLINE_VOXEL_MM)
    share = replace(found.relative, stored=np.ascontiguousarray(found.share, np.float32))
    centre_mm, radius_mm, reach_mm = ball = _ball_in(share)
    outline = replace(
        share, stored=(share.stored > 0.5) & (distances_from(centre_mm, Grid.of(share)) <= reach_mm)
    )
    skin_mm = skin_distances(share, centre_mm, DIRECTIONS)
    skin_mm[skin_mm > reach_mm] = np.nan

    fine, sigma_mm = _fine_image(volume, scan, found, outline, radius_mm), SMOOTHING_RADII * radius_mm
    sharp = reduced(fine, int(sigma_mm * 1.3 / fine.voxel_mm))
    zones = zones_of(outline, ball, Grid.of(sharp), sigma_mm)
    smooth = _smoothed(sharp, sigma_mm, kept=zones.height_mm <= outline.voxel_mm + fine.voxel_mm)
    surroundings = _smoothed(sharp, sigma_mm, kept=zones.height_mm > 0)
    axis_mm = scanner_axis_mm(smooth, zones.flesh)
    mottling = mottling_in(smooth, zones, axis_mm, radius_mm)
    return PreparedScan(
        whole=_relative(volume, found),
        fine=without_air_rings(fine, sharp, zones, axis_mm),
        smooth=smooth,
        coarse=reduced(smooth, 2),
        share=share,
        zones=zones,
        texture=texture_of(mottling, ball),
        clarity=clarity_of(sharp, surroundings, mottling, zones, sigma_mm),
        axis_mm=axis_mm,
        centre_mm=centre_mm,
        radius_mm=radius_mm,
        skin_mm=skin_mm,
        harmonics=harmonics_of(_maps(smooth, centre_mm, np.nan_to_num(skin_mm, nan=radius_mm), radius_mm)),
    )


def skin_distances(share: Volume, centre_mm: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Measures how far along each ray the fruit's share last falls to a half; NaN if it is not seen to."""
    along_mm = share.voxel_mm * np.arange(0, 0.75 * max(share.shape), 0.75)
    excess = sample(share, centre_mm + directions[:, None] * along_mm[:, None])[0] - 0.5
    last = len(along_mm) - 2 - (excess[:, :-1] > 0)[:, ::-1].argmax(axis=1)
    before, after = np.take_along_axis(excess, last[:, None] + [0, 1], axis=1).T
    drop = np.where((before > 0) & (after <= 0), before - after, np.nan)
    return along_mm[last] + along_mm[1] * before / drop


def _ball_in(share: Volume) -> Ball:
    points_mm = points_of(share, share.stored > 0.5)
    centre_mm = points_mm.mean(axis=0)
    radius_mm = float(np.cbrt(len(points_mm) * 3 / (4 * np.pi)) * share.voxel_mm)
    fitted = ball_through(centre_mm, skin_distances(share, centre_mm, DIRECTIONS))
    return fitted or Ball(centre_mm, radius_mm, np.inf)


def _fine_image(
    volume: Volume, scan: Volume, found: Segmentation, outline: Volume, radius_mm: float
) -> Volume:
    """Cut from `scan`, the reduced `volume`, unless the fruit is too small in that."""
    points_mm = points_of(outline, outline.stored)
    margin_mm = 6 * max(SMOOTHING_RADII * radius_mm, scan.voxel_mm)
    box_mm = points_mm.min(axis=0) - margin_mm, points_mm.max(axis=0) + margin_mm
    if radius_mm < FEWEST_FINE_VOXELS * scan.voxel_mm:
        scan = reduced(
            _cropped_to_box(volume, *box_mm), int(radius_mm / volume.voxel_mm / FEWEST_FINE_VOXELS)
        )
    fine = reduced(_relative(_cropped_to_box(scan, *box_mm), found), 1)
    fine.stored[~np.isfinite(fine.stored)] = 0
    fine.stored.clip(-1, 3, out=fine.stored)  # beyond these lie only padding and metal
    return fine


def _relative(volume: Volume, found: Segmentation) -> Volume:
    contrast = found.flesh - found.air
    return replace(
        volume, units="grey", scale=volume.scale / contrast, offset=(volume.offset - found.air) / contrast
    )


def _cropped_to_box(volume: Volume, low_mm: np.ndarray, high_mm: np.ndarray) -> Volume:
    low, high = (
        np.rint((np.array([low_mm, high_mm]) - volume.origin_mm) / volume.voxel_mm).astype(int).clip(0)
    )
    x, y, z = (volume.origin_mm + volume.voxel_mm * low).tolist()
    return replace(volume, stored=volume.stored[tuple(map(slice, low, high + 1))[::-1]], origin_mm=(x, y, z))


def _smoothed(image: Volume, sigma_mm: float, *, kept: np.ndarray) -> Volume:
    # Block means and the spline have both done some of the smoothing.
    variance = (sigma_mm / image.voxel_mm) ** 2 - SPLINE_SIGMA_VOXELS**2 - 1 / 12
    smooth = ndimage.gaussian_filter(image.stored * kept, np.sqrt(max(variance, 0)), truncate=3)
    return replace(image, stored=smooth)


def _maps(image: Volume, centre_mm: np.ndarray, skin_mm: np.ndarray, radius_mm: float) -> np.ndarray:
    arms_mm = SHELL_DEPTHS[..., None, None] * skin_mm[:, None] * DIRECTIONS
    shells = np.nan_to_num(sample(image, centre_mm + arms_mm)[0], nan=1).mean(axis=1)
    return np.vstack([skin_mm / (SOLID_ANGLE_SHARES @ skin_mm), shells])
