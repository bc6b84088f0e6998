"""Where the source and the detector stand, view by view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

DECIMALS = 9
"""Angles and offsets are rounded to this, so that a geometry equals itself after a trip through a file."""


@dataclass(frozen=True)
class ConeGeometry:
    """A circular cone-beam scan, in scanner coordinates: the axis at x = y = 0, z up.

    At angle 0 the beam runs along +y, columns rise with x and rows with z. As the angle grows, source and
    detector turn anticlockwise seen from above, which is to say that the object turns clockwise.
    Offsets are measured from the perpendicular that runs from the source to the detector's plane.
    """

    rows: int
    columns: int
    pixel_mm: float
    source_to_axis_mm: float
    source_to_detector_mm: float
    angles_deg: tuple[float, ...]
    axis_offset_mm: float = 0.0
    """How far the axis stands from the perpendicular, towards rising columns."""
    detector_x_mm: float = 0.0
    """How far the detector's centre lies from the perpendicular, towards rising columns."""
    detector_z_mm: float = 0.0
    """How far the detector's centre lies above the source."""
    roll_deg: float = 0.0
    """The detector's turn in its own plane; a positive one lowers its last column."""
    centre_z_mm: float = 0.0
    """The height at which the ray to the detector's centre passes the axis: 0 in a scan as it is read."""

    def __post_init__(self) -> None:
        angles = np.asarray(self.angles_deg, float)
        if len(angles) > 2:  # Files hold only the ends of an even series.
            even = np.linspace(round(angles[0], DECIMALS), round(angles[-1], DECIMALS), len(angles))
            angles = even if np.abs(angles - even).max() < 1e-7 else angles
        object.__setattr__(self, "angles_deg", tuple(angles.round(DECIMALS).tolist()))
        for name in ("axis_offset_mm", "detector_x_mm", "detector_z_mm", "roll_deg", "centre_z_mm"):
            object.__setattr__(self, name, round(float(getattr(self, name)), DECIMALS))

    @property
    def views(self) -> int:
        return len(self.angles_deg)

    @property
    def magnification(self) -> float:
        return self.source_to_detector_mm / self.source_to_axis_mm

    @property
    def voxel_mm(self) -> float:
        """The size of a pixel at the axis."""
        return self.pixel_mm / self.magnification

    @property
    def source_z_mm(self) -> float:
        return self.centre_z_mm - self.detector_z_mm / self.magnification

    @property
    def field_radius_mm(self) -> float:
        """How far from the axis the outermost ray passes."""
        to_axis_mm = np.hypot(self.source_to_axis_mm, self.axis_offset_mm)
        return float(to_axis_mm * np.sin(np.abs(self.fan_angles_rad()).max()))

    def turned_other_way(self) -> "ConeGeometry":
        """Reverses the direction of turning, from the same first view."""
        return replace(self, angles_deg=tuple(2 * self.angles_deg[0] - np.array(self.angles_deg)))

    def of_views(self, views: Sequence[int] | np.ndarray | slice) -> "ConeGeometry":
        """Returns the geometry of the chosen views alone."""
        return replace(self, angles_deg=tuple(np.array(self.angles_deg)[views]))

    def of_rows(self, rows: slice) -> "ConeGeometry":
        """Returns the geometry of `views[:, rows]`, for a run of neighbouring rows."""
        first, stop, _ = rows.indices(self.rows)
        return replace(self._centred_on((first + stop - 1) / 2, (self.columns - 1) / 2), rows=stop - first)

    def binned(self, factor: int) -> "ConeGeometry":
        """Makes pixels `factor` times as wide.

        The last rows and columns are dropped if they fill no whole one.
        """
        rows, columns = self.rows // factor, self.columns // factor
        centred = self._centred_on((rows * factor - 1) / 2, (columns * factor - 1) / 2)
        return replace(centred, rows=rows, columns=columns, pixel_mm=self.pixel_mm * factor)

    def position_mm(self, row: np.ndarray | float, column: np.ndarray | float) -> tuple[np.ndarray, ...]:
        """Returns how far pixels lie sideways and upwards from the perpendicular."""
        across = (np.asarray(column) - (self.columns - 1) / 2) * self.pixel_mm
        up = (np.asarray(row) - (self.rows - 1) / 2) * self.pixel_mm
        cos, sin = np.cos(np.radians(self.roll_deg)), np.sin(np.radians(self.roll_deg))
        return self.detector_x_mm + across * cos + up * sin, self.detector_z_mm - across * sin + up * cos

    def pixel_at(self, x_mm: np.ndarray | float, z_mm: np.ndarray | float) -> tuple[np.ndarray, ...]:
        """Returns the row and column at such a position: the inverse of `position_mm`."""
        x, z = np.asarray(x_mm) - self.detector_x_mm, np.asarray(z_mm) - self.detector_z_mm
        cos, sin = np.cos(np.radians(self.roll_deg)), np.sin(np.radians(self.roll_deg))
        row = (x * sin + z * cos) / self.pixel_mm + (self.rows - 1) / 2
        return row, (x * cos - z * sin) / self.pixel_mm + (self.columns - 1) / 2

    def ray_lengths_mm(self) -> np.ndarray:
        """Returns the distance from the source to each pixel, `[row, column]`."""
        x, z = self.position_mm(np.arange(self.rows)[:, None], np.arange(self.columns))
        return np.sqrt(x**2 + z**2 + self.source_to_detector_mm**2)

    def fan_angles_rad(self) -> np.ndarray:
        """Returns, for each column, the level angle from the ray through the axis to its own ray."""
        x, _ = self.position_mm((self.rows - 1) / 2, np.arange(self.columns))
        to_axis = np.arctan2(self.axis_offset_mm, self.source_to_axis_mm)
        return np.arctan2(x, self.source_to_detector_mm) - to_axis

    def row_shifts(self) -> np.ndarray:
        """Returns by how many pixels each row must move for a rolled detector's columns to stand upright."""
        return (np.arange(self.rows) - (self.rows - 1) / 2) * np.tan(np.radians(self.roll_deg))

    def upright_matrices(self) -> np.ndarray:
        """Returns `[view, 3, 4]`: from (x, y, z, 1) in mm to (column, row, 1) over the magnification there.

        The column is counted after `row_shifts`, so that it does not depend on z.
        """
        angles = np.radians(self.angles_deg)
        cos, sin, zero, one = np.cos(angles), np.sin(angles), np.zeros_like(angles), np.ones_like(angles)
        sideways = np.stack([cos, sin, zero, self.axis_offset_mm * one], axis=1)
        upwards = np.stack([zero, zero, one, -self.source_z_mm * one], axis=1)
        depth = np.stack([-sin, cos, zero, self.source_to_axis_mm * one], axis=1) / self.source_to_detector_mm
        x, z = sideways - self.detector_x_mm * depth, upwards - self.detector_z_mm * depth
        roll = np.radians(self.roll_deg)
        column = x / np.cos(roll) / self.pixel_mm + (self.columns - 1) / 2 * depth
        row = (x * np.sin(roll) + z * np.cos(roll)) / self.pixel_mm + (self.rows - 1) / 2 * depth
        return np.stack([column, row, depth], axis=1)

    def _centred_on(self, row: float, column: float) -> "ConeGeometry":
        x, z = (float(part) for part in self.position_mm(row, column))
        centre_z_mm = self.source_z_mm + z / self.magnification
        return replace(self, detector_x_mm=x, detector_z_mm=z, centre_z_mm=centre_z_mm)


def rays_of(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each view's source, and the 3 x 3 matrix from (column, row, 1) to the ray to that pixel."""
    to_rays = np.linalg.inv(matrices[:, :, :3])
    return -(to_rays @ matrices[:, :, 3:])[:, :, 0], to_rays


def even_angles(views: int, *, range_deg: float = 360.0, first_deg: float = 0.0) -> tuple[float, ...]:
    """Returns evenly spaced angles that stop one step short of `first_deg + range_deg`."""
    return tuple((first_deg + np.arange(views) * range_deg / views).tolist())
