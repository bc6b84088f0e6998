"""Removes rings at their cause: detector pixels whose gain differs from what the flat says.

Such a pixel adds the same to every view's line integral, so it shows in the mean of the views. The hard part
is to leave alone an object that is round about the axis, since that is the same in every view too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from core.ct.geometry import ConeGeometry
from core.ct.projection_scan import ProjectionScan, RawView, ScanImages
from core.ct.reconstruction.preprocessing import view_reader
from core.parallel import in_threads

SECTORS, VIEWS_A_SECTOR = 4, 12
"""The turn is cut into sectors. What is not the same in all of them belongs to the object."""
MEDIAN_PIXELS = 9
"""A band of faulty pixels is found up to a third of this wide."""
SIGMAS = 5
MIRROR_PIXELS = 5
ONE_SIDED = 3
"""A fault stands out this many times more than anything at its mirror image across the axis."""
MOST_MIRRORED = 0.4
"""Gains agree in sign with their mirror images by chance, at 0. Layers about the axis agree wholly, at 1."""
SMOOTH_PIXELS = 4.0
ENERGY_PIXELS = 9
LEAST_FAULT = 0.003
LEAST_SCATTER = 0.0005
"""Errors of gain below these, for a single pixel and as the spread of all, leave no ring that shows."""
_MEDIAN_OF_SQUARES = 0.455
"""Of a normal variable, as a share of its variance."""


def without_rings(scan: ProjectionScan, geometry: ConeGeometry) -> ProjectionScan:
    """Returns the scan with its flat mended, or the same scan if it shows no faults.

    `geometry` is that of the scan's own pixels, with the axis checked.
    """
    if geometry.views < 2 * SECTORS or geometry.columns < 2 * MEDIAN_PIXELS:
        return scan
    errors = gain_errors(_sector_means(scan), geometry)
    return replace(scan, images=_MendedImages(scan.images, errors)) if errors.any() else scan


def gain_errors(sectors: np.ndarray, geometry: ConeGeometry) -> np.ndarray:
    """Estimates what each pixel adds to its line integrals, from mean views `[sector, row, column]`."""
    x_mm, z_mm = geometry.position_mm(np.arange(geometry.rows)[:, None], np.arange(geometry.columns))
    mirror = np.stack(geometry.pixel_at(2 * geometry.axis_offset_mm * geometry.magnification - x_mm, z_mm))
    of_middle_row = mirror[:, [geometry.rows // 2]] * np.array([0, 1])[:, None, None]
    # Whole columns first: their rows together show far fainter errors than one pixel does.
    steps = np.median(np.diff(sectors, axis=2, prepend=sectors[:, :, :1]), axis=1, keepdims=True)
    of_columns = _errors_along_rows(np.cumsum(steps, axis=2), of_middle_row)
    return of_columns + _errors_along_rows(sectors - of_columns, mirror)


def _sector_means(scan: ProjectionScan) -> np.ndarray:
    read = view_reader(scan.unshifted())
    each = min(VIEWS_A_SECTOR, scan.geometry.views // SECTORS)
    views = np.linspace(0, scan.geometry.views, SECTORS * each, endpoint=False).astype(int)

    def mean_of(sector: np.ndarray) -> np.ndarray:
        return np.asarray(sum(read(view[None], slice(None))[0] for view in sector)) / np.float32(each)

    return np.stack(in_threads(mean_of, views.reshape(SECTORS, each)))


def _errors_along_rows(sectors: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """`mirror` holds the row and the column of each pixel's mirror image across the axis."""
    faults = _single_faults(sectors, mirror)
    return faults + _scatter_of_gains(sectors - faults, mirror)


def _single_faults(sectors: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Narrow peaks that all sectors agree on, clear of the object's edges, and not mirrored in the axis."""
    smooth = np.stack(in_threads(_without_peaks, sectors))
    peaks = sectors - smooth
    peak, spread = peaks.mean(axis=0), peaks.std(axis=0, ddof=1)
    bend = np.abs(ndimage.correlate1d(smooth.mean(axis=0), [1, -2, 1], mode="nearest"))
    # Where the mirror image is off the detector, a fault cannot be told from a cup's wall.
    highest = ndimage.maximum_filter1d(np.abs(peak), MIRROR_PIXELS)
    opposite = ndimage.map_coordinates(highest, np.rint(mirror), order=0, cval=np.inf)
    doubts = (
        SIGMAS * np.sqrt(ndimage.uniform_filter1d(spread**2, ENERGY_PIXELS).clip(0) / SECTORS),
        ndimage.maximum_filter1d(bend, MIRROR_PIXELS),
        ONE_SIDED * opposite,
    )
    return np.where(np.abs(peak) > np.maximum.reduce(doubts).clip(LEAST_FAULT), peak, 0)


def _without_peaks(image: np.ndarray) -> np.ndarray:
    """A running median misses a peak on a slope, so the slope is taken out first."""
    steps = _running_median(np.diff(image, axis=1, prepend=2 * image[:, :1] - image[:, 1:2]))
    trend = np.cumsum(ndimage.uniform_filter1d(steps, 3), axis=1)
    return trend + _running_median(image - trend)


def _running_median(image: np.ndarray) -> np.ndarray:
    """Along rows. SciPy is many times quicker on one long line."""
    reach = MEDIAN_PIXELS // 2
    padded = np.pad(image, ((0, 0), (reach, reach)), mode="reflect")
    return ndimage.median_filter(padded.ravel(), MEDIAN_PIXELS).reshape(padded.shape)[:, reach:-reach]


def _scatter_of_gains(sectors: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Wiener's estimate of errors that all pixels have. It yields wherever the object has more detail."""
    # The fourth difference sees little of the object, and its weights' squares add up to 70.
    rough = np.diff(sectors, 4, axis=2) / np.sqrt(70)
    total = np.median(rough.mean(axis=0) ** 2) / _MEDIAN_OF_SQUARES
    noise = np.median((rough[::2].mean(axis=0) - rough[1::2].mean(axis=0)) ** 2) / 4 / _MEDIAN_OF_SQUARES
    detail = sectors.mean(axis=0)
    if total - noise < max(LEAST_SCATTER**2, noise):
        return np.zeros_like(detail)
    for _ in range(2):  # The second pass takes out the object's curvature, which the first leaves.
        detail -= ndimage.gaussian_filter1d(detail, SMOOTH_PIXELS, mode="nearest")
    opposite = ndimage.map_coordinates(detail, mirror, order=1)
    if np.sign(detail * opposite).sum() > MOST_MIRRORED * np.count_nonzero(opposite):
        return np.zeros_like(detail)
    energy = ndimage.uniform_filter1d(detail**2, ENERGY_PIXELS)
    return detail * ((total - noise) / np.maximum(energy / 2, total)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _MendedImages:
    """A scan's images, with `errors` taken out of every line integral by way of the beam."""

    images: ScanImages
    errors: np.ndarray

    @property
    def views(self) -> Sequence[RawView]:
        return self.images.views

    @property
    def air(self) -> float:
        return self.images.air

    @property
    def files(self) -> tuple[Path, ...]:
        return self.images.files

    def dark_and_beam(self) -> tuple[np.ndarray, np.ndarray]:
        dark, beam = self.images.dark_and_beam()
        return dark, beam * np.exp(-self.errors, dtype=np.float32)
