"""The smooth factor between two scans that the scanner makes: cupping, a slope, or an MRI coil's reach.

It is fitted to the steps between voxels a few millimetres apart, and not to their values. Inside a sharp
lesion the steps are those of sound flesh, and across its edge they are outliers, so it has little say at any
size. A diffuse lesion could still be taken for shading. So the scanner is assumed to have cupped both scans
alike, unless a freer model explains nearly all the slopes that this leaves.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from core.ct.anatomy.changes.pairing import Pair
from core.statistics.robust import biweight, linear_fit, robust_fit

STEP_MM = 4.0
BLOCK_STEPS = 3
"""Steps are averaged in cubes of this side, to tell a slope from noise."""
NEGLIGIBLE_SLOPE = 0.001
"""In one step. From the middle of a fruit to its skin, it comes to under 1%."""
FREE_MODEL_LEAVES = (0.3, 0.5)
"""Of the slopes. Up to the first the free model is taken, from the second it is not, and between in part."""
FREE_MODEL_LEAVES_IN_GREY = (0.5, 0.8)
"""Less is asked of it in uncalibrated scans, whose shading is more likely to differ."""
FREE_MODEL_BEATS_DOME = (0.5, 0.8)
"""Likewise, of the slopes that a darker middle would leave."""
DOME_LEAVES = 0.35
"""Of the slopes. If a change of beam hardening would leave less, it cannot be told from diffuse browning."""
USUAL_CUPPING = 0.1
INDEPENDENT_ERRORS = 10
"""What a model leaves is smooth, so it counts as about this many errors, however many the steps."""
STEPS_PER_TERM = 10


@dataclass(frozen=True, eq=False)
class Shade:
    logarithm: np.ndarray
    """Of the factor, for each seen voxel, with a mean of zero."""
    dome: float = 0.0
    """How much darker the fruit's middle is, if stronger beam hardening would explain that."""


@dataclass(frozen=True, eq=False)
class _Fit:
    terms: np.ndarray
    coefficients: np.ndarray
    leaves: float
    """The usual slope that is left, in one step."""

    @property
    def logarithm(self) -> np.ndarray:
        return self.coefficients.astype(np.float32) @ self.terms


@dataclass(frozen=True, eq=False)
class _Steps:
    start: np.ndarray
    end: np.ndarray
    rise: np.ndarray
    block: np.ndarray
    """A number for the place and direction of each short step. Those come first."""

    def fit(self, terms: np.ndarray, error: float = 0.0) -> _Fit:
        """The larger the smooth `error` that no model explains, the more the terms are held back."""
        ridge = len(self.rise) / INDEPENDENT_ERRORS * (error / USUAL_CUPPING) ** 2 + 1e-3
        rises = (terms[:, self.end] - terms[:, self.start]).T.astype(float)
        solve = partial(linear_fit, rises, self.rise, ridge=np.full(len(terms), ridge))
        found = robust_fit(solve, biweight(medians=4, floor=1e-4), self.rise, rounds=5)
        sizes = np.bincount(self.block)
        full = sizes >= np.median(sizes[sizes > 0]) / 2
        slopes = np.bincount(self.block, found.misfit[: len(self.block)])[full] / sizes[full]
        return _Fit(terms, found.coefficients, float(np.median(np.abs(slopes))) + 1e-6)


