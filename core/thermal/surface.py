"""The smooth trend of an image, against which a fruit or a bruise stands out."""

from functools import lru_cache, partial

import numpy as np

from core.statistics.robust import linear_fit, robust_fit, trimming
from core.statistics.spread import SD_PER_MAD

FITTED_PIXELS = 600
REFITS = ((1, 0.7), (3, 0.7), (3, 0.7), (6, 1.0), (6, 2.0))
"""The number of terms, and robust deviations kept. A quadratic from the start would bend into a bruise."""


def smooth_surface(image: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Fits a quadratic in row and column to the pixels `where`, disregarding outlying patches.

    `image` is [row, column] or [row, column, channel], and so is the result.
    """
    terms = _quadratic_terms(*where.shape)
    chosen = np.flatnonzero(where)
    chosen = chosen[:: len(chosen) // FITTED_PIXELS + 1]
    design, values = terms[chosen].astype(float), image.reshape(where.size, -1)[chosen].astype(float)
    level = np.sort(values, axis=0)[len(values) // 2]
    misfit = values = values - level
    for count, deviations in REFITS:
        fit = partial(linear_fit, design[:, :count], values, ridge=np.full(count, 1e-6))
        found = robust_fit(fit, trimming(medians=deviations * SD_PER_MAD, floor=1e-6), misfit, rounds=1)
        misfit = found.misfit
    coefficients = found.coefficients
    coefficients[0] += level
    # Unlike the @ operator, this starts no BLAS threads beside the callers' own.
    return np.einsum("pt,tc->pc", terms, coefficients.astype(np.float32)).reshape(image.shape)


@lru_cache(maxsize=8)
def _quadratic_terms(height: int, width: int) -> np.ndarray:
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j].reshape(2, -1)
    return np.array([np.ones_like(x), x, y, x * x, x * y, y * y], np.float32).T
