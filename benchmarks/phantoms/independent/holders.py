"""What a fruit rests on. Each holder stands at its own origin on the bed, which is the plane z = 0."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchmarks.phantoms.conditions import Holder
from benchmarks.phantoms.independent.geometry import coverage, sheet_coverage

FOAM_DENSITY = (0.025, 0.06)
PLASTIC_DENSITY = (0.9, 1.2)
RUBBER_DENSITY = (1.05, 1.2)
FOAM_UNDER_FRUIT_MM = 4.0


class Support(Protocol):
    @property
    def density(self) -> float: ...

    def seat_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The height below which the fruit cannot sink."""

    def filled(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, pitch_mm: float) -> np.ndarray:
        """The share of each cell that it fills."""


@dataclass(frozen=True)
class Disc:
    """A hard plate, or a pad of foam that gives way down to its seat."""

    density: float
    radius_mm: float
    thickness_mm: float
    seat_height_mm: float

    def seat_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.full_like(x, self.seat_height_mm)

    def filled(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, pitch_mm: float) -> np.ndarray:
        layer = sheet_coverage(z - self.thickness_mm / 2, self.thickness_mm, pitch_mm)
        return layer * coverage(self.radius_mm - np.hypot(x, y), pitch_mm)


@dataclass(frozen=True)
class Cup:
    density: float
    foot_radius_mm: float
    rim_radius_mm: float
    height_mm: float
    wall_mm: float

    @property
    def flare(self) -> float:
        return (self.rim_radius_mm - self.foot_radius_mm) / self.height_mm

    def seat_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        radius_mm = np.hypot(x, y)
        wall_mm = (radius_mm + self.wall_mm / 2 - self.foot_radius_mm) / self.flare
        inside = radius_mm < self.rim_radius_mm + self.wall_mm / 2
        return np.clip(wall_mm, self.wall_mm, self.height_mm) * inside

    def filled(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, pitch_mm: float) -> np.ndarray:
        inward_mm = (self.foot_radius_mm + self.flare * z - np.hypot(x, y)) / (1 + self.flare**2) ** 0.5
        wall = sheet_coverage(inward_mm, self.wall_mm, pitch_mm)
        wall = wall * sheet_coverage(z - self.height_mm / 2, self.height_mm, pitch_mm)
        foot = sheet_coverage(z - self.wall_mm / 2, self.wall_mm, pitch_mm) * coverage(inward_mm, pitch_mm)
        return np.maximum(wall, foot)


@dataclass(frozen=True)
class ORing:
    density: float
    radius_mm: float
    cord_radius_mm: float

    def seat_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        rise_mm2 = self.cord_radius_mm**2 - (np.hypot(x, y) - self.radius_mm) ** 2
        return (self.cord_radius_mm + np.sqrt(np.abs(rise_mm2))) * (rise_mm2 > 0)

    def filled(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, pitch_mm: float) -> np.ndarray:
        from_cord_mm = np.hypot(np.hypot(x, y) - self.radius_mm, z - self.cord_radius_mm)
        return coverage(self.cord_radius_mm - from_cord_mm, pitch_mm)


@dataclass(frozen=True)
class VBlock:
    """Its groove runs along x."""

    density: float
    half_length_mm: float
    half_width_mm: float
    base_mm: float
    slope: float

    def seat_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        over = (np.abs(x) < self.half_length_mm) & (np.abs(y) < self.half_width_mm)
        return (self.base_mm + self.slope * np.abs(y)) * over

    def filled(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, pitch_mm: float) -> np.ndarray:
        under_face_mm = (self.base_mm + self.slope * np.abs(y) - z) / (1 + self.slope**2) ** 0.5
        from_sides_mm = np.minimum(self.half_length_mm - np.abs(x), self.half_width_mm - np.abs(y))
        return coverage(np.minimum(np.minimum(under_face_mm, z), from_sides_mm), pitch_mm)


def make_support(rng: np.random.Generator, holder: Holder, half_width_mm: float) -> Support:
    """In a size that suits the fruit."""

    def sized(low: float, high: float) -> float:
        return half_width_mm * rng.uniform(low, high)

    plastic = rng.uniform(*PLASTIC_DENSITY)
    match holder:
        case "foam":
            return Disc(rng.uniform(*FOAM_DENSITY), sized(1.0, 1.1), sized(0.4, 0.6), FOAM_UNDER_FRUIT_MM)
        case "plate":
            thickness_mm = rng.uniform(3.0, 6.0)
            return Disc(plastic, sized(1.0, 1.15), thickness_mm, seat_height_mm=thickness_mm)
        case "cup":
            wall_mm = rng.uniform(0.6, 1.2)
            return Cup(plastic, sized(0.55, 0.62), sized(0.74, 0.84), sized(0.65, 0.75), wall_mm)
        case "o-ring":
            return ORing(rng.uniform(*RUBBER_DENSITY), sized(0.48, 0.56), rng.uniform(3.0, 4.0))
        case "v-block":
            base_mm, slope = rng.uniform(3.0, 5.0), rng.uniform(0.6, 1.0)
            return VBlock(plastic, sized(0.6, 0.8), sized(0.85, 0.95), base_mm, slope)
    raise ValueError(f"Unknown holder: {holder!r}")