class Shading:
    """Fits shading to one pair. Lists hold its seen voxels, and terms are `[term, voxel]`."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        radius_mm = float(np.cbrt(3 * np.count_nonzero(pair.tissue) / (4 * np.pi))) * pair.voxel_mm
        self._places = [frame.places_mm / radius_mm for frame in pair.frames]
        first, later = (x * x + y * y for x, y, _ in self._places)
        hardening = pair.frames[1].surrounded - pair.frames[0].surrounded
        self._alike = _centred([later - first, later * later - first * first, hardening])
        self._neighbours = _neighbours(pair.seen, max(round(STEP_MM / pair.voxel_mm), 1))

    def fitted(self, ratio: np.ndarray, clear: np.ndarray, sound: np.ndarray | None) -> Shade:
        """Finds the shading in the smoothed logarithm of the scans' ratio.

        Steps are taken between `clear` voxels. Once some are known to be `sound`, long steps join those too.
        """
        start, end, block = self._neighbours[:, clear[self._neighbours[:2]].all(axis=0)]
        if len(start) < STEPS_PER_TERM * len(self._alike):
            return Shade(np.zeros_like(ratio))
        if sound is not None:
            known = np.unique(start[sound[start]])
            start, end = np.append(start, known), np.append(end, np.random.default_rng(0).permutation(known))
        steps = _Steps(start, end, ratio[end] - ratio[start], block)
        alike = steps.fit(self._alike, NEGLIGIBLE_SLOPE)
        if alike.leaves < NEGLIGIBLE_SLOPE or len(start) < STEPS_PER_TERM * len(self._free):
            return Shade(alike.logarithm)
        return self._likeliest(steps)

    def _likeliest(self, steps: _Steps) -> Shade:
        same_scale = self._pair.same_scale
        free = steps.fit(self._free)
        alike = steps.fit(self._alike, free.leaves)
        domed = steps.fit(np.vstack([self._alike, self._dome]))
        depth = -float(domed.coefficients[-1] * np.ptp(self._dome))
        is_dome = domed.leaves < min(DOME_LEAVES * alike.leaves, 2 * free.leaves)
        # On one scale, a middle that has darkened is more likely to have browned, so it is left in.
        browned = same_scale and depth > 0
        if is_dome and not browned:
            free = steps.fit(np.vstack([self._free, self._dome]))
        limits = FREE_MODEL_LEAVES if same_scale else FREE_MODEL_LEAVES_IN_GREY
        freedom = float(np.interp(free.leaves / alike.leaves, limits, (1, 0)))
        if browned:
            freedom *= float(np.interp(free.leaves / domed.leaves, FREE_MODEL_BEATS_DOME, (1, 0)))
        logarithm = freedom * free.logarithm + (1 - freedom) * alike.logarithm
        return Shade(logarithm, max(depth, 0.0) if is_dome else 0.0)

    @cached_property
    def _dome(self) -> np.ndarray:
        """Beam hardening that is stronger in one scan."""
        return _centred([(self._pair.frames[0].surrounded + self._pair.frames[1].surrounded) / 2])

    @cached_property
    def _free(self) -> np.ndarray:
        """A cup of its own in each scan, about any upright axis; and for grey scans, a coil's reach."""
        terms = [self._alike[-1]]
        for x, y, z in self._places:
            out = x * x + y * y
            terms += [out, out * out, x * out, y * out]
            if not self._pair.same_scale:
                terms += [z * z, z * z * z, z * z * z * z]
        terms += [x, y, z]
        if not self._pair.same_scale:
            terms += [x * y, x * z, y * z, x * x - y * y]
        return _centred(terms)


def _centred(terms: list[np.ndarray]) -> np.ndarray:
    stacked = np.stack(terms)
    return stacked - stacked.mean(axis=1, keepdims=True)


def _neighbours(seen: np.ndarray, stride: int) -> np.ndarray:
    """Pairs of seen voxels on a lattice. The rows are the first, the second, and their block."""
    index = np.full(seen.shape, -1, np.int32)
    index[seen] = np.arange(np.count_nonzero(seen))
    lattice = index[::stride, ::stride, ::stride]
    block = np.arange(lattice.size).reshape(lattice.shape)[tuple(np.indices(lattice.shape) // BLOCK_STEPS)]
    pairs = []
    for axis in range(3):
        along, blocks = np.moveaxis(lattice, axis, 0), np.moveaxis(block, axis, 0)
        pairs.append(np.stack([along[:-1].ravel(), along[1:].ravel(), 3 * blocks[1:].ravel() + axis]))
    every = np.hstack(pairs)
    return every[:, (every >= 0).all(axis=0)]
