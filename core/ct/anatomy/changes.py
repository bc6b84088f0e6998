"""Where a fruit's flesh has darkened or brightened since its own before-storage scan."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import ndimage

from core.ct.anatomy.measurements import on_anatomy_grid
from core.ct.anatomy.regions import Anatomy
from core.ct.morphology import dilated, eroded
from core.ct.resampling import resample
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume
from core.statistics.robust import biweight, linear_fit, robust_fit
from core.statistics.spread import SD_PER_MAD, median_deviation

LEAST_CHANGE = 0.04
"""Of the flesh's level above air; about 0.03 in density."""
NOISE_DEVIATIONS = 4.0
BLURS_MM = (0.7, 0.95, 1.3, 1.8, 2.4)
"""Gaussian widths, tried in turn until the noise is small beside `LEAST_CHANGE`."""
EDGE_MM = 2.0
"""Left out along the skin and the air of the core, where the least movement looks like a large change."""
PERIPHERY_MM = 4.0
"""Browning spares the flesh under the skin, so noise and grey scales are judged there."""
GREATEST_CHANGE = 0.3
"""Changes are capped at this, so that a cavity does not outshine the lesion around it."""
SMALLEST_PATCH_ML = 0.03


@dataclass(frozen=True, eq=False)
class Changes:
    """Volumes are at the later scan's size."""

    darkened_ml: float | None
    brightened_ml: float | None
    whole_fruit_change: float | None
    detectable_change: float
    detectable_ml: float
    direction: Volume
    """int8 on the later scan's label grid: -1 darkened, 1 brightened, 0 neither."""
    flags: tuple[str, ...] = ()
    reliable: bool = True


def changes(
    before: Volume, before_anatomy: Anatomy, later: Volume, later_anatomy: Anatomy, transform: Similarity
) -> Changes:
    """`transform` takes a point of `before` to the same tissue in `later`."""
    labels = later_anatomy.labels
    same_scale = before.units == later.units != "grey"
    new = _relative(later, later_anatomy, before_anatomy if same_scale else later_anatomy).stored
    back, grid = transform.inverse(), Grid.of(labels)
    old = resample(_relative(before, before_anatomy, before_anatomy), back, grid).stored
    old_share = replace(before_anatomy.labels, stored=(before_anatomy.labels.stored > 0).view(np.uint8))
    flesh = (labels.stored > 0) & (resample(replace(old_share, units="density"), back, grid).stored > 0.5)
    coarsest_mm = max(labels.voxel_mm, before_anatomy.labels.voxel_mm)
    edge = max(EDGE_MM, 1.75 * coarsest_mm) / labels.voxel_mm
    flesh = eroded(flesh & (ndimage.gaussian_filter(old, 0.5) > 0.5), edge)
    if not flesh.any():
        return Changes(None, None, None, 1.0, 0.0, replace(labels, stored=np.zeros(labels.shape, np.int8)))
    periphery = flesh & ~eroded(labels.stored > 0, edge + PERIPHERY_MM / labels.voxel_mm)
    steady = periphery if periphery.any() else flesh
    new = new / (_drift(old, new, steady) if same_scale else _gain(old, new, steady))
    capped = np.clip(new - old, -GREATEST_CHANGE, GREATEST_CHANGE)
    difference, blur, threshold = _smoothed(capped, flesh, steady, labels.voxel_mm)
    darkened, brightened = (
        _patches(sign * difference, threshold, blur, SMALLEST_PATCH_ML / labels.voxel_ml) for sign in (-1, 1)
    )
    return Changes(
        darkened_ml=float(darkened.sum() * labels.voxel_ml),
        brightened_ml=float(brightened.sum() * labels.voxel_ml),
        whole_fruit_change=None,
        detectable_change=threshold,
        detectable_ml=SMALLEST_PATCH_ML,
        direction=replace(labels, stored=brightened.astype(np.int8) - darkened),
    )


def _relative(volume: Volume, anatomy: Anatomy, levels: Anatomy) -> Volume:
    scan = on_anatomy_grid(volume, anatomy)
    return replace(scan, stored=(scan.stored - levels.air) / (levels.flesh - levels.air), units="density")


def _drift(old: np.ndarray, new: np.ndarray, steady: np.ndarray) -> float:
    """A factor on the whole fruit that is too small to count, but would lift noise over the threshold."""
    factor = 1 + float(np.median((new - old)[steady]) / np.median(old[steady]))
    return factor if abs(factor - 1) < LEAST_CHANGE else 1.0


def _gain(old: np.ndarray, new: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """A smooth factor between two grey scales, as from an MRI coil, fitted robustly on the steady flesh.

    Its terms are harmonic, so its inner values follow from those near the skin: it cannot mimic a lesion.
    """
    stride = max(np.count_nonzero(steady) // 5000, 1)
    chosen = tuple(index[::stride] for index in np.nonzero(steady))
    old, new = (np.maximum(ndimage.uniform_filter(values, 3)[chosen], 0.05) for values in (old, new))
    axes = [np.linspace(-side, side, side, dtype=np.float32) / len(steady) for side in steady.shape]
    terms = np.column_stack(_harmonics(*(axis[index] for axis, index in zip(axes, chosen, strict=True))))
    ratio = np.log(new / old)
    weigh, first_misfit = biweight(medians=5, floor=1e-4), ratio - np.median(ratio)
    fit = robust_fit(partial(linear_fit, terms, ratio), weigh, first_misfit, rounds=8).coefficients
    everywhere = _harmonics(*np.meshgrid(*axes, indexing="ij", sparse=True))
    return np.exp(sum(float(weight) * term for weight, term in zip(fit, everywhere, strict=True)))


def _harmonics(z: np.ndarray, y: np.ndarray, x: np.ndarray) -> list[np.ndarray]:
    return [np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, 2 * z * z - x * x - y * y]


def _smoothed(
    difference: np.ndarray, flesh: np.ndarray, steady: np.ndarray, voxel_mm: float
) -> tuple[np.ndarray, float, float]:
    """The difference, blurred within the flesh as little as the noise allows; that blur; the threshold."""
    for blur_mm in BLURS_MM:
        blur = max(blur_mm / voxel_mm, 0.6)
        weight = ndimage.gaussian_filter(flesh.astype(np.float32), blur)
        # The floor damps the outermost voxels, which have fewer neighbours and so more noise.
        smooth = ndimage.gaussian_filter(difference * flesh, blur) / np.maximum(weight, 0.8) * flesh
        sample = smooth[steady]
        noise = NOISE_DEVIATIONS * SD_PER_MAD * median_deviation(sample)
        if noise < LEAST_CHANGE:
            break
    return smooth, blur, max(noise, LEAST_CHANGE)


def _patches(change: np.ndarray, threshold: float, blur: float, fewest_voxels: float) -> np.ndarray:
    """Where `change` passes the threshold, cut back to its edge, since blur widens a strong one.

    A flat edge lies at half the height nearby; a lesion's is convex, and lies a little lower.
    """
    passed, reach = change > threshold, 2 * blur + 1
    nearby = ndimage.maximum_filter(change, 2 * round(2 * blur) + 1)
    kept = passed & ((change > 0.4 * nearby) | ~dilated(~passed, reach))
    parts = ndimage.label(kept)[0]
    return kept & (np.bincount(parts.ravel()) >= fewest_voxels)[parts]
