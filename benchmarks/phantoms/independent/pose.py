"""Where the tissue lies in the scanner: turned, moved and, after storage, shrunk and deformed."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.phantoms.independent.fields import Waves, random_waves
from benchmarks.phantoms.independent.geometry import column, transformed, turn_about_y, turn_about_z

SHRINKAGE = (0.0, 0.02)
"""Of each length. Water leaves with the volume, so the density stays."""
DEFORMATION_RMS_MM = (0.15, 0.35)
DEFORMATION_WAVELENGTHS_MM = (55.0, 130.0)
INVERSION_STEPS = 3


@dataclass(frozen=True, eq=False)
class Ageing:
    scale: float
    waves: Waves
    sways_mm: np.ndarray
    """A column for each wave, at right angles to it, so that the deformation keeps volumes."""

    def displacement_mm(self, points_mm: np.ndarray) -> np.ndarray:
        return transformed(self.sways_mm, self.waves.each_at(points_mm))


@dataclass(frozen=True, eq=False)
class Pose:
    rotation: np.ndarray
    centre_mm: np.ndarray
    ageing: Ageing | None

    @property
    def axis(self) -> tuple[float, float, float]:
        x, y, z = self.rotation[:, 2].tolist()
        return x, y, z

    def moved(self, shift_mm: np.ndarray) -> "Pose":
        return replace(self, centre_mm=self.centre_mm + shift_mm)

    def to_tissue(self, scanner_mm: np.ndarray) -> np.ndarray:
        points_mm = transformed(self.rotation.T, scanner_mm - column(self.centre_mm))
        if self.ageing is None:
            return points_mm
        points_mm /= self.ageing.scale
        return points_mm + self.ageing.displacement_mm(points_mm)

    def to_scanner(self, tissue_mm: np.ndarray) -> np.ndarray:
        points_mm = tissue_mm
        if self.ageing is not None:
            for _ in range(INVERSION_STEPS):
                points_mm = tissue_mm - self.ageing.displacement_mm(points_mm)
            points_mm = points_mm * self.ageing.scale
        return transformed(self.rotation, points_mm) + column(self.centre_mm)


def random_ageing(rng: np.random.Generator) -> Ageing:
    waves = random_waves(rng, DEFORMATION_WAVELENGTHS_MM, count=6)
    sways = np.cross(waves.vectors_per_mm, rng.standard_normal(waves.vectors_per_mm.shape)).T
    sways_mm = sways / np.linalg.norm(sways, axis=0) * rng.uniform(*DEFORMATION_RMS_MM)
    return Ageing(1 - rng.uniform(*SHRINKAGE), waves, sways_mm)


def random_pose(rng: np.random.Generator, tilt_deg: float, ageing: Ageing | None) -> Pose:
    """At the origin, with a random spin and a tilt in a random direction."""
    heading_rad, spin_rad = rng.uniform(0, 2 * np.pi, 2)
    rotation = turn_about_z(heading_rad) @ turn_about_y(np.radians(tilt_deg)) @ turn_about_z(spin_rad)
    return Pose(rotation, np.zeros(3), ageing)
