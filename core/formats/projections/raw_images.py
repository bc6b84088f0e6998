"""A scan's views, darks and flats as TIFF files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.formats.projections.detector_images import DetectorImage


@dataclass(frozen=True)
class RawImages:
    """The `ScanImages` of a scanner that writes one TIFF for each image."""

    views: tuple[DetectorImage, ...]
    darks: tuple[DetectorImage, ...]
    flats: tuple[DetectorImage, ...]
    white_level: float | None = None
    """What air reads, in views that come corrected and so have no flat."""
    air: float = 1.0
    """The tube's brightness during the views, relative to the flat."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.views[0].shape

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(image.path for image in (*self.darks, *self.flats, *self.views))

    def dark_and_beam(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the mean dark, and the beam above that dark, as float32 with rows rising with z.

        The beam is zero wherever a file holds no finite number.
        """
        dark = self._mean(self.darks, 0.0)
        beam = (self._mean(self.flats, self.white_level) - dark) * np.float32(self.air)
        return np.nan_to_num(dark), np.nan_to_num(beam)

    def _mean(self, images: Sequence[DetectorImage], otherwise: float | None) -> np.ndarray:
        if not images:
            return np.full(self.shape, otherwise, np.float32)
        total = np.zeros(self.shape, np.float32)
        for image in images:
            total += np.nan_to_num(image.read(), nan=np.nan, posinf=np.nan, neginf=np.nan)
        return total / np.float32(len(images))
