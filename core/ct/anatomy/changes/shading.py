"""The smooth factor between two scans that the scanner makes: cupping, a slope, or an MRI coil's reach.

It is fitted to the steps between voxels a few millimetres apart, and not to their values. Inside a sharp lesion
the steps are those of sound flesh, and across its edge they are outliers, so it has little say at any size.
A diffuse lesion could still be taken for shading. So the scanner is assumed to have cupped both scans alike,
unless a freer model explains nearly all the slopes that this leaves.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.ct.anatomy.changes.pairing import Pair
from core.statistics.robust import biweight, linear_fit, robust_fit

STEP_MM = 4.0
BLOCK_STEPS = 3
"""Steps are averaged in cubes of this side, to tell a slope from noise."""
FREE_MODEL_LEAVES = (0.3, 0.5)
"""Of the slopes. Up to the first the free model is taken, from the second it is not, and between in part."""
FREE_MODEL_LEAVES_IN_GREY = (0.5, 0.8)
"""Less is asked of it in uncalibrated scans, whose shading is more likely to differ."""
NEGLIGIBLE_SLOPE = 0.001
"""In one step. From the middle of a fruit to its skin, it comes to under 1%."""
USUAL_CUPPING = 0.1
DOME_LEAVES = 0.3
"""Of the slopes. If a change of beam hardening would leave less, it cannot be told from diffuse browning."""
DEBUG=[]

@dataclass(frozen=True, eq=False)
class Shade:
    logarithm: np.ndarray
    """Of the factor, for each seen voxel, with a mean of zero."""
    dome: float
    """How much darker the fruit's middle is, if stronger beam hardening would explain that. Otherwise 0."""


class Shading:
    """Fits shading to one pair. Lists hold its seen voxels."""

    def __init__(self, pair: Pair) -> None:
        self._alike, self._free, self._dome = _terms(pair)
        self._same_scale = pair.same_scale
        self._limits = FREE_MODEL_LEAVES if pair.same_scale else FREE_MODEL_LEAVES_IN_GREY
        index = np.full(pair.seen.shape, -1, np.int32)
        index[pair.seen] = np.arange(self._free.shape[1])
        stride = max(round(STEP_MM / pair.voxel_mm), 1)
        lattice = index[::stride, ::stride, ::stride]
        block = np.ravel_multi_index(tuple(np.indices(lattice.shape) // BLOCK_STEPS), lattice.shape)
        steps = []
        for axis in range(3):
            along, blocks = np.moveaxis(lattice, axis, 0), np.moveaxis(block, axis, 0)
            steps.append([along[:-1].ravel(), along[1:].ravel(), 3 * blocks[1:].ravel() + axis])
        every = np.hstack(steps)
        self._steps = every[:, (every >= 0).all(axis=0)]
        """Rows: the first voxel, the second, and the block with the direction."""

    def fitted(self, ratio: np.ndarray, clear: np.ndarray, sound: np.ndarray | None) -> Shade:
        """The part of the smoothed logarithm of the scans' ratio that is shading.

        Steps are taken between `clear` voxels. Once some are known to be `sound`, long steps join those too.
        """
        start, end, block = self._steps[:, clear[self._steps[:2]].all(axis=0)]
        if len(start) < 10 * len(self._free):
            return Shade(np.zeros_like(ratio), 0.0)
        if sound is not None:
            known = np.unique(start[sound[start]])
            start, end = np.append(start, known), np.append(end, np.random.default_rng(0).permutation(known))
        steps = ratio[end] - ratio[start]

        def fit(terms: np.ndarray, slopes_left: float) -> tuple[np.ndarray, float]:
            # What a model leaves is smooth, so it counts as a few independent errors, however many the steps.
            ridge = np.full(len(terms), len(steps) / 10 * (slopes_left / USUAL_CUPPING) ** 2 + 1e-3)
            solve = partial(linear_fit, (terms[:, end] - terms[:, start]).T.astype(float), steps, ridge=ridge)
            found = robust_fit(solve, biweight(medians=4, floor=1e-4), steps, rounds=5)
            return found.coefficients.astype(np.float32), _slopes(found.misfit[: len(block)], block)

        of_alike, alike_leaves = fit(self._alike, NEGLIGIBLE_SLOPE)
        if alike_leaves < NEGLIGIBLE_SLOPE:
            return Shade(of_alike @ self._alike, 0.0)
        free, (of_free, free_leaves) = self._free, fit(self._free, 0.0)
        of_alike, alike_leaves = fit(self._alike, free_leaves)
        (*_, hardening), dome_leaves = fit(np.vstack([self._alike, self._dome]), 0.0)
        # A middle that has darkened is more likely to have browned, so that is left in, unless scales differ.
        browned = hardening < 0 and self._same_scale
        is_dome = dome_leaves < DOME_LEAVES * alike_leaves and dome_leaves < 2 * free_leaves
        if is_dome and not browned:
            free = np.vstack([free, self._dome])
            of_free, free_leaves = fit(free, 0.0)
        freedom = float(np.interp(free_leaves / alike_leaves, self._limits, (1, 0)))
        if browned:
            freedom *= float(np.interp(free_leaves / dome_leaves, (0.5, 0.8), (1, 0)))
        DEBUG.append(f"{1e4*free_leaves:.0f}/{1e4*dome_leaves:.0f}/{1e4*alike_leaves:.0f}")
        shading = (freedom * of_free) @ free + ((1 - freedom) * of_alike) @ self._alike
        return Shade(shading, max(-float(hardening * np.ptp(self._dome)), 0.0) if is_dome else 0.0)


def _slopes(misfit: np.ndarray, block: np.ndarray) -> float:
    """The usual size of the blocks' mean misfits."""
    sizes = np.bincount(block)
    full = sizes >= np.median(sizes[sizes > 0]) / 2
    return float(np.median(np.abs(np.bincount(block, misfit)[full] / sizes[full]))) + 1e-6


def _terms(pair: Pair) -> tuple[np.ndarray, ...]:
    """`[term, voxel]`, each with a mean of zero: cupping alike in both scans, the free model, and a dome."""
    radius_mm = float(np.cbrt(3 * np.count_nonzero(pair.tissue) / (4 * np.pi))) * pair.voxel_mm
    cups, free = [], []
    for frame in pair.frames:
        x, y, z = frame.places_mm / radius_mm
        out = x * x + y * y
        cups.append(np.stack([out, out * out, frame.surrounded]))
        # With the slopes, these make a cup about any vertical axis nearby.
        free += [out, out * out, x * out, y * out]
        if not pair.same_scale:
            free += [z * z, z * z * z, z * z * z * z]
    free += [x, y, z]
    if not pair.same_scale:
        free += [x * y, x * z, y * z, x * x - y * y]
    first, later = cups
    models = later - first, np.stack([*free, (later - first)[-1]]), (later + first)[-1:] / 2
    return tuple(terms - terms.mean(axis=1, keepdims=True) for terms in models)
