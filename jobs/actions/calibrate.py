"""Fitting a calibration to a scan of juice, and putting it to use."""

from dataclasses import asdict
from typing import ClassVar

from core.ct.density import Calibration
from core.errors import InputError
from core.progress import Progress
from db.calibrations import use_calibration
from db.records import Connection
from db.sources import remember_sources
from db.study import StudyStore
from jobs.actions.action import Action, GivenPath
from jobs.actions.importing.sources import source_at
from jobs.planning.work import Demand, Summary


class JuiceFit(Summary):
    """A calibration that was fitted to a scan of juice.

    Cupping is the spread of its rings over their mean.
    """

    name: str
    beam_hardening: tuple[float, ...]
    juice_per_mm: float
    air_per_mm: float
    cupping_before: float
    cupping_after: float

    def __str__(self) -> str:
        return f"Cupping in the juice fell from {self.cupping_before:.2%} to {self.cupping_after:.2%}."


class Calibrate(Action[JuiceFit, JuiceFit]):
    name: ClassVar[str] = "calibrate"

    path: GivenPath
    profile: str | None = None

    @property
    def title(self) -> str:
        return self.path.name

    def demand(self) -> Demand:
        return Demand(memory_gb=3, all_cores=True)

    def perform(self, study: StudyStore, progress: Progress) -> JuiceFit:
        from core.ct.reconstruction.calibration import calibrate
        from core.formats.projections.reader import is_projection_folder, read_projection_scan

        path = self.path.resolve()
        if not is_projection_folder(path):
            raise InputError(f"{path}: is not a folder of projections. Give the juice scan's own folder.")
        scan = read_projection_scan(path, profile=self.profile)
        name = path.name + (f" ({scan.scan_date})" if scan.scan_date else "")
        return JuiceFit(name=name, **asdict(calibrate(scan, progress=progress)))

    def record(self, db: Connection, found: JuiceFit) -> JuiceFit:
        calibration = Calibration(found.beam_hardening, found.juice_per_mm, found.air_per_mm)
        use_calibration(db, found.name, calibration, source=str(self.path))
        remember_sources(db, [source_at(self.path)])
        return found
