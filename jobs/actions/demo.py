"""A simulated trial, written as ordinary files and brought in by the ordinary importers."""

from dataclasses import asdict, replace
from pathlib import Path

from core.files import written_whole
from core.progress import Progress, progress_between
from db import queue
from db.photos import Photo, add_photos
from db.records import Connection
from db.results import Summary
from db.study import StudyStore
from jobs.actions.calibrate import Calibrate
from jobs.actions.import_scans import ImportScans
from jobs.actions.import_thermal import ImportThermal
from jobs.actions.importing.scan_options import ScanImport
from jobs.planning.plan import Stage
from jobs.planning.work import Demand, Work, Workspace

VOXEL_MM = 1.3
IMAGES_PER_APPLE = 10
NEW_APPLES = 3
THERMAL, NEW_FRUIT = "thermal", "new fruit"


class Simulate(Work):
    folder: Path
    apples: int
    seed: int
    stages: list[str]
    """To be run once the trial is in."""

    def demand(self) -> Demand:
        return Demand(all_cores=True, disk_gb=0.01 * self.apples)

    def run(self, workspace: Workspace) -> Summary:
        from core.simulation.trial import PHOTOS, plan_trial
        from jobs.actions.importing.photos import keep_copies, survey_photos

        if not self.folder.exists():
            with written_whole(self.folder) as draft:
                self._write_files(draft, progress_between(workspace.progress, 0, 0.8))
        apple_ids = [apple.apple_id for apple in plan_trial(apples=self.apples, seed=self.seed).apples]
        photos = survey_photos(self.folder / PHOTOS, apple_ids, apple_id=None, notes=[])
        keep_copies(StudyStore(workspace.study_folder), photos)
        importing = replace(workspace, progress=progress_between(workspace.progress, 0.8, 1))
        return {
            "photos": [asdict(photo) for photo in photos],
            "imports": [work.run(importing) for work in self._imports()],
        }

    def record(self, db: Connection, summary: Summary) -> Summary:
        from core.formats.sheets.apple_sheet import read_apple_sheet
        from core.simulation.trial import SHEET
        from jobs.actions.importing.sheet import add_sheet

        add_sheet(db, read_apple_sheet(self.folder / SHEET), dry_run=False)
        for work, found in zip(self._imports(), summary["imports"], strict=True):
            work.record(db, found)
        add_photos(db, [Photo(**photo) for photo in summary["photos"]], source=str(self.folder))
        queue.add_requests(db, self.stages)
        return {}

    def _imports(self) -> list[Work]:
        from core.simulation.thermal_trial import LABEL_SHEET
        from core.simulation.trial import JUICE, SCANS

        return [
            ImportScans(options=ScanImport(path=self.folder / SCANS)),
            ImportThermal(path=self.folder / THERMAL, labels=self.folder / THERMAL / LABEL_SHEET),
            Calibrate(path=self.folder / JUICE, profile=None),
        ]

    def _write_files(self, folder: Path, progress: Progress) -> None:
        from core.formats.thermal.arrays import write_tiff
        from core.simulation.scanner import write_scan
        from core.simulation.thermal import cooling_sequence
        from core.simulation.thermal_trial import write_thermal_trial
        from core.simulation.trial import HARVEST, plan_trial, write_trial

        trial = write_trial(
            folder,
            apples=self.apples,
            seed=self.seed,
            voxel_mm=VOXEL_MM,
            progress=progress_between(progress, 0, 0.8),
        )
        write_thermal_trial(
            folder / THERMAL,
            seed=self.seed,
            images=IMAGES_PER_APPLE * self.apples,
            apple_ids=[apple.apple_id for apple in trial.apples],
            first_day=HARVEST,
            progress=progress_between(progress, 0.8, 1),
        )
        write_tiff(folder / THERMAL / "cooling sequence.tif", cooling_sequence(seed=self.seed).thermogram)
        unseen = plan_trial(apples=NEW_APPLES, seed=self.seed + 1)
        for number, apple in enumerate(unseen.apples, 1):
            assert apple.cut_date
            scene = unseen.at_cutting[apple.apple_id]
            write_scan(
                folder / NEW_FRUIT / f"new-{number}",
                scene,
                voxel_mm=VOXEL_MM,
                scan_date=apple.cut_date,
                seed=number,
            )


STAGE = Stage("demo", (Simulate,))
