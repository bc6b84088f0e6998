"""Checking every result against its checksums, and the raw data against its fingerprints."""

from collections.abc import Iterable
from pathlib import Path

from core.errors import MENDABLE, problems_of
from core.progress import Progress
from db import queue
from db.records import Connection
from db.result_folders import damage_to, discard
from db.results import Summary
from jobs.planning.plan import Plan, Stage
from jobs.planning.raw_image import RawImage
from jobs.planning.raw_scan import RawScan
from jobs.planning.work import Work, Workspace


class Check(Work):
    results: dict[str, str]
    """The stage of each result that the study should have, by key."""
    stale: dict[str, int]
    """By stage."""
    raw: list[RawScan | RawImage]
    photos: list[str]
    """Relative to the study."""

    def inputs(self) -> list[str]:
        return []

    def run(self, workspace: Workspace) -> Summary:
        return self.examine(workspace.study_folder, workspace.results, workspace.progress)

    def examine(self, study_folder: Path, results: Path, progress: Progress) -> Summary:
        """Deletes the damaged results, which makes the planner see them as missing."""
        damaged, stages = [], set(self.stale)
        for number, (key, stage) in enumerate(self.results.items()):
            progress(0.7 * number / len(self.results), "Checking results")
            folder = results / key
            if damage := damage_to(folder, "everything") if folder.exists() else f"{folder} is missing":
                discard(folder)
                damaged.append(f"{stage}: {damage}.")
                stages.add(stage)
        lost = [
            f"{study_folder / photo} is missing. Restore it from a backup, or import it again."
            for photo in self.photos
            if not (study_folder / photo).is_file()
        ]
        for number, raw in enumerate(self.raw):
            progress(0.7 + 0.3 * number / len(self.raw), "Checking raw data")
            try:
                raw.verify()
            except MENDABLE as error:
                lost.extend(problems_of(error))
        return {
            "checked": len(self.results),
            "damaged": damaged,
            "lost": lost,
            "stale": self.stale,
            "repair": sorted(stages),
        }

    def record(self, db: Connection, summary: Summary) -> Summary:
        queue.add_requests(db, summary["repair"])
        return summary


STAGE = Stage("check", (Check,))


def check_of(plan: Plan, stages: Iterable[Stage]) -> Check:
    snapshot, stages = plan.snapshot, list(stages)
    return Check(
        results={
            step.job.key: stage.name
            for stage in stages
            for step in plan.steps(stage).values()
            if step.job and (step.result or (step.record and step.record.state == "done"))
        },
        stale={stage.name: stale for stage in stages if (stale := plan.counts(stage)["stale"])},
        raw=[
            *map(RawScan.model_validate, snapshot.scans),
            *map(RawImage.model_validate, snapshot.thermal_images),
        ],
        photos=[f"{snapshot.study.photos.name}/{photo.file}" for photo in snapshot.photos],
    )


def findings(summary: Summary) -> list[str]:
    lines = [*summary["damaged"], *summary["lost"]]
    lines += [f"{stage}: {count} stale results." for stage, count in summary["stale"].items()]
    if summary["repair"]:
        return [*lines, f"Queued for repair: {', '.join(summary['repair'])}."]
    return lines or [
        f"All {summary['checked']} results are whole and current, and the raw data is as it was imported."
    ]
