"""How well the mottling of two scans matches. It is a fruit's own, as a fingerprint is."""

from dataclasses import dataclass, replace

import numpy as np

from core.ct.registration.ball import Ball
from core.ct.registration.harmonics import DIRECTIONS, harmonics_of
from core.ct.registration.mottling import OUTLYING_SDS, deviation_of
from core.ct.registration.spline import points_of, sample
from core.ct.transform import Similarity
from core.ct.volume import Volume

MOST_POINTS, FEWEST_POINTS = 6000, 100
SHELLS_RADII = np.linspace(0.5, 0.85, 6)
"""From just outside the core to just under the skin."""
PATCH_RADII = 0.35
"""Patches of flesh this wide are mottled nearly independently of each other."""


@dataclass(frozen=True, eq=False)
class Texture:
    image: Volume
    """In its own standard deviations, and 0 where there is no flesh to judge."""
    points_mm: np.ndarray
    """An even sample of that flesh."""
    values: np.ndarray
    patches: np.ndarray
    """The number of the patch that each point lies in."""
    harmonics: np.ndarray
    """Of the image on each of the `SHELLS_RADII`."""

    def thinned(self, most: int) -> "Texture":
        step = 1 + len(self.values) // most
        return replace(
            self, points_mm=self.points_mm[::step], values=self.values[::step], patches=self.patches[::step]
        )


def texture_of(mottling: Volume, ball: Ball) -> Texture:
    scaled = mottling.stored / np.float32(deviation_of(mottling.stored[mottling.stored != 0]))
    image = replace(mottling, stored=scaled * (1 - (scaled / OUTLYING_SDS) ** 2).clip(0))
    points_mm = points_of(image, image.stored != 0, most=MOST_POINTS)
    cells = ((points_mm - image.origin_mm) / (PATCH_RADII * ball.radius_mm)).astype(int)
    patches = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0, initial=0) + 1)
    shells_mm = ball.centre_mm + ball.radius_mm * SHELLS_RADII[:, None, None] * DIRECTIONS
    return Texture(image, points_mm, _at(image, points_mm), patches, harmonics_of(_at(image, shells_mm)))


def texture_match(reference: Texture, moving: Texture, transform: Similarity) -> float:
    """The correlation of the two textures, in the flesh that both scans show."""
    return float(_patch_matches(reference, moving, transform).sum())


def chance_match(reference: Texture, moving: Texture, transform: Similarity) -> float:
    """The standard deviation of `texture_match` between unrelated textures of this grain and extent.

    It is read from how patches differ when the reference is turned inside out through its middle.
    """
    if len(reference.points_mm) < FEWEST_POINTS:
        return 1.0
    inverted = transform @ Similarity(-np.eye(3), 2 * reference.points_mm.mean(axis=0))
    return float(np.linalg.norm(_patch_matches(reference, moving, inverted))) or 1.0


def _patch_matches(reference: Texture, moving: Texture, transform: Similarity) -> np.ndarray:
    """Each patch's part of the correlation."""
    other = _at(moving.image, transform.apply(reference.points_mm))
    own = reference.values * (other != 0)
    if np.count_nonzero(own) < FEWEST_POINTS:
        return np.zeros(1)
    return np.bincount(reference.patches, own * other) / np.sqrt((own**2).sum() * (other**2).sum())


def _at(image: Volume, points_mm: np.ndarray) -> np.ndarray:
    return np.nan_to_num(sample(image, points_mm)[0])
