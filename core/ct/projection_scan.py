"""A CT scan as the scanner took it: views, and the geometry in which they were taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Protocol

import numpy as np

from core.ct.geometry import ConeGeometry

BRIGHTEST_TRANSMISSION = 1.5
"""A pixel that is this much brighter than in the flat is faulty, and a whole view is of another exposure."""


class RawView(Protocol):
    """One view in the detector's counts, however it is stored."""

    @property
    def path(self) -> Path:
        """The file to name in a message about this view."""

    @property
    def dtype(self) -> str:
        """NumPy's name for the type of a count, which tells where the detector saturates."""

    def read(self, rows: slice = ...) -> np.ndarray:
        """Reads a run of rows, or all, as `[row, column]` from the bottom up. Threads call it at once."""


class ScanImages(Protocol):
    """A scan's views, with the dark and the beam that correct them."""

    @property
    def views(self) -> Sequence[RawView]:
        """In the order of the geometry's angles."""

    @property
    def air(self) -> float:
        """The tube's brightness during the views, relative to the flat."""

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that holds a dark, a flat or a view."""

    def dark_and_beam(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the dark, and the beam above it, as finite float32 `[row, column]` from the bottom up."""


Shifts = tuple[float, ...]
"""For each view, the pixels by which its picture must be moved to undo a drift. Empty if there is none."""


@dataclass(frozen=True)
class Alternatives:
    """Other readings of a scanner's settings, where its maker's conventions are not known for certain."""

    other_way: bool = False
    roll_deg: tuple[float, ...] = ()
    detector_z_mm: tuple[float, ...] = ()
    shifts_up: tuple[Shifts, ...] = ()
    shifts_right: tuple[Shifts, ...] = ()


@dataclass(frozen=True)
class ProjectionScan:
    """A checked scan, whichever scanner wrote it. Its views are read only when they are asked for."""

    folder: Path
    geometry: ConeGeometry
    images: ScanImages
    """Its first views are those of `geometry`; one more may follow, which repeats the first."""
    settings_files: tuple[Path, ...]
    """At least one. The first gives the geometry."""
    scan_date: date | None
    profile: str | None = None
    notes: tuple[str, ...] = ()
    """Things to tell the user that are no error."""
    simulated: bool = False
    axis_stated: bool = True
    """If not, the scanner leaves it to the reconstruction to find the axis."""
    correct_cone: bool = False
    """Whether to take out FDK's shading. Not for formats that studies already hold volumes of."""
    shifts_up: Shifts = ()
    shifts_right: Shifts = ()
    alternatives: Alternatives = Alternatives()

    @property
    def files(self) -> tuple[Path, ...]:
        """Every raw file that a reconstruction depends on."""
        return (*self.settings_files, *self.images.files)

    def unshifted(self) -> "ProjectionScan":
        """Returns the scan with its views left where the detector took them."""
        return replace(self, shifts_up=(), shifts_right=())
