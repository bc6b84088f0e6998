"""Fitting a calibration to a scan of juice, and putting it to use."""

from dataclasses import asdict
from pathlib import Path

from core.ct.density import Calibration
from core.errors import InputError
from core.progress import Progress
from db.calibrations import use_calibration
from db.records import Connection
from db.results import Summary
from jobs.planning.plan import Stage
from jobs.planning.work import Demand, Work, Workspace


class Calibrate(Work):
    path: Path
    profile: str | None

    def demand(self) -> Demand:
        return Demand(memory_gb=3, all_cores=True)

    def run(self, workspace: Workspace) -> Summary:
        return self.fit(workspace.progress)

    def fit(self, progress: Progress) -> Summary:
        from core.ct.reconstruction.calibration import calibrate
        from core.formats.projections.reader import is_projection_folder, read_projection_scan

        if not is_projection_folder(self.path):
            raise InputError(
                f"{self.path}: is not a folder of projections. Give the juice scan's own folder."
            )
        scan = read_projection_scan(self.path, profile=self.profile)
        fitted = asdict(calibrate(scan, progress=progress))
        return fitted | {"name": self.path.name + (f" ({scan.scan_date})" if scan.scan_date else "")}

    def record(self, db: Connection, summary: Summary) -> Summary:
        calibration = Calibration(
            tuple(summary["beam_hardening"]), summary["juice_per_mm"], summary["air_per_mm"]
        )
        use_calibration(db, summary["name"], calibration, source=str(self.path))
        return summary


STAGE = Stage("calibrate", (Calibrate,))


def described(calibration: Calibration) -> str:
    terms = (
        f"{c:+.5f}{power}"
        for c, power in zip(calibration.beam_hardening, ("", " p", " p²", " p³"), strict=False)
    )
    levels = f"juice {calibration.juice_per_mm:.6f} per mm, air {calibration.air_per_mm:.6f} per mm"
    return f"beam hardening {' '.join(terms)}; {levels}"


def cupping_in(summary: Summary) -> str:
    return (
        f"Cupping in the juice fell from {summary['cupping_before']:.2%} to {summary['cupping_after']:.2%}."
    )
