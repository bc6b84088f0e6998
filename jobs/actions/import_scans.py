"""Importing scans. Checking a tree can take minutes, so all files are read before the study is opened."""

from datetime import date
from typing import Any, ClassVar, Self

from core.errors import counted_problems
from core.formats.trees.apple_ids import KnownIds
from core.progress import Progress
from db.records import Connection
from db.study import StudyStore
from jobs.actions.action import Action
from jobs.actions.importing.readings import new_apple_warnings
from jobs.actions.importing.report import ImportPreview, ImportReport
from jobs.actions.importing.scan_options import ScanImport, ScanSurvey
from jobs.planning.plan import Plan


class ImportScans(Action[ScanSurvey, ImportReport]):
    name: ClassVar[str] = "import scans"

    options: ScanImport
    known_ids: tuple[str, ...] = ()
    """The study's apples, which tell an apple's folder from a tray's."""
    former_ids: dict[str, str | None] = {}

    @classmethod
    def of(cls, plan: Plan, *, apple: str | None = None, date: date | None = None, **options: Any) -> Self:
        return cls(
            options=ScanImport(apple_id=apple, scan_date=date, **options),
            known_ids=tuple(plan.snapshot.apples),
            former_ids=plan.snapshot.former_ids,
        )

    @property
    def title(self) -> str:
        return self.options.path.name

    @property
    def _known(self) -> KnownIds:
        return KnownIds.with_former(self.known_ids, self.former_ids)

    def preview(self, seconds: float) -> ImportPreview:
        from jobs.actions.importing.scan_survey import preview_scans

        with counted_problems():
            return preview_scans(self.options, self._known, seconds=seconds)

    def perform(self, study: StudyStore, progress: Progress) -> ScanSurvey:
        from jobs.actions.importing.scan_survey import survey_scans

        with counted_problems():
            return survey_scans(self.options, self._known, progress)

    def record(self, db: Connection, found: ScanSurvey) -> ImportReport:
        from jobs.actions.importing.scans import add_scans

        with counted_problems():
            report = add_scans(db, found, self.options)
        report.notes += new_apple_warnings(found.readings, self._known)
        report.readings = found.readings if report.dry_run else []
        return report
