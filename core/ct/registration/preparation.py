"""What registration needs of one scan, made once however many scans it is compared with."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from core.ct.anatomy.segmentation import Segmentation, segment
from core.ct.morphology import distance_to
from core.ct.reduction import reduced
from core.ct.registration.ball import Ball, ball_through
from core.ct.registration.harmonics import DIRECTIONS, SOLID_ANGLE_SHARES, harmonics_of
from core.ct.registration.mottling import mottling_in, scanner_axis_mm
from core.ct.registration.noise import texture_share, voxel_noise
from core.ct.registration.spline import SPLINE_SIGMA_VOXELS, points_of, sample
from core.ct.registration.texture import Texture, texture_of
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
TEXTURE_SHELLS = np.linspace(0.5, 0.85, 6)
"""In fruit radii."""
CORE_RADII = 0.45
"""The core looks much the same in every fruit, so it is judged apart from the flesh around it."""
DEEPEST_RADII = 0.35
"""The flesh's trend with depth is followed this far from the skin."""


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
    inside: np.ndarray
    """Voxels of the smooth image that are too deep to see the skin."""
    core: np.ndarray
    """Those of them that lie in the fruit's middle."""
    near_skin: np.ndarray
    texture: Texture
    texture_share: float
    """Of the mottling's variance, as far as this scan alone can tell. The rest is noise."""
    texture_harmonics: np.ndarray
    """Of the texture on each of `TEXTURE_SHELLS`."""
    noise: float
    """From voxel to voxel, before smoothing."""
    axis_mm: np.ndarray
    """The (x, y) of the scanner's axis, as far as rings show it."""
    centre_mm: np.ndarray
    radius_mm: float
    """The radius of a ball with the fruit's volume."""
    skin_mm: np.ndarray
    """The skin's distance along each of `DIRECTIONS`; NaN where the fruit leaves the field of view."""
    harmonics: np.ndarray
    """Harmonics of the skin's distance in radii, then of each shell from the inside out."""


def prepare(volume: Volume) -> PreparedScan:
    """Finds the fruit, and makes the images that registration compares.

    Raises InputError when the scan holds no fruit.
    """
    factor = int(np.ceil(np.cbrt(np.prod(volume.shape, dtype=float)) / MOST_VOXELS_ACROSS))
    scan = reduced(volume, factor) if factor > 1 else volume
    found = segment(scan, working_mm=OUTLINE_VOXEL_MM)
    outline = replace(found.relative, stored=found.share > 0.5)
    share = replace(outline, stored=np.ascontiguousarray(found.share, np.float32))
    centre_mm, radius_mm, reach_mm = _ball_in(outline, share)
    outline = replace(outline, stored=outline.stored & _within(outline, centre_mm, reach_mm))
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
    sigma_mm = SMOOTHING_RADII * radius_mm
    sharp = reduced(fine, int(sigma_mm * 1.3 / fine.voxel_mm))
    fruit, voxel_mm = _on_grid(outline, Grid.of(sharp)), sharp.voxel_mm
    clear_mm = 2.5 * sigma_mm + outline.voxel_mm / 2
    depth_mm = _distances_mm(~fruit, voxel_mm, max(DEEPEST_RADII * radius_mm, clear_mm + voxel_mm))
    height_mm = _distances_mm(fruit, voxel_mm, clear_mm + outline.voxel_mm + voxel_mm)
    smooth = _smoothed(sharp, sigma_mm, kept=height_mm <= outline.voxel_mm + fine.voxel_mm)
    inside = depth_mm > clear_mm
    core = inside & _within(sharp, centre_mm, CORE_RADII * radius_mm)
    flesh, air = inside & ~core, (height_mm > clear_mm) & (sharp.stored < 0.5)
    axis_mm = scanner_axis_mm(smooth, flesh)
    mottling = mottling_in(smooth, flesh, depth_mm, axis_mm, radius_mm)
    texture = texture_of(mottling, radius_mm)
    air[:-1] &= sharp.stored[:-1] != sharp.stored[1:]  # padding has no noise
    noise, lag = voxel_noise(sharp, flesh), max(round(3 * sigma_mm / voxel_mm), 2)
    smooth_air, louder = _smoothed(sharp, sigma_mm, kept=~fruit), noise / voxel_noise(sharp, air)
    shells = sample(texture.image, centre_mm + radius_mm * TEXTURE_SHELLS[:, None, None] * DIRECTIONS)[0]
    skin_mm = skin_distances(share, centre_mm, DIRECTIONS)
    skin_mm[skin_mm > reach_mm] = np.nan
    harmonics = harmonics_of(_maps(smooth, centre_mm, np.nan_to_num(skin_mm, nan=radius_mm), radius_mm))
    return PreparedScan(
        whole=_relative(volume, found),
        fine=fine,
        smooth=smooth,
        coarse=reduced(smooth, 2),
        share=share,
        inside=inside,
        core=core,
        near_skin=~inside & (smooth.stored > 0.03) & _within(sharp, centre_mm, reach_mm - sigma_mm),
        texture=texture,
        texture_share=texture_share(mottling, smooth_air, air, louder=louder, lag=lag),
        texture_harmonics=harmonics_of(np.nan_to_num(shells)),
        noise=noise,
        axis_mm=axis_mm,
        centre_mm=centre_mm,
        radius_mm=radius_mm,
        skin_mm=skin_mm,
        harmonics=harmonics,
    )


