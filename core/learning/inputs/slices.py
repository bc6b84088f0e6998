"""A network's CT input: slices across the fruit's axis near the core, with all but the fruit set to zero."""

from dataclasses import replace

import numpy as np

from core.ct.anatomy.axis import axis_is_sure
from core.ct.anatomy.regions import WHOLE, Anatomy
from core.ct.density import PRESETS
from core.ct.resampling import resample
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.learning.inputs.prepared import STORED, Origin, Prepared, as_stored
from core.learning.inputs.stance import Stance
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
    """Cuts slices from the calyx up, no closer than half a voxel. `flesh_at` is as in `render_fruit`."""
    middle, size_mm = stand_upright(anatomy)
    band_mm = 2 * BAND * size_mm[2]
    count = min(framing.images_per_scan, int(2 * band_mm / volume.voxel_mm) + 1)
    heights = middle.height_mm(anatomy.core_centre_mm) + band_mm * ((np.arange(count) + 0.5) / count - 0.5)
    frames = tuple(middle.raised(height_mm) for height_mm in heights.tolist())
    images = np.empty((count, *framing.shape), STORED)
    for image, frame in zip(images, frames, strict=True):
        image[:] = render_slice(volume, anatomy, frame, framing, flesh_at=flesh_at)
    air, gain = _to_density(volume, anatomy, flesh_at)
    width_mm, level = float(size_mm[:2].max()), gain * (anatomy.flesh - air)
    origin = Origin(framing, volume.units, width_mm, level, slices=frames, axis_is_sure=axis_is_sure(anatomy))
    return Prepared(images, origin)


def stand_upright(anatomy: Anatomy) -> tuple[Stance, np.ndarray]:
    """Returns the stance amid the box around the upright fruit, and that box's (x, y, z) in mm."""
    labels, to_scan = anatomy.labels, Stance((0, 0, 0), anatomy.axis).to_scan
    points_mm = (to_scan.inverse() @ Grid.of(labels).index_to_mm).apply(np.argwhere(labels.stored)[:, ::-1])
    low, high = points_mm.min(axis=0), points_mm.max(axis=0)
    x, y, z = to_scan.apply((low + high) / 2).tolist()
    return Stance((x, y, z), anatomy.axis), high - low + labels.voxel_mm


def render_slice(
    volume: Volume,
    anatomy: Anatomy,
    frame: Stance,
    framing: Framing,
    *,
    transform: Similarity | None = None,
    flesh_at: float | None = None,
) -> np.ndarray:
    """Renders one image, float32 `[row, column]`. The arguments are as in `render_fruit`."""
    to_volume = (transform or Similarity.identity()) @ frame.to_scan
    fruit = render_fruit(volume, anatomy, slice_grid(framing), transform=to_volume, flesh_at=flesh_at)
    return as_stored(fruit[0])


def slice_grid(framing: Framing) -> Grid:
    """Lays out the image's pixels as voxels, in the mm of a slice's stance."""
    half_mm = (framing.field_mm - framing.pixel_mm) / 2
    return Grid((1, *framing.shape), framing.pixel_mm, (-half_mm, -half_mm, 0.0))


def render_fruit(
    volume: Volume,
    anatomy: Anatomy,
    grid: Grid,
    *,
    transform: Similarity | None = None,
    flesh_at: float | None = None,
) -> np.ndarray:
    """Renders the nominal density of the fruit alone on a grid. `anatomy` is the volume's own.

    `transform` takes the grid's mm to the volume's, where those are not the same. Density and attenuation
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
