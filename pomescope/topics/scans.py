"""The state of each scan."""

from dataclasses import dataclass

import pandas as pd

from core.errors import NothingToShow
from core.figures.style import UNIT_NAMES
from core.figures.timeline import scan_grid_figure
from db.corrections import CorrectionKind
from db.queue import ACTIVE
from db.scans import Scan
from db.snapshot import Snapshot
from jobs.planning.plan import Plan
from jobs.planning.scopes import scans_alone
from jobs.stages import full_resolution, measure, reconstruct, register
from jobs.stages.measuring import Measured
from jobs.stages.reconstruct import Reconstructed
from jobs.stages.register import Fit
from pomescope.arguments import Day, checked
from pomescope.lookup import find_apple, find_scan
from pomescope.needs import Needs, needs_at_full_resolution
from pomescope.tables import ct
from pomescope.tables.wording import MEASUREMENTS_EXPLAINED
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
    measurement: Measured | None
    flags: list[str]
    """All of them, from its reconstruction to its measurements."""
    left_out: str | None
    """Why it is not measured."""
    corrections: list[CorrectionKind]
    can_undo: bool

    @property
    def unit_name(self) -> str:
        return UNIT_NAMES[self.reconstruction.units if self.reconstruction else self.scan.units]


@dataclass(frozen=True)
class NativeState:
    """How far a scan is at full resolution."""

    is_kept: bool
    job_id: int | None
    """Of the job that is making it."""
    failure: str | None
    needs: Needs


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
                measurement=measure.measurement_of(plan, scan),
                flags=measure.flags_of(plan, scan),
                left_out=step.reason if (step := plan.steps(measure.STAGE).get(str(scan.scan_id))) else None,
                corrections=[each.kind for each in measure.corrections_of(plan, scan)],
                can_undo=scan.scan_id in self._snapshot.corrections,
            )
            for scan in self._snapshot.scans_by_apple.get(apple, [])
        ]

    @checked
    def at_full_resolution(self, apple: str, date: Day) -> NativeState | None:
        """Returns how far `keep_native` is with the scan of `apple` on `date`. None if it needs none."""
        plan, scan = self._plan, find_scan(self._snapshot, apple, date)
        if reconstruct.voxel_mm_of(plan, scan) is None:
            return None
        step = full_resolution.step_of(plan, scan)
        return NativeState(
            is_kept=bool(full_resolution.kept_result(plan, scan)),
            job_id=step.record.job_id if step.record and step.state in ACTIVE else None,
            failure=step.reason,
            needs=needs_at_full_resolution(plan, scan),
        )

    @checked
    def measurements(self, apple: str) -> Listing:
        """Returns the rows of the measurements table for `apple`, without the columns that are empty."""
        table = ct.measurements(self._plan, [apple] if apple in self._snapshot.series else [])
        first = ["scan_date", "flag", "corrected", "darkened_ml", "fruit_ml"]
        worded = table[[*first, *table.columns.drop([*first, "apple_id"])]]
        return self._listing(table, worded.dropna(axis="columns", how="all").round(4))

    @property
    def columns_explained(self) -> dict[str, str]:
        """What the columns of the measurements table mean."""
        return dict(MEASUREMENTS_EXPLAINED)

    @checked
    def grid(self) -> Exhibit:
        """Returns every scan's state, by apple and date."""
        table = self._plan.within(scans_alone).once(_states)
        if table.empty:
            raise NothingToShow("There are no scans yet.")
        return self._exhibit(scan_grid_figure(table), table, "Each scan, by apple and day.")


def _states(plan: Plan) -> pd.DataFrame:
    rows = [(scan.apple_id, scan.scan_date, _state(plan, scan)) for scan in plan.snapshot.counted_scans]
    return pd.DataFrame(rows, columns=["apple_id", "scan_date", "state"])


def _state(plan: Plan, scan: Scan) -> str:
    step = plan.steps(reconstruct.STAGE)[str(scan.scan_id)]
    if plan.snapshot.apples[scan.apple_id].excluded:
        return "excluded"
    if measure.flags_of(plan, scan):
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
