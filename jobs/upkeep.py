"""Keeping a study in order: following moved raw data, and clearing results that nothing needs."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import InputError
from core.wording import shortened
from db import queue
from db.changes import change, record_changes
from db.history import recorded
from db.locations import moved_paths, replace_paths
from db.queue import ACTIVE
from db.result_folders import set_aside
from db.results import delete_results
from db.snapshot import read_snapshot, take_snapshot
from db.study import StudyStore
from jobs.planning.plan import Plan
from jobs.planning.raw_image import RawImage
from jobs.planning.raw_scan import RawScan
from jobs.queue.control import advance
from jobs.stages.catalogue import STAGES


@dataclass(frozen=True)
class Cleared:
    results: int
    size_gb: float


def relink(study: StudyStore, old: Path, new: Path, *, source: str) -> int:
    """Returns how many paths changed. A sample is checked now, and the rest when they are next read."""
    new = new.expanduser().resolve()
    snapshot = take_snapshot(study)
    with study.reading() as db:
        moves = moved_paths(db, old.expanduser(), new) or moved_paths(db, old.expanduser().resolve(), new)
        if not moves:
            raise InputError(
                f"None of the study's raw data lay under {old}. The scans table shows the paths."
            )
        if absent := [target for target in moves.values() if not Path(target).exists()]:
            missing = shortened([f"{target} is not there." for target in absent], rest="like these.")
            raise InputError(*missing, "Check the new path, or relink a smaller folder.")
    for scan in [scan for scan in snapshot.scans if scan.path in moves][:1]:
        RawScan.model_validate(replace(scan, path=moves[scan.path])).verify()
    for image in [image for image in snapshot.thermal_images if image.path in moves][:1]:
        RawImage.model_validate(replace(image, path=moves[image.path])).verify()
    with study.writing() as db:
        with recorded(db, "relink", source):
            replace_paths(db, moves)
            record_changes(db, [change(None, "raw data", old, new, source)])
        # Queued jobs carry the old paths, so they are specified afresh.
        waiting = [job for job in queue.read_active_jobs(db) if job.state == "queued" and job.stage in STAGES]
        queue.update_jobs(db, [replace(job, state="cancelled", try_again=True) for job in waiting])
        queue.add_requests(db, {job.stage for job in waiting})
        advance(study, db)
    return len(moves)


def clear_superseded(study: StudyStore, *, dry_run: bool) -> Cleared:
    with study.writing() as db:
        plan = Plan(read_snapshot(study, db))
        if any(job.state in ACTIVE for job in plan.snapshot.jobs.values()):
            raise InputError(
                "Jobs are under way, and may be reading old results. Wait for them, or cancel them."
            )
        keys = _superseded(plan)
        folders = [study.results / key for key in keys if (study.results / key).exists()]
        remains = [*study.results.glob(".discarded-*"), *(study.attempts / key for key in keys)]
        size = sum(file.stat().st_size for folder in folders + remains for file in folder.rglob("*"))
        if not dry_run:
            delete_results(db, keys)
            queue.delete_jobs(db, keys)
            remains += filter(None, map(set_aside, folders))
    if not dry_run:
        for folder in remains:
            shutil.rmtree(folder, ignore_errors=True)
    return Cleared(len(folders), size / 1e9)


def _superseded(plan: Plan) -> list[str]:
    """Only what a current result has replaced, or whose subject is gone from a stage that is up to date."""
    steps = {name: plan.steps(stage) for name, stage in STAGES.items()}
    wanted = {step.job.key for own in steps.values() for step in own.values() if step.job}
    settled = {
        name
        for name, stage in STAGES.items()
        if all(
            step.state in ("current", "skipped")
            for needed in stage.with_needs
            for step in steps[needed].values()
        )
    }

    def is_replaced(stage: str, subject: str) -> bool:
        step = steps.get(stage, {}).get(subject)
        return step.state == "current" if step else stage in settled

    about = {key: (result.stage, result.subject) for key, result in plan.snapshot.results.items()}
    about |= {key: (job.stage, job.subject) for key, job in plan.snapshot.jobs.items()}
    return [
        key for key, (stage, subject) in about.items() if key not in wanted and is_replaced(stage, subject)
    ]
