"""Whether a scan's last view comes back to its first, for settings that do not say how many there were."""

from enum import Enum, auto

import numpy as np

from core.formats.projections.raw_images import RawImages

THUMBNAIL_PIXELS = 20
"""Views are compared at about this width, where a change grows steadily with the angle."""
SIGMAS = 5
LIKE_TURNING = 0.7
"""The correlation with the neighbouring steps at which a slight difference is taken for a turn."""
UNLIKE = 0.015
"""Two views that differ by this share of their contrast show the object from different sides."""


class Ending(Enum):
    REPEATS_FIRST = auto()
    ONE_STEP_SHORT = auto()
    FAR_SHORT = auto()


def ending_of(images: RawImages) -> Ending:
    """Compares the step from the last view to the first with the steps between the views at both ends.

    A scan is only called short on evidence: an object that looks the same from all sides gives none.
    """
    reach = max(len(images.views) // 120, 1)
    start, end = _thumbnails(images, np.array([[0, 1, 2, reach], [-1, -2, -3, -1 - reach]]))
    drift = _drift_patterns((start[0] + end[0]).mean(axis=0))

    def change(later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        difference = (later - earlier).reshape(2, -1)
        return difference - difference @ drift @ drift.T

    def size(steps: int) -> float:
        return (_size(change(start[steps], start[0])) + _size(change(end[steps], end[0]))) / 2

    closing, turning = change(start[0], end[0]), change(start[3], start[0]) + change(end[0], end[3])
    gap, one_step, two_steps = _size(closing), size(1), size(2)
    above_noise = gap**2 > SIGMAS * np.mean(closing**2) / np.sqrt(closing.shape[1])
    like_turning = _product(closing, turning) > LIKE_TURNING * gap * _size(turning) > 0
    if not (above_noise and (like_turning or gap > UNLIKE * np.std(start[0]))):
        return Ending.REPEATS_FIRST
    if gap > max((one_step + two_steps) / 2, 1.15 * one_step):
        return Ending.FAR_SHORT
    return Ending.ONE_STEP_SHORT if gap > 0.6 * one_step else Ending.REPEATS_FIRST


def _product(one: np.ndarray, other: np.ndarray) -> float:
    """The mean product of two changes. Each half meets the other's opposite half, so that noise drops out."""
    return float(np.mean(one * other[::-1]))


def _size(change: np.ndarray) -> float:
    return max(_product(change, change), 0) ** 0.5


def _thumbnails(images: RawImages, views: np.ndarray) -> np.ndarray:
    """Line integrals `[..., half, row, column]`; the halves are made of a chessboard's two colours."""
    dark, beam = images.dark_and_beam()
    factor = 2 * max(round(min(images.shape) / THUMBNAIL_PIXELS / 2), 1)
    rows, columns = (side // factor for side in images.shape)
    black = np.indices((factor, factor)).sum(axis=0) % 2

    def block_sums(image: np.ndarray) -> np.ndarray:
        whole = np.nan_to_num(image[: rows * factor, : columns * factor], posinf=0, neginf=0)
        return np.tensordot(
            [black, 1 - black], whole.reshape(rows, factor, columns, factor), ((1, 2), (1, 3))
        )

    full = block_sums(beam)
    full[full < 0.1 * np.median(full)] = np.inf
    sums = np.array([[block_sums(images.views[view].read() - dark) for view in side] for side in views])
    return -np.log((sums / full).clip(1e-3))


def _drift_patterns(view: np.ndarray) -> np.ndarray:
    """Orthonormal columns for what changes during a whole scan: the tube, the detector's lag, and sagging."""
    row, column = np.indices(view.shape)
    patterns = (np.ones(view.shape), row, column, view, np.gradient(view, axis=0))
    return np.linalg.qr(np.stack([pattern.ravel() for pattern in patterns], axis=1))[0]
