"""Importing scans. Checking a tree can take minutes, so all files are read before the study is opened."""

from datetime import date
from typing import Any, ClassVar, Self

from core.progress import Progress
from db.records import Connection
from db.study import StudyStore
from jobs.actions.action import Action
from jobs.actions.importing.report import ImportReport
from jobs.actions.importing.scan_options import ScanImport, ScanSurvey
from jobs.planning.plan import Plan


class ImportScans(Action[ScanSurvey, ImportReport]):
    name: ClassVar[str] = "import scans"

    options: ScanImport

    @classmethod
    def of(cls, plan: Plan, *, apple: str | None = None, date: date | None = None, **options: Any) -> Self:
        return cls(options=ScanImport(apple_id=apple, scan_date=date, **options))

    @property
    def title(self) -> str:
        return self.options.path.name

    def perform(self, study: StudyStore, progress: Progress) -> ScanSurvey:
        from jobs.actions.importing.scan_survey import survey_scans

        return survey_scans(self.options, progress)

    def record(self, db: Connection, found: ScanSurvey) -> ImportReport:
        from jobs.actions.importing.scans import add_scans

        return add_scans(db, found, self.options)
