"""A measure of spread that outliers do not move."""

import numpy as np

SD_PER_MAD = 1.4826
"""A normal distribution's standard deviation over its median absolute deviation."""


def median_deviation(values: np.ndarray) -> float:
    """Returns the median distance from the median.

    Times `SD_PER_MAD`, it estimates the standard deviation.
    """
    return float(np.median(np.abs(values - np.median(values))))
