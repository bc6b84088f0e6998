"""The longitudinal baseline: a graded image as it would have looked with the fruit of an earlier scan."""

from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial

from core.ct.density import Calibration
from core.ct.morphology import dilated
from core.ct.reconstruction.projector import project
from core.ct.resampling import resample
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.errors import InputError
from core.explain.footprints import view_geometry
from core.explain.scans import EarlierScan, LaterScan
from core.learning.inputs.prepared import as_stored
from core.learning.inputs.radiographs import MOST_PROJECTED_PIXELS, project_fruit, render_view
from core.learning.inputs.slices import JUICE_PER_MM, render_fruit, render_slice

EVEN_BLUR_SHIFT = (1 - 3**-0.5) / 2
"""Linear interpolation this far between two voxels blurs as much as it does on average in a turned scan."""
HOLDER_LEVEL = 0.25
"""Of the flesh's level: more than noise, or than the blur beyond a fruit's mask."""
HOLDER_REACH_VOXELS = 2.5
NEWTON_STEPS, LEAST_SLOPE = 4, 0.2


def longitudinal_baseline(
    later: LaterScan, earlier: EarlierScan, index: int, *, calibration: Calibration | None
) -> np.ndarray:
    """Renders the baseline of the later scan's image `index`.

    `calibration` is the one in its reconstruction.
    """
    origin, earlier = later.prepared.origin, _on_scale_of(later, earlier)
    fruit, back = (earlier.volume, earlier.anatomy), earlier.to_later.inverse()
    if origin.slices:
        return render_slice(*fruit, origin.slices[index], origin.framing, transform=back)
    if origin.stance:
        view = project_fruit(
            *fruit, view_geometry(origin, index), stance=origin.stance, transform=back, engine=later.engine
        )[0]
        return render_view(view, origin.views[index], origin.framing)
    return _with_fruit_exchanged(later, earlier, index, calibration)


def _on_scale_of(later: LaterScan, earlier: EarlierScan) -> EarlierScan:
    """Scans in different units share no scale, so their levels of air and flesh are matched."""
    volume, own, wanted = earlier.volume, earlier.anatomy, later.anatomy
    if volume.units == later.volume.units:
        return earlier
    gain = (wanted.flesh - wanted.air) / (own.flesh - own.air)
    offset = wanted.air + gain * (volume.offset - own.air)
    return replace(
        earlier,
        volume=replace(volume, units=later.volume.units, scale=gain * volume.scale, offset=offset),
        anatomy=replace(own, air=wanted.air, flesh=wanted.flesh),
    )


def _with_fruit_exchanged(
    later: LaterScan, earlier: EarlierScan, index: int, calibration: Calibration | None
) -> np.ndarray:
    """The measured view, less the later fruit's projection and plus the earlier one's.

    So the holder stays where it stood, and what a projector cannot reproduce (the view's noise and sharpness,
    a cup that leaves the field) is not mistaken for change.
    """
    if (later.volume.units == "density") != (calibration is not None):
        raise InputError("The scan was not reconstructed with this calibration. Reconstruct it again.")
    origin, back = later.prepared.origin, earlier.to_later.inverse()
    grid = _around_fruit(later, origin.framing.pixel_mm / 2)
    change = render_fruit(earlier.volume, earlier.anatomy, grid, transform=back)
    change -= render_fruit(later.volume, later.anatomy, grid)
    change *= resample(_clear_of_holders(later, earlier), Similarity.identity(), grid).stored
    per_mm = calibration.juice_per_mm - calibration.air_per_mm if calibration else JUICE_PER_MM
    attenuation = Volume(change, grid.voxel_mm, "attenuation", grid.origin_mm, per_mm)
    view = project(attenuation, view_geometry(origin, index), engine=later.engine)[0]
    added = render_view(view, origin.views[index], origin.framing)
    measured = later.prepared.images[index].astype(float)
    # Uncorrected volumes were made from hardened views, so their changes are on that scale already.
    return as_stored(_hardened(measured, added, calibration) if calibration else measured + added)


def _clear_of_holders(later: LaterScan, earlier: EarlierScan) -> Volume:
    """1, but 0 where a holder touched the fruit in either scan: there the two blur into each other."""
    grid = _around_fruit(later, later.anatomy.labels.voxel_mm)
    holders = np.zeros(grid.shape, bool)
    for scan, transform in ((later, Similarity.identity()), (earlier, earlier.to_later.inverse())):
        anatomy = scan.anatomy
        level = (resample(scan.volume, transform, grid).stored - anatomy.air) / (anatomy.flesh - anatomy.air)
        fruit = render_fruit(scan.volume, anatomy, grid, transform=transform, flesh_at=1)
        holders |= level - fruit > HOLDER_LEVEL
    clear = ~dilated(holders, HOLDER_REACH_VOXELS)
    return Volume(clear.astype(np.float32), grid.voxel_mm, "density", grid.origin_mm)


def _around_fruit(later: LaterScan, finest_mm: float) -> Grid:
    """In whole blocks of the scan's voxels, about `finest_mm` wide or, if those were too many, wider."""
    volume, (low, high) = later.volume, later.anatomy.extent_mm
    margin_mm = 3 * later.anatomy.labels.voxel_mm
    low, high = low - margin_mm, high + margin_mm
    finest_mm = max(finest_mm, (high - low).max() / MOST_PROJECTED_PIXELS)
    voxel_mm = volume.voxel_mm * max(round(finest_mm / volume.voxel_mm), 1)
    first = np.floor((low - volume.origin_mm) / volume.voxel_mm) + EVEN_BLUR_SHIFT
    x, y, z = (volume.origin_mm + volume.voxel_mm * first).tolist()
    width, height, depth = (np.ceil((high - low) / voxel_mm).astype(int) + 1).tolist()
    return Grid((depth, height, width), voxel_mm, (x, y, z))


def _hardened(measured: np.ndarray, added: np.ndarray, calibration: Calibration) -> np.ndarray:
    """The line integrals whose corrected values are greater by `added` than those of `measured`."""
    correction = Polynomial(calibration.beam_hardening)
    wanted, integrals = correction(measured) + added, measured
    for _ in range(NEWTON_STEPS):
        slope = np.maximum(correction.deriv()(integrals), LEAST_SLOPE)
        integrals = integrals + (wanted - correction(integrals)) / slope
    return integrals
