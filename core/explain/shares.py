"""Where a heatmap's weight lies, and what its baseline hides from it."""

import numpy as np

BLIND_BELOW = 0.25
"""Of the changed tissue's mean change."""


def share_within(values: np.ndarray, mask: np.ndarray) -> float | None:
    """Measures the share of the absolute attribution within a mask.

    None for a map that is zero everywhere.
    """
    weights = np.abs(values, dtype=float)
    return float(weights[mask].sum() / weights.sum()) if weights.any() else None


def blind_share(
    image: np.ndarray, baseline: np.ndarray, *, earlier_image: np.ndarray, changed: np.ndarray
) -> float | None:
    """Measures the share of the `changed` pixels in which the baseline is all but equal to the image.

    Attribution is proportional to their difference, so there it vanishes whatever the network does.
    """
    if not changed.any():
        return None
    least = BLIND_BELOW * np.abs(image - earlier_image)[changed].mean()
    return float(np.mean(np.abs(image - baseline)[changed] <= least))