def skin_distances(share: Volume, centre_mm: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Measures how far along each ray the fruit's share last falls to a half; NaN if it is not seen to."""
    along_mm = share.voxel_mm * np.arange(0, 0.75 * max(share.shape), 0.75)
    excess = sample(share, centre_mm + directions[:, None] * along_mm[:, None])[0] - 0.5
    last = len(along_mm) - 2 - (excess[:, :-1] > 0)[:, ::-1].argmax(axis=1)
    before, after = np.take_along_axis(excess, last[:, None] + [0, 1], axis=1).T
    drop = np.where((before > 0) & (after <= 0), before - after, np.nan)
    return along_mm[last] + along_mm[1] * before / drop


def _ball_in(outline: Volume, share: Volume) -> Ball:
    points_mm = points_of(outline, outline.stored)
    centre_mm = points_mm.mean(axis=0)
    radius_mm = float(np.cbrt(len(points_mm) * 3 / (4 * np.pi)) * outline.voxel_mm)
    fitted = ball_through(centre_mm, skin_distances(share, centre_mm, DIRECTIONS))
    return fitted or Ball(centre_mm, radius_mm, np.inf)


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


def _distances_mm(mask: np.ndarray, voxel_mm: float, most_mm: float) -> np.ndarray:
    return np.minimum(distance_to(mask, most_mm / voxel_mm) * voxel_mm, most_mm)


def _within(image: Volume, centre_mm: np.ndarray, radius_mm: float) -> np.ndarray:
    x, y, z = (
        (corner + image.voxel_mm * np.arange(side, dtype=np.float32) - middle) ** 2
        for corner, side, middle in zip(image.origin_mm, image.shape[::-1], centre_mm.tolist(), strict=True)
    )
    return x + y[:, None] + z[:, None, None] <= radius_mm**2


def _on_grid(mask: Volume, grid: Grid) -> np.ndarray:
    padded = np.pad(mask.stored, 1)
    for axis, side in enumerate(grid.shape):
        along_mm = grid.origin_mm[2 - axis] - mask.origin_mm[2 - axis] + grid.voxel_mm * np.arange(side)
        padded = padded.take(np.rint(along_mm / mask.voxel_mm + 1).astype(int), axis, mode="clip")
    return padded


def _maps(image: Volume, centre_mm: np.ndarray, skin_mm: np.ndarray, radius_mm: float) -> np.ndarray:
    arms_mm = SHELL_DEPTHS[..., None, None] * skin_mm[:, None] * DIRECTIONS
    shells = np.nan_to_num(sample(image, centre_mm + arms_mm)[0], nan=1).mean(axis=1)
    return np.vstack([skin_mm / (SOLID_ANGLE_SHARES @ skin_mm), shells])
