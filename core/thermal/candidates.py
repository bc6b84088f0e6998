"""The regions of a thermal image that could be the fruit.

Otsu's method is applied in several ways, and every region that it cuts out is a candidate. The best is large,
compact, central and sharply edged.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from core.thermal.outlines import disc, on_frame
from core.thermal.surface import smooth_surface

SMALLEST_SHARE = 0.003
BORDER_SHARE = 0.1
FAINTEST_EDGE = 2.0
CLEAR_EDGE = 4.0
"""Gradient along the outline, as a multiple of the ground's own."""
WIDEST_EDGE = 9
"""In pixels. A wider slope is the glow that a fruit casts on its ground."""
QUIETEST_GRADIENT = 0.002


@dataclass(frozen=True, eq=False)
class Candidate:
    outline: np.ndarray
    edge: float
    score: float


def find_candidates(image: np.ndarray) -> tuple[list[Candidate], np.ndarray]:
    """Returns the candidates, best first, and each pixel's gradient as a multiple of the ground's own."""
    smooth = np.atleast_3d(cv2.GaussianBlur(image, (5, 5), 0.8))
    steepness = _length(np.dstack([cv2.Sobel(smooth, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))]))
    noise = max(_quantile(steepness[::3, ::3], 0.35), QUIETEST_GRADIENT * (1 if image.ndim == 2 else 100))
    steepness /= noise
    ridges = cv2.morphologyEx(steepness, cv2.MORPH_TOPHAT, np.ones((WIDEST_EDGE,) * 2, np.uint8))
    candidates = [
        candidate
        for region in _regions(smooth, noise)
        for outline in _outlines(region)
        if (candidate := _judged(outline, steepness, ridges))
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score), steepness


def central_mask(shape: tuple[int, ...]) -> np.ndarray:
    """Marks all of an image but its border."""
    margin = max(round(BORDER_SHARE * min(shape)), 1)
    central = np.zeros(shape, bool)
    central[margin:-margin, margin:-margin] = True
    return central


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("yxc,yxc->yx", vectors, vectors))


def _quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values.ravel(), rank)[rank])


def _otsu(values: np.ndarray) -> float:
    """On a range without the extremes, so that a few hot pixels cannot take up all the levels."""
    ordered = np.sort(values, axis=None)
    margin = len(ordered) // 500
    low, high = float(ordered[margin]), float(ordered[-1 - margin])
    step = (high - low) / 255 or 1.0
    levels = ((np.clip(ordered, low, high) - low) / step).astype(np.uint8)
    return low + step * (cv2.threshold(levels[None], 0, 1, cv2.THRESH_OTSU)[0] + 1)


def _regions(smooth: np.ndarray, noise: float) -> Iterator[np.ndarray]:
    plain = smooth[..., 0] if smooth.shape[2] == 1 else cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY)
    sample = plain[::2, ::2]
    first = _otsu(sample)
    # The first threshold may only part a wall from a table, or a hot nozzle from all else.
    further = [_otsu(side) for side in (sample[sample < first], sample[sample >= first]) if side.size]
    for threshold in (first, *further):
        yield plain >= threshold
        yield plain < threshold
    # A faint fruit shows only against its own uneven ground, and its cold stalk must not set the threshold.
    for ground in (smooth_surface(smooth, ~central_mask(plain.shape)), _local_ground(smooth)):
        departure = np.log1p((_length(smooth - ground) / (8 * noise)) ** 2)
        threshold = _otsu(departure[::2, ::2])
        yield departure >= threshold
        # Closing joins the parts of a fruit that is in places as warm as its ground.
        yield cv2.morphologyEx((departure >= threshold / 3).view(np.uint8), cv2.MORPH_CLOSE, disc(3))


def _local_ground(smooth: np.ndarray) -> np.ndarray:
    """A wide median, which follows blotchy ground and passes over a thin fruit."""
    height, width = smooth.shape[:2]
    coarse = cv2.resize(smooth, (width // 8 + 1, height // 8 + 1), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.atleast_3d(cv2.resize(cv2.medianBlur(coarse, 5), (width, height)))


def _outlines(region: np.ndarray) -> list[np.ndarray]:
    """Outer outlines only, so that bruises and labels within a region belong to it."""
    # Opening drops crosshairs, lettering and specks.
    opened = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_OPEN, disc(1))
    outlines, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [outline for outline in outlines if cv2.contourArea(outline) > SMALLEST_SHARE * region.size]


def _judged(outline: np.ndarray, steepness: np.ndarray, ridges: np.ndarray) -> Candidate | None:
    """None for ground, which runs along the frame, for colour bars and logos, and for what has no edge."""
    height, width = steepness.shape
    columns, rows = outline[:, 0].T
    at_border = on_frame(outline, steepness.shape)
    share_on_frame = np.count_nonzero(at_border) / len(at_border)
    if share_on_frame > 0.45:
        return None
    area = cv2.contourArea(outline)
    left, top, across, down = cv2.boundingRect(outline)
    off_centre = max(abs((2 * left + across) / width - 1), abs((2 * top + down) / height - 1))
    is_box = area > 0.88 * (across - 1) * (down - 1)
    is_strip = max(across, down) > 4 * min(across, down)
    if off_centre > 0.6 and (is_box or is_strip or area < 0.03 * steepness.size):
        return None
    edge = _quantile(steepness[rows, columns] * ~at_border, 0.3 + 0.7 * share_on_frame)
    if edge < FAINTEST_EDGE:
        return None
    solidity = area / cv2.contourArea(cv2.convexHull(outline))
    # Among faint regions the sharper edge decides, and among clear ones the size.
    clarity = (edge - FAINTEST_EDGE) ** 2 / (edge + CLEAR_EDGE) ** 1.5
    clarity *= float(np.mean(ridges[rows, columns] / (steepness[rows, columns] + 1e-6))) ** 2
    score = area**1.4 * clarity * solidity**2 * (1 - off_centre**2) * (1 - share_on_frame) ** 4
    return Candidate(outline, edge, score)
