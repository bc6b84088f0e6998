"""The state of each scan."""

from dataclasses import dataclass

import pandas as pd

from core.errors import NothingToShow
from core.figures.style import UNIT_NAMES
from core.figures.timeline import scan_grid_figure
from db.scans import Scan
from db.snapshot import Snapshot
from jobs.stages import reconstruct, register
from jobs.stages.reconstruct import Reconstructed
from jobs.stages.register import Fit
from pomescope.arguments import checked
from pomescope.lookup import find_apple
from pomescope.tables import ct
from pomescope.topics.topic import Exhibit, Listing, Topic


@dataclass(frozen=True)
class ScanState:
    """One scan, and what has been computed of it."""

    scan: Scan
    in_use: bool
    """False for a scan that another of its day replaces."""
    reconstruction: Reconstructed | None
    failure: str | None
    """Why it could not be reconstructed."""
    fit: Fit | None
    """None until its apple is registered."""
    fit_flag: str
    likely_apple: str | None

    @property
    def unit_name(self) -> str:
        return UNIT_NAMES[self.reconstruction.units if self.reconstruction else self.scan.units]


class Scans(Topic):
    @property
    def apples(self) -> list[str]:
        """The apples that have scans."""
        return list(self._snapshot.series)

    @checked
    def of(self, apple: str) -> list[ScanState]:
        """Returns the scans of `apple`, in date order."""
        find_apple(self._snapshot.apples, apple)
        plan, fits = self._plan, register.fits_of(self._plan, apple)
        return [
            ScanState(
                scan,
                in_use=scan in self._snapshot.series[apple],
                reconstruction=reconstruct.reconstruction_of(plan, scan),
                failure=plan.steps(reconstruct.STAGE)[str(scan.scan_id)].reason,
                fit=(fit := fits.get(scan.scan_id)),
                fit_flag=register.flag_of(plan, fit) if fit else "",
                likely_apple=register.likely_apple_of(plan, scan),
            )
            for scan in self._snapshot.scans
            if scan.apple_id == apple
        ]

    @checked
    def measurements(self, apple: str) -> Listing:
        """Returns the rows of the measurements table for `apple`, without the columns that are empty."""
        table = ct.measurements(self._plan, [apple] if apple in self._snapshot.series else [])
        return self._listing(
            table, table.dropna(axis="columns", how="all").drop(columns="apple_id", errors="ignore").round(4)
        )

    @checked
    def grid(self) -> Exhibit:
        """Returns every scan's state, by apple and date."""
        rows = [(scan.apple_id, scan.scan_date, self._state(scan)) for scan in self._snapshot.counted_scans]
        if not rows:
            raise NothingToShow("There are no scans yet.")
        table = pd.DataFrame(rows, columns=["apple_id", "scan_date", "state"])
        return self._exhibit(scan_grid_figure(table), table)

    def _state(self, scan: Scan) -> str:
        step = self._plan.steps(reconstruct.STAGE)[str(scan.scan_id)]
        fit = register.fits_of(self._plan, scan.apple_id).get(scan.scan_id)
        if self._snapshot.apples[scan.apple_id].excluded:
            return "excluded"
        if reconstruct.STAGE.flags(self._plan, step) or (fit and not fit.usable):
            return "flagged"
        return {"current": "ready", "failed": "failed"}.get(step.state, "not computed yet")


def when_scanned(snapshot: Snapshot, scan: Scan) -> str:
    """Says where a scan falls in its apple's history."""
    timing = snapshot.timing(scan)
    if timing.stage == "shelf life":
        return f"{timing.shelf_days} days of shelf life"
    if timing.stage in ("in storage", "at removal") and timing.storage_days is not None:
        return f"{timing.stage}, {timing.storage_days} days"
    return timing.stage or scan.label
