"""The fruit's outline: a radius for each direction from its centre, with the stem towards +z."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.independent.fields import random_waves
from benchmarks.phantoms.independent.geometry import TINY, length

POLAR_STEPS = 180
AZIMUTH_STEPS = 180
POLAR_STEP_RAD = np.pi / POLAR_STEPS
AZIMUTH_STEP_RAD = 2 * np.pi / AZIMUTH_STEPS

WIDTH_MM = (60.0, 85.0)
HEIGHT_TO_WIDTH = (0.88, 1.06)
"""Before the hollows are cut, which take about a tenth off the height."""
SQUARENESS = (2.05, 2.4)
TAPER = (0.02, 0.2)
LOPSIDEDNESS = (0.015, 0.08)
OVALITY = (0.005, 0.03)
CROWN_HEIGHT = (0.003, 0.025)
STEM_HOLLOW_DEPTH = (0.3, 0.44)
STEM_HOLLOW_WIDTH_RAD = (0.28, 0.38)
CALYX_HOLLOW_DEPTH = (0.2, 0.32)
CALYX_HOLLOW_WIDTH_RAD = (0.24, 0.34)
BUMP_HEIGHT = 0.01
BUMP_WAVELENGTHS_MM = (45.0, 100.0)
GRADED_SPREAD = 0.08
"""The share of the natural spread in size and shape that is left in a graded lot."""
GRADED_BUMP_HEIGHT = 0.002
CARPELS = 5


@dataclass(frozen=True, eq=False)
class Skin:
    radius_mm: np.ndarray
    """`[polar, azimuth]`, with both ends of each range."""
    facing: np.ndarray
    """The cosine between the radius and the skin's normal."""
    points_mm: np.ndarray
    half_width_mm: float
    carpel_azimuth_rad: float

    @property
    def stem_end_mm(self) -> float:
        return float(self.radius_mm[0, 0])

    @property
    def calyx_end_mm(self) -> float:
        return -float(self.radius_mm[-1, 0])

    def depth_mm(self, points_mm: np.ndarray) -> np.ndarray:
        """Exact near the skin, and approximate far from it."""
        x, y, z = points_mm
        polar = np.arctan2(np.sqrt(x * x + y * y), z) / POLAR_STEP_RAD
        indices = np.stack([polar, (np.arctan2(y, x) + np.pi) / AZIMUTH_STEP_RAD])
        radius_mm = ndimage.map_coordinates(self.radius_mm, indices, order=1, mode="nearest")
        facing = ndimage.map_coordinates(self.facing, indices, order=0, mode="nearest")
        return (radius_mm - length(points_mm)) * facing


def grow_skin(rng: np.random.Generator, alike: bool) -> Skin:
    def trait(limits: tuple[float, float]) -> float:
        middle = sum(limits) / 2
        return middle + (rng.uniform(*limits) - middle) * (GRADED_SPREAD if alike else 1.0)

    polar = np.linspace(0, np.pi, POLAR_STEPS + 1)[:, None]
    azimuth = np.linspace(-np.pi, np.pi, AZIMUTH_STEPS + 1)[None, :]
    out, up = np.abs(np.sin(polar)), np.cos(polar)
    directions = np.stack(np.broadcast_arrays(out * np.cos(azimuth), out * np.sin(azimuth), up))
    half_width_mm = trait(WIDTH_MM) / 2
    carpel_azimuth_rad = rng.uniform(0, 2 * np.pi)

    power = trait(SQUARENESS)
    across = out / (1 + trait(TAPER) * up)
    radius = (across**power + np.abs(up / trait(HEIGHT_TO_WIDTH)) ** power) ** (-1 / power)
    radius = radius * (1 + trait(LOPSIDEDNESS) * 2 * out * np.abs(up) * up * np.cos(azimuth))
    radius *= 1 + trait(OVALITY) * out**2 * np.cos(2 * (azimuth - trait((0.0, np.pi))))
    ribs = np.cos(CARPELS * (azimuth - carpel_azimuth_rad))
    radius *= 1 + trait(CROWN_HEIGHT) * out**2 * (1 - up) ** 2 / 2 * ribs
    bumps = random_waves(rng, BUMP_WAVELENGTHS_MM).at(half_width_mm * directions.reshape(3, -1))
    radius *= 1 + (GRADED_BUMP_HEIGHT if alike else BUMP_HEIGHT) * bumps.reshape(radius.shape)
    # The stem hollow is a funnel and the calyx hollow a basin, hence their different powers.
    radius *= 1 - trait(STEM_HOLLOW_DEPTH) * np.exp(-((polar / trait(STEM_HOLLOW_WIDTH_RAD)) ** 1.5))
    radius *= 1 - trait(CALYX_HOLLOW_DEPTH) * np.exp(
        -(((np.pi - polar) / trait(CALYX_HOLLOW_WIDTH_RAD)) ** 2)
    )

    outline = (radius * out).max(axis=0)[:-1]
    widest = (outline + np.roll(outline, AZIMUTH_STEPS // 2)).max()
    radius_mm = radius * 2 * half_width_mm / widest
    polar_slope, azimuth_slope = np.gradient(np.log(radius_mm), POLAR_STEP_RAD, AZIMUTH_STEP_RAD)
    facing = 1 / np.sqrt(1 + polar_slope**2 + (azimuth_slope / np.maximum(out, TINY)) ** 2)
    return Skin(
        radius_mm.astype(np.float32),
        facing.astype(np.float32),
        (radius_mm * directions).reshape(3, -1).astype(np.float32),
        half_width_mm,
        carpel_azimuth_rad,
    )
