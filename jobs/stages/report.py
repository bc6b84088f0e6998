"""Making the report as a job, for the dashboard. The job carries a snapshot, as workers open no database."""

import hashlib
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from db.results import Summary
from db.snapshot import Snapshot
from db.study import StudyStore
from jobs.planning.plan import Plan, Stage
from jobs.planning.work import Work, Workspace


class Report(Work):
    snapshot_json: str
    without_stale: bool

    def inputs(self) -> list[str]:
        return []

    def run(self, workspace: Workspace) -> Summary:
        from pomescope.report.document import report_html

        workspace.progress(0.1, "Drawing the report")
        snapshot = TypeAdapter(Snapshot).validate_json(self.snapshot_json)
        plan = Plan(replace(snapshot, study=StudyStore(workspace.study_folder)))
        report_in(workspace.output).write_text(
            report_html(plan, without_stale=self.without_stale), encoding="utf-8"
        )
        return {"results": results_digest(plan)}


STAGE = Stage("report", (Report,))


def report_of(plan: Plan, *, without_stale: bool) -> Report:
    return Report(
        snapshot_json=TypeAdapter(Snapshot).dump_json(plan.snapshot).decode(), without_stale=without_stale
    )


def results_digest(plan: Plan) -> str:
    """Changes when a report would, so that an old one is not offered as current."""
    from jobs.stages.catalogue import PLANNED

    keys = [step.key for stage in PLANNED.values() for step in plan.steps(stage).values() if step.result]
    held = plan.snapshot
    typed = held.apples, held.scans, held.thermal_images, held.grade_names, sorted(held.accepted_checks)
    return hashlib.sha256(repr((keys, typed, held.settings.model_dump_json())).encode()).hexdigest()


def report_in(folder: Path) -> Path:
    return folder / "report.html"
