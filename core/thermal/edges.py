"""The edges in a thermal image, measured against the roughness of its own ground."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

FAINTEST_EDGE = 3.2
"""In units of `Edges.steepness`. The gradient of noise is this steep at about one pixel in a hundred."""
MARGIN_SHARE = 0.1
"""Of the image's shorter side. Cameras draw their colour bars and logos there."""
_GROUND_SHARE = 0.35
"""At least this share of any image is taken to be without edges."""
_QUIETEST_C, _QUIETEST_COLOUR = 0.002, 0.5
"""The least roughness per pixel, for images that have been rounded, compressed or made without noise."""
_CANNY_UNITS = 1000
"""OpenCV takes gradients as 16-bit integers. Their logarithms fit, and peak at the same pixels."""


@dataclass(frozen=True, eq=False)
class Edges:
    """`steepness` is each pixel's gradient, as a multiple of the ground's roughness."""

    steepness: np.ndarray
    _across: np.ndarray
    _down: np.ndarray

    def lines(self, level: float) -> np.ndarray:
        """Draws Canny's thin lines: those as steep as `level` throughout, and somewhere twice as steep."""
        low, high = _CANNY_UNITS * np.log1p([level, 2 * level])
        return cv2.Canny(self._across, self._down, low, high, L2gradient=True)

    @cached_property
    def sharpness(self) -> np.ndarray:
        """Steepness over its mean nearby. The narrower an edge, the higher this is, whatever its contrast."""
        return np.asarray(self.steepness / (cv2.blur(self.steepness, (7, 7)) + 1e-6))

    @cached_property
    def evidence(self) -> np.ndarray:
        """How much each pixel speaks for an object, which in the margins is nothing.

        It is a logarithm, so that a small and very hot thing does not outweigh a fruit.
        """
        margin = max(round(MARGIN_SHARE * min(self.steepness.shape)), 1)
        central = self.steepness[margin:-margin, margin:-margin]
        return np.pad(np.log(np.maximum(central / FAINTEST_EDGE, 1)), margin)


def find_edges(image: np.ndarray) -> Edges:
    """Takes a working image. Of a colour picture, each pixel uses the channel that changes most there."""
    slopes = [_slopes(channel) for channel in cv2.split(cv2.GaussianBlur(image, (5, 5), 0.8))]
    across, down, size = slopes[0]
    for other in slopes[1:]:
        across, down, size = np.where(other[2] > size, other, (across, down, size))
    quietest = _QUIETEST_C if image.ndim == 2 else _QUIETEST_COLOUR
    sample = np.sort(size[::3, ::3], axis=None)
    steepness = size / max(float(sample[int(_GROUND_SHARE * len(sample))]), quietest)
    stretch = _CANNY_UNITS * np.log1p(steepness) / (size + 1e-9)
    return Edges(steepness, (across * stretch).astype(np.int16), (down * stretch).astype(np.int16))


def _slopes(channel: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient and its size, less the slope of uneven ground, which is its median over 25 pixels."""
    across, down = (
        np.asarray(cv2.Sobel(channel, -1, *axis, scale=1 / 8), np.float32) for axis in ((1, 0), (0, 1))
    )
    for slope in (across, down):
        slope -= cv2.resize(cv2.medianBlur(np.ascontiguousarray(slope[2::5, 2::5]), 5), slope.shape[::-1])
    return across, down, cv2.magnitude(across, down)
