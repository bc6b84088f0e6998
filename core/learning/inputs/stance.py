"""A fruit stood upright, so that a network sees it alike however it lay in the scanner."""

from dataclasses import dataclass

import numpy as np

from core.ct.transform import Similarity

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Stance:
    """Coordinates with their origin at `centre_mm` and their z along `axis`, both given in the scan's."""

    centre_mm: Point
    axis: Point

    @property
    def to_scan(self) -> Similarity:
        """Turns by the shortest way, so that an upright fruit keeps its bearing."""
        # Two reflections make the turn. A fruit that points down is turned over first, by the second.
        up = np.copysign(1, self.axis[2])
        between = np.add(self.axis, (0, 0, up))
        mirror = np.eye(3) - 2 * np.outer(between, between) / (between @ between)
        return Similarity(mirror * (1, up, -up), np.array(self.centre_mm))

    def raised(self, height_mm: float) -> "Stance":
        x, y, z = np.add(self.centre_mm, np.multiply(height_mm, self.axis)).tolist()
        return Stance((x, y, z), self.axis)

    def height_mm(self, point_mm: Point) -> float:
        """Measures how far a point of the scan lies above the centre, along the axis."""
        return float(np.subtract(point_mm, self.centre_mm) @ self.axis)
