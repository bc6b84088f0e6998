"""Least squares that outliers do not pull: fit, weigh each point by its misfit, and fit again.

statsmodels' RLM takes no ridge and no model of two steps, and its scale has no floor for noiseless data.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Weighing = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the size of each point's misfit, and its last weight, to its next weight."""


@dataclass(frozen=True, eq=False)
class Fitter:
    """A model's coefficients, and each point's value minus the model's."""

    coefficients: np.ndarray
    misfit: np.ndarray


def robust_fit(
    fit: Callable[[np.ndarray], Fitter], weigh: Weighing, misfit: np.ndarray, *, rounds: int
) -> Fitter:
    """Calls `fit` with weights `rounds` times, each time weighing the points by their last misfit.

    `misfit` is that of a first guess, [point] or [point, channel]. Zeros start with equal weights.
    """
    weights = np.ones(len(misfit))
    for _ in range(rounds):
        weights = weigh(np.abs(misfit).reshape(len(misfit), -1).sum(axis=1), weights)
        found = fit(weights)
        misfit = found.misfit
    return found


def linear_fit(
    terms: np.ndarray, values: np.ndarray, weights: np.ndarray, *, ridge: np.ndarray | None = None
) -> Fitter:
    """Fits `terms[point, term]` to `values[point]` or `values[point, channel]` by least squares.

    A weight multiplies its point's misfit before that is squared. `ridge[term]` penalises the square of each
    coefficient.
    """
    if ridge is None:
        coefficients = np.linalg.lstsq(terms * weights[:, None], (values.T * weights).T)[0]
    else:
        weighted = terms.T * (weights * weights)
        coefficients = np.linalg.solve(weighted @ terms + np.diag(ridge), weighted @ values)
    return Fitter(coefficients, values - terms @ coefficients)


def biweight(*, medians: float, floor: float) -> Weighing:
    """Gives Tukey's weights, which fall to zero at so many median misfits plus `floor`."""
    return lambda sizes, _: np.maximum(1 - (sizes / (medians * np.median(sizes) + floor)) ** 2, 0)


def geman_mcclure(*, medians: float, floor: float) -> Weighing:
    """Gives weights that are a half at so many median misfits plus `floor`, and never reach zero."""
    return lambda sizes, _: 1 / (1 + (sizes / (medians * np.median(sizes) + floor)) ** 2)


def trimming(*, medians: float, floor: float) -> Weighing:
    """Keeps the points within so many (upper) median misfits of all points, plus `floor`."""
    return lambda sizes, _: sizes <= medians * np.sort(sizes)[len(sizes) // 2] + floor


def clipping(*, medians: float) -> Weighing:
    """Keeps the points within so many median misfits of those last kept, so the limit tightens."""
    return lambda sizes, weights: sizes <= medians * np.median(sizes[weights > 0])
