"""Keeping a study in order: following moved raw data, and clearing results that nothing needs."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import InputError
from core.wording import listed, shortened
from db import queue
from db.changes import change, record_changes
from db.history import recorded
from db.locations import moved_paths, replace_paths
from db.queue import ACTIVE
from db.result_folders import discard
from db.results import delete_results
from db.snapshot import read_snapshot, take_snapshot
from db.study import StudyStore
from jobs.planning.plan import Plan
from jobs.planning.raw_image import RawImage
from jobs.planning.raw_scan import RawScan
from jobs.queue.control import advance
from jobs.stages.catalogue import STAGES
from jobs.stages.train import Train


@dataclass(frozen=True)
class Cleared:
    """What cleaning a study deleted or, in a dry run, would delete."""

    titles: dict[str, list[str]]
    """By stage: what each result was about."""
    size_gb: float
    networks: list[str]
    """The superseded networks, which go only when that is asked for."""
    networks_deleted: bool

    @property
    def results(self) -> int:
        return sum(map(len, self.titles.values()))

    def lines(self) -> list[str]:
        lines = [
            f"{stage}, {len(titles)}: {listed(titles, separator='; ')}"
            for stage, titles in self.titles.items()
        ]
        if self.networks and self.networks_deleted:
            lines.append(f"Among them are trained networks: {', '.join(self.networks)}.")
        elif self.networks:
            lines.append(
                f"Trained networks are kept: {', '.join(self.networks)}. To delete them, add --networks."
            )
        return lines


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


def clear_superseded(study: StudyStore, *, networks: bool, dry_run: bool) -> Cleared:
    """Deletes folders before it writes to the database, so that it works on a full disk."""
    with study.reading() as db:  # Nobody can queue a job meanwhile.
        plan = Plan(read_snapshot(study, db))
        if any(job.state in ACTIVE for job in plan.snapshot.jobs.values()):
            raise InputError(
                "Jobs are under way, and may be reading old results. Wait for them, or cancel them."
            )
        superseded, results = _superseded(plan), plan.snapshot.results
        trained = [key for key in superseded if Train.made(key)]
        keys = [key for key in superseded if networks or key not in trained]
        folders = [study.results / key for key in keys if key in results]
        remains = [*study.results.glob(".discarded-*"), *(study.attempts / key for key in keys)]
        size = sum(file.stat().st_size for folder in folders + remains for file in folder.rglob("*"))
        if not dry_run:
            if not os.access(study.results, os.W_OK):
                study.require_writable()
            for folder in remains:
                shutil.rmtree(folder, ignore_errors=True)
            for folder in folders:
                discard(folder)
    if keys and not dry_run and not study.read_only:
        # An index that still names a deleted folder does no harm, so a disk that is still full is no failure.
        with suppress(InputError), study.writing() as db:
            active = {job.key for job in queue.read_active_jobs(db)}
            gone = [key for key in keys if key not in active and not (study.results / key).exists()]
            delete_results(db, gone)
            queue.delete_jobs(db, gone)
    titles: dict[str, list[str]] = {}
    for result in (results[key] for key in keys if key in results):
        job = plan.snapshot.jobs.get(result.key)
        titles.setdefault(result.stage, []).append(job.title if job else result.subject)
    names = sorted({results[key].subject for key in trained if key in results})
    return Cleared(titles, size / 1e9, names, networks_deleted=networks)


def _superseded(plan: Plan) -> list[str]:
    """Only what a current result has replaced, or whose subject is gone from a stage that is up to date."""
    steps = {name: plan.steps(stage) for name, stage in STAGES.items()}
    wanted = {step.job.key for own in steps.values() for step in own.values() if step.job}
    unfinished = {name for name, stage in STAGES.items() if plan.unfinished(stage)}
    settled = {name for name, stage in STAGES.items() if stage.with_needs.isdisjoint(unfinished)}

    def is_replaced(stage: str, subject: str) -> bool:
        step = steps.get(stage, {}).get(subject)
        return step.state == "current" if step else stage in settled

    about = {key: (result.stage, result.subject) for key, result in plan.snapshot.results.items()}
    about |= {key: (job.stage, job.subject) for key, job in plan.snapshot.jobs.items()}
    return [
        key for key, (stage, subject) in about.items() if key not in wanted and is_replaced(stage, subject)
    ]
