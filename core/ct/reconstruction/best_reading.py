"""Settles what a scanner's settings leave open, by which reading makes the views agree with each other.

Views of one object in the right geometry are given back by projecting their own reconstruction. In a wrong
one they are not, most plainly at edges.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter1d

from core.ct.geometry import ConeGeometry
from core.ct.projection_scan import Alternatives, ProjectionScan, Shifts
from core.ct.reconstruction.binning import block_reader
from core.ct.reconstruction.coarse_look import take_coarse_look
from core.ct.reconstruction.cpu_projector import cpu_project
from core.ct.reconstruction.fdk import fdk
from core.ct.reconstruction.preprocessing import array_reader, gathered, view_reader
from core.ct.reconstruction.rotation_axis import estimate_axis
from core.ct.reconstruction.shifting import shifted_reader

COLUMNS, VIEWS = 90, 90
"""About this many of each are kept, where the scan has them."""
LEAST_MOVE_PIXELS = 0.1
"""An alternative that moves no coarse pixel this far cannot be told apart, and is not tried."""
CLEARLY_BETTER, FAR_BETTER = 0.9, 0.5
"""The share of the misfit that an alternative must get under, to overrule the settings. The second holds for
an object that is wider than the detector, which no reading fits well."""
ROUNDS = 8
"""Of reconstructing what is left. Earlier, the errors of FDK itself hide a short scan's direction."""
EDGE_SIGMAS = (1.0, 3.0)
"""In coarse pixels. Finer is noise and aliasing; broader is beam hardening and the cone's shading."""
MARGIN_PIXELS = 6

_Answer = Callable[[ProjectionScan], ProjectionScan]
_Choice = tuple[int, ...]
"""For each question, the place of its answer. 0 is the settings' own."""


def best_reading(scan: ProjectionScan) -> ProjectionScan:
    """Returns the scan with those of its alternatives that fit its views clearly better."""
    sampling = _Sampling(scan.geometry)
    questions = [
        [replace, *rivals]
        for answers in _questions(scan.alternatives)
        if (rivals := [answer for answer in answers if sampling.tells_apart(answer(scan), scan)])
    ]
    if not questions or (trial := _Trial(scan, sampling)).seen.is_empty:
        return scan

    def reading(choice: _Choice) -> ProjectionScan:
        chosen = scan
        for answers, place in zip(questions, choice, strict=True):
            chosen = answers[place](chosen)
        return chosen

    @cache
    def cost(choice: _Choice) -> float:
        return trial.misfit(reading(choice)) / trial.overruling_share ** sum(place > 0 for place in choice)

    # A gross error hides a fine one, so the questions go round until none changes the answer.
    best, before = (0,) * len(questions), None
    while best != before:
        before = best
        for index, answers in enumerate(questions):
            choices = [(*best[:index], place, *best[index + 1 :]) for place in range(len(answers))]
            best = min([best, *choices], key=cost)
    return reading(best)


def _questions(open_: Alternatives) -> list[list[_Answer]]:
    def turned(scan: ProjectionScan) -> ProjectionScan:
        return replace(scan, geometry=scan.geometry.turned_other_way())

    def rolled(scan: ProjectionScan, roll_deg: float) -> ProjectionScan:
        return replace(scan, geometry=replace(scan.geometry, roll_deg=roll_deg))

    def raised(scan: ProjectionScan, z_mm: float) -> ProjectionScan:
        return replace(scan, geometry=replace(scan.geometry, detector_z_mm=z_mm))

    return [
        [turned] if open_.other_way else [],
        [partial(replace, shifts_right=shifts) for shifts in open_.shifts_right],
        [partial(replace, shifts_up=shifts) for shifts in open_.shifts_up],
        [partial(rolled, roll_deg=roll_deg) for roll_deg in open_.roll_deg],
        [partial(raised, z_mm=z_mm) for z_mm in open_.detector_z_mm],
    ]


class _Sampling:
    """Which few views are looked at, and how coarsely."""

    def __init__(self, geometry: ConeGeometry) -> None:
        count = geometry.views // max(geometry.views // VIEWS, 1)
        self.views = np.rint(np.linspace(0, geometry.views - 1, count)).astype(int)
        self.factor = max(min(round(geometry.columns / COLUMNS), geometry.rows // 8), 1)

    def geometry(self, scan: ProjectionScan) -> ConeGeometry:
        return scan.geometry.of_views(self.views).binned(self.factor)

    def shifts(self, scan: ProjectionScan) -> tuple[Shifts, ...]:
        """Returns those upwards, and those to the right."""
        return tuple(
            Shifts(shifts[view] / self.factor if shifts else 0.0 for view in self.views)
            for shifts in (scan.shifts_up, scan.shifts_right)
        )

    def tells_apart(self, one: ProjectionScan, other: ProjectionScan) -> bool:
        """Tells whether two readings differ by enough to show at this resolution."""
        a, b = self.geometry(one), self.geometry(other)
        moves = [
            np.radians(a.roll_deg - b.roll_deg) * a.rows / 2,
            (a.detector_z_mm - b.detector_z_mm) / a.source_to_detector_mm * a.columns / 2,
            *np.subtract(self.shifts(one), self.shifts(other)).ravel(),
        ]
        return a.angles_deg != b.angles_deg or bool(np.abs(moves).max() > LEAST_MOVE_PIXELS)


class _Trial:
    """The sampled views, as the detector took them."""

    def __init__(self, scan: ProjectionScan, sampling: _Sampling) -> None:
        self._sampling, coarse = sampling, sampling.geometry(scan)
        read = block_reader(
            view_reader(scan.unshifted()), list(sampling.views[:, None]), sampling.factor, coarse
        )
        self._read = array_reader(gathered(read, np.arange(coarse.views), slice(None)))
        self.seen = take_coarse_look(self._read, coarse)
        self._grid = self.seen.object_grid(coarse, MARGIN_PIXELS * coarse.voxel_mm)
        # Whatever runs off the detector, such as a stand or a plate, is not all in the volume.
        rows = np.arange(coarse.rows)
        inner = np.minimum(rows, rows[::-1]) >= coarse.rows // 10
        whole = inner & ~maximum_filter1d(self.seen.is_cut(rows), 2 * MARGIN_PIXELS + 1)
        is_enough = whole.sum() >= inner.sum() / 3
        self._rows: np.ndarray = whole if is_enough else inner
        self.overruling_share = CLEARLY_BETTER if is_enough else FAR_BETTER

    def misfit(self, scan: ProjectionScan) -> float:
        """Measures how much of the views no volume explains, in this reading."""
        geometry = self._sampling.geometry(scan)
        read = shifted_reader(self._read, geometry.rows, *self._sampling.shifts(scan))
        left = read(np.arange(geometry.views), slice(None))
        if axis := estimate_axis(array_reader(left), geometry, self.seen.object_height_mm(geometry)):
            geometry = replace(geometry, axis_offset_mm=axis.axis_offset_mm)
        for _ in range(ROUNDS):
            left = left - cpu_project(
                fdk(left, geometry, self._grid, truncated=self.seen.truncated), geometry
            )
        fine, broad = (gaussian_filter(left, sigma, axes=(1, 2)) for sigma in EDGE_SIGMAS)
        spare = geometry.columns // 10
        return float(np.mean((fine - broad)[:, self._rows, spare : geometry.columns - spare] ** 2))
