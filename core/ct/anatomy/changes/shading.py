"""The smooth factor between two scans that the scanner makes: cupping, a slope, or an MRI coil's reach.

It is fitted to the steps between voxels a few millimetres apart, and not to their values. Inside a lesion the
steps are those of sound flesh, and across its edge they are outliers, so a lesion of any size has little say.
"""

from functools import partial

import numpy as np

from core.ct.anatomy.changes.pairing import Pair
from core.statistics.robust import biweight, linear_fit, robust_fit

STEP_MM = 4.0
USUAL_SIZE = 0.05
"""Of a term, from the fruit's middle to its skin. It restrains terms that the fruit's poses leave open."""


class Shading:
    def __init__(self, pair: Pair) -> None:
        self._terms = _terms(pair)
        index = np.full(pair.seen.shape, -1, np.int32)
        index[pair.seen] = np.arange(self._terms.shape[1])
        stride = max(round(STEP_MM / pair.voxel_mm), 1)
        lattice = index[::stride, ::stride, ::stride]
        along = [np.moveaxis(lattice, axis, 0) for axis in range(3)]
        ends = np.hstack([[each[:-1].ravel(), each[1:].ravel()] for each in along])
        self._ends = ends[:, (ends >= 0).all(axis=0)]

    def fitted(self, change: np.ndarray, clear: np.ndarray, sound: np.ndarray | None) -> np.ndarray:
        """The part of a smoothed change that is shading. All four list the seen voxels.

        Steps are taken between `clear` voxels. Once some are known to be `sound`, long steps join those too.
        """
        ends = self._ends[:, clear[self._ends].all(axis=0)]
        if sound is not None:
            known = np.unique(ends[sound[ends]])
            ends = np.hstack([ends, [known, np.random.default_rng(0).permutation(known)]])
        start, end = ends
        if len(start) < 10 * len(self._terms):
            return np.zeros_like(change)
        terms = (self._terms[:, end] - self._terms[:, start]).T.astype(float)
        steps = change[end] - change[start]
        ridge = np.full(len(self._terms), (10 * np.median(np.abs(steps)) / USUAL_SIZE) ** 2 + 1e-6)
        fit = partial(linear_fit, terms, steps, ridge=ridge)
        found = robust_fit(fit, biweight(medians=4, floor=1e-4), steps, rounds=8)
        return found.coefficients.astype(np.float32) @ self._terms


def _terms(pair: Pair) -> np.ndarray:
    """`[term, voxel]`, each with a mean of zero."""
    radius_mm = float(np.sqrt(5 / 3 * (pair.frames[1].places_mm ** 2).sum(axis=0).mean())) + pair.voxel_mm
    terms = []
    for frame in pair.frames:
        x, y, z = frame.places_mm / radius_mm
        out = x * x + y * y
        # With the slopes, these make a cup about any vertical axis near the fruit's middle.
        terms += [out, out * out, x * out, y * out]
        if not pair.same_scale:
            terms += [z * z, z * z * z, z * z * z * z]
    terms += [x, y, z]
    if not pair.same_scale:
        terms += [x * y, x * z, y * z, x * x - y * y]
    stacked = np.stack(terms)
    return stacked - stacked.mean(axis=1, keepdims=True)
