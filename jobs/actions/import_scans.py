"""Importing scans as a job, for the dashboard, since checking a tree can take minutes."""

from db.records import Connection
from db.results import Summary
from jobs.actions.importing.scan_options import ScanImport, Survey
from jobs.planning.plan import Stage
from jobs.planning.work import Work, Workspace


class ImportScans(Work):
    options: ScanImport

    def run(self, workspace: Workspace) -> Summary:
        from jobs.actions.importing.scan_survey import survey_scans

        return survey_scans(self.options, workspace.progress).model_dump(mode="json")

    def record(self, db: Connection, summary: Summary) -> Summary:
        from jobs.actions.importing.scans import add_scans

        return add_scans(db, Survey.model_validate(summary), self.options).model_dump()


STAGE = Stage("import scans", (ImportScans,))
