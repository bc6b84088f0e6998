"""Importing scans. Checking a tree can take minutes, so all files are read before the study is opened."""

from datetime import date
from typing import Any, ClassVar, Self

from core.errors import counted_problems
from core.progress import Progress
from db.records import Connection
from db.study import StudyStore
from jobs.actions.action import Action
from jobs.actions.importing.readings import StudyIds
from jobs.actions.importing.report import ImportPreview, ImportReport
from jobs.actions.importing.scan_options import ScanImport, ScanSurvey
from jobs.planning.plan import Plan


class ImportScans(Action[ScanSurvey, ImportReport]):
    name: ClassVar[str] = "import scans"

    options: ScanImport
    ids: StudyIds = StudyIds()
    """They tell an apple's folder from a tray's."""

    @classmethod
    def of(cls, plan: Plan, *, apple: str | None = None, date: date | None = None, **options: Any) -> Self:
        return cls(
            options=ScanImport(apple_id=apple, scan_date=date, **options),
            ids=StudyIds.of(plan.snapshot),
        )

    @property
    def title(self) -> str:
        return self.options.path.name

    def preview(self, seconds: float) -> ImportPreview:
        from jobs.actions.importing.scan_survey import preview_scans

        with counted_problems():
            return preview_scans(self.options, self.ids, seconds=seconds)

    def perform(self, study: StudyStore, progress: Progress) -> ScanSurvey:
        from jobs.actions.importing.scan_survey import survey_scans

        with counted_problems():
            return survey_scans(self.options, self.ids, progress)

    def record(self, db: Connection, found: ScanSurvey) -> ImportReport:
        from jobs.actions.importing.scans import add_scans

        with counted_problems():
            report = add_scans(db, found, self.options)
        report.notes += self.ids.warnings(found.readings)
        report.readings = found.readings if report.dry_run else []
        return report
