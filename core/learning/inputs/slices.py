"""A network's CT input: horizontal slices near the core, with all but the fruit set to zero."""

from dataclasses import replace

import numpy as np

from core.ct.anatomy.regions import WHOLE, Anatomy
from core.ct.density import PRESETS
from core.ct.resampling import resample
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.learning.inputs.prepared import STORED, Origin, Prepared, SliceFrame, as_stored
from core.learning.recipe import Framing

BAND = 0.1
"""Slices lie within this share of the fruit's height above or below the core's centre, as in the CT paper."""
JUICE_PER_MM = PRESETS["paper"].juice_per_mm
"""Stands in for a calibration. On another scanner it is off by a factor that is the same for all fruit."""
FLESH_DENSITY = 0.8
"""Where the flesh of a scan on a grey scale is put: about the mean of the CT paper's slices."""


def prepare_slices(
    volume: Volume, anatomy: Anatomy, framing: Framing, *, flesh_at: float | None = None
) -> Prepared:
    """Cuts slices from the lowest up, no closer than half a voxel. `flesh_at` is as in `render_fruit`."""
    low, high = anatomy.extent_mm
    x, y, _ = ((low + high) / 2).tolist()
    band_mm = 2 * BAND * (high[2] - low[2])
    count = min(framing.images_per_scan, int(2 * band_mm / volume.voxel_mm) + 1)
    heights = anatomy.core_centre_mm[2] + band_mm * ((np.arange(count) + 0.5) / count - 0.5)
    frames = tuple(SliceFrame((x, y, z)) for z in heights.tolist())
    images = np.empty((count, *framing.shape), STORED)
    for image, frame in zip(images, frames, strict=True):
        image[:] = render_slice(volume, anatomy, frame, framing, flesh_at=flesh_at)
    air, gain = _to_density(volume, anatomy, flesh_at)
    width_mm, level = float((high - low)[:2].max()), gain * (anatomy.flesh - air)
    return Prepared(images, Origin(framing, volume.units, width_mm, level, slices=frames))


def render_slice(
    volume: Volume,
    anatomy: Anatomy,
    frame: SliceFrame,
    framing: Framing,
    *,
    transform: Similarity | None = None,
    flesh_at: float | None = None,
) -> np.ndarray:
    """Renders one image, float32 `[row, column]`. The arguments are as in `render_fruit`."""
    grid = slice_grid(frame, framing)
    return as_stored(render_fruit(volume, anatomy, grid, transform=transform, flesh_at=flesh_at)[0])


def slice_grid(frame: SliceFrame, framing: Framing) -> Grid:
    """Lays out the image's pixels as voxels, in the mm of the scan that the frame was made for."""
    x, y, z = frame.centre_mm
    half_mm = (framing.field_mm - framing.pixel_mm) / 2
    return Grid((1, *framing.shape), framing.pixel_mm, (x - half_mm, y - half_mm, z))


def render_fruit(
    volume: Volume,
    anatomy: Anatomy,
    grid: Grid,
    *,
    transform: Similarity | None = None,
    flesh_at: float | None = None,
) -> np.ndarray:
    """Renders the nominal density of the fruit alone on a grid. `anatomy` is the volume's own.

    `transform` takes the grid's mm to the volume's, when the grid is another scan's. Density and attenuation
    keep their absolute scale. A grey scale has none, so its air goes to 0 and its flesh to `FLESH_DENSITY`;
    `flesh_at` does that to any volume, with another level.
    """
    transform = transform or Similarity.identity()
    air, gain = _to_density(volume, anatomy, flesh_at)
    values = resample(volume, transform, grid).stored
    values -= np.float32(air)
    share = replace(anatomy.labels, stored=anatomy.share, units="density", scale=2 / WHOLE)
    # The scan already fades at the skin, so the mask stays whole up to there and fades beyond it.
    values *= np.float32(gain) * np.minimum(resample(share, transform, grid).stored, 1)
    return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


def _to_density(volume: Volume, anatomy: Anatomy, flesh_at: float | None) -> tuple[float, float]:
    """What to subtract, and what to multiply by then."""
    if flesh_at or volume.units == "grey":
        return anatomy.air, (flesh_at or FLESH_DENSITY) / (anatomy.flesh - anatomy.air)
    return 0.0, 1.0 if volume.units == "density" else 1 / JUICE_PER_MM
