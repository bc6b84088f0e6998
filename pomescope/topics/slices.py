"""Pictures of a fruit's scans: slices, the same slice through time, and radiographs."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from core.ct.volume import Volume
from core.errors import NothingToShow
from core.figures.slices import Picture, crosshair_figure, offsets_mm, side_by_side
from core.figures.style import DIVERGING_SCALE, UNIT_NAMES
from db.results import Result
from db.scans import Scan
from jobs.stages import measure, reconstruct, register
from jobs.stages.reconstruct import Reconstruct
from pomescope.arguments import Day, checked
from pomescope.lookup import find_apple, find_scan
from pomescope.topics.scans import when_scanned
from pomescope.topics.topic import Exhibit, Topic

Axis = Literal["z", "y", "x"]
AXES: tuple[Axis, ...] = ("z", "y", "x")
PLANES: dict[Axis, tuple[str, Axis, Axis]] = {
    "z": ("From above", "x", "y"),
    "y": ("From the front", "x", "z"),
    "x": ("From the side", "y", "z"),
}
"""By the axis that is held: its title, and the axes across and up."""
Window = tuple[float, float]
LONGEST_SIDE = 400
"""Pixels of a slice through time, which is more than its panel shows."""
DIFFERENCE_SHARE = 0.25
"""Of the grey window, on either side of zero."""


class Slices(Topic):
    @checked
    def extent_mm(self, apple: str, date: Day) -> dict[Axis, tuple[float, float]]:
        """Returns, for each axis of the scan of `apple` on `date`, its ends as seen from its middle voxel."""
        volume = self._volume(find_scan(self._snapshot, apple, date))
        return {
            axis: offsets_mm(side, volume.voxel_mm) for axis, side in zip(AXES, volume.shape, strict=True)
        }

    @checked
    def slice(
        self,
        *,
        apple: str,
        date: Day,
        axis: Axis = "z",
        at_mm: tuple[float, float, float] = (0, 0, 0),
        window: Window | None = None,
    ) -> Exhibit:
        """Returns the slice across `axis` of the scan of `apple` on `date`.

        It goes through `at_mm`, which is (x, y, z) from the middle. `window` holds the values of black and
        white.
        """
        scan = find_scan(self._snapshot, apple, date)
        volume, place = self._volume(scan), dict(zip(AXES, at_mm[::-1], strict=True))
        index = tuple(
            min(max(side // 2 + round(place[name] / volume.voxel_mm), 0), side - 1)
            for name, side in zip(AXES, volume.shape, strict=True)
        )
        held, (title, across, up) = AXES.index(axis), PLANES[axis]
        values = volume.values((slice(None),) * held + (index[held],))
        window = window or Reconstruct.summary_of(self._reconstruction(scan)).window
        figure = crosshair_figure(
            Picture(title, values, volume.voxel_mm, window),
            axis_names=(across, up),
            crosshair_mm=(place[across], place[up]),
            span_mm=max(volume.shape) * volume.voxel_mm,
        )
        facts = [
            when_scanned(self._snapshot, scan),
            f"{' × '.join(map(str, volume.shape[::-1]))} voxels of {volume.voxel_mm:.4g} mm",
            f"{values[index[:held] + index[held + 1 :]]:.4g} at the cross",
        ]
        return self._exhibit(figure, caption=" · ".join(filter(None, facts)) + ".")

    @checked
    def through_time(
        self,
        *,
        apple: str,
        axis: Axis = "z",
        share: Annotated[float, Field(ge=0, le=1)] = 0.5,
        window: Window | None = None,
    ) -> Exhibit:
        """Returns one slice across `axis` of every registered scan of `apple`, with its change since the
        first.

        The slice lies a `share` of the way through. `window` holds the values of black and white.
        """
        from jobs.stages.aligned import aligned

        find_apple(self._snapshot.apples, apple)
        fits = list(register.fits_of(self._plan, apple).values())
        if not fits:
            raise NothingToShow("Its scans have not been registered to each other yet.")
        first = next((fit for fit in fits if fit.usable), fits[0])
        made, grid = Reconstruct.summary_of(self._reconstruction(first.scan)), aligned(self._plan, first).grid
        held, (black, white) = AXES.index(axis), window or made.window
        index, thinning = round(share * (grid.shape[held] - 1)), -(-max(grid.shape) // LONGEST_SIDE)
        pixel_mm, reach = grid.voxel_mm * thinning, DIFFERENCE_SHARE * (white - black)
        planes = [
            self._rescaled(aligned(self._plan, fit).slice(held, index, thinning), fit.scan, first.scan)
            for fit in fits
        ]
        pictures, differences = [], []
        for fit, plane in zip(fits, planes, strict=True):
            title = f"{fit.scan.scan_date}{'' if fit.usable else ' (flagged)'}"
            pictures.append(
                Picture(f"{title}\n{when_scanned(self._snapshot, fit.scan)}", plane, pixel_mm, (black, white))
            )
            change, title = plane - planes[fits.index(first)], f"minus {first.scan.scan_date}"
            difference = Picture(title, change, pixel_mm, (-reach, reach), DIVERGING_SCALE)
            differences.append(None if fit is first else difference)
        if len(fits) == 1:
            return self._exhibit(side_by_side([pictures], columns=5))
        rows: list[Sequence[Picture | None]] = [pictures, differences]
        full = f"{reach:.2g} ({UNIT_NAMES[made.units]})"
        caption = f"Differences: blue has darkened and red has brightened, in full colour at {full}."
        return self._exhibit(side_by_side(rows, columns=5), caption=caption)

    @checked
    def radiograph(self, *, apple: str, date: Day, angle_deg: float = 0) -> Exhibit:
        """Returns the view nearest to `angle_deg` of the scan of `apple` on `date`, measured or projected."""
        from pomescope.topics.radiographs import radiograph_of

        scan = find_scan(self._snapshot, apple, date)
        view = radiograph_of(scan, self._plan.folder(self._reconstruction(scan)), angle_deg)
        window = (0.0, float(view.integrals.max()))
        picture = Picture(f"{view.angle_deg:.1f}°, {view.origin}", view.integrals, view.pixel_mm, window)
        caption = "Brighter means more absorbed. Millimetres hold at the axis of rotation."
        return self._exhibit(side_by_side([[picture]]), caption=caption)

    def _reconstruction(self, scan: Scan) -> Result:
        if result := self._plan.result(reconstruct.STAGE, scan.scan_id):
            return result
        raise NothingToShow(f"The scan of {scan.title} has no up-to-date volume yet.")

    def _volume(self, scan: Scan) -> Volume:
        return reconstruct.open_volume(self._plan, self._reconstruction(scan))

    def _rescaled(self, plane: np.ndarray, scan: Scan, target: Scan) -> np.ndarray:
        """Uncalibrated scans each have a grey scale of their own, so their air and flesh are matched."""
        if scan.units == target.units != "grey":
            return plane
        levels = [
            found.levels for each in (scan, target) if (found := measure.measurement_of(self._plan, each))
        ]
        if len(levels) < 2:
            levels = [Reconstruct.summary_of(self._reconstruction(each)).window for each in (scan, target)]
        (air, flesh), (target_air, target_flesh) = levels
        return (plane - air) * ((target_flesh - target_air) / (flesh - air or 1)) + target_air
