"""A plan that takes steps over from earlier ones says what a first plan would."""

import gc
import shutil
import weakref
from dataclasses import replace
from datetime import date, timedelta
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from core.errors import InputError
from db import queue
from db.records import next_id
from db.results import delete_results
from db.scans import save_scans
from jobs.planning.plan import Plan
from jobs.stages import measure, reconstruct, register
from jobs.stages.catalogue import STAGES
from jobs.stages.signs import scan_at_removal
from jobs.stages.thermal_masks import analyses
from pomescope.status import Status
from pomescope.tables import ct, thermal


def said_by(plan):
    steps = {
        name: [
            (step.subject, step.title, step.state, step.reason, step.job and step.job.key, step.result)
            for step in plan.steps(stage).values()
        ]
        for name, stage in STAGES.items()
    }
    status = Status(plan, list(STAGES.values()))
    flags = [measure.flags_of(plan, scan) for scan in plan.snapshot.scans]
    tables = [ct.measurements(plan), ct.radial_profiles(plan), thermal.images(plan)]
    return (steps, flags, status.notes, status.counts, status.stale), tables


def changes_to(cli):
    """Each is of another apple, and alters what the plan says."""
    study, plan = cli.library, cli.plan()
    apples, images = plan.snapshot.apples, plan.snapshot.thermal_images
    repeated = (scans for scans in plan.snapshot.series.values() if len(scans) > 2)

    def lose(stage, subject):
        shutil.rmtree(cli.study.results / plan.result(stage, subject).key)

    def fail(step):
        with cli.study.writing() as db:
            delete_results(db, [step.key])
            queue.update_jobs(db, [queue.JobRecord(**vars(step.record) | {"state": "failed", "error": "no"})])

    def shift_dates():
        """Its first scan is then in storage, and another is a day from its removal."""
        apple = next(apples[name] for name in reversed(apples) if scan_at_removal(plan.snapshot, name))
        start, end = apple.storage_start - timedelta(days=30), apple.storage_end - timedelta(days=1)
        sheet = f"apple_id,harvest_date,storage_start,storage_end\n{apple.apple_id},{start},{start},{end}\n"
        assert cli.sheet(sheet).code == 0

    def file_twice(scan):
        """That flags the scan as well, although nothing of its own apple has changed."""
        with cli.study.writing() as db:
            number, other = next_id(db, "scans", "scan_id"), next(iter(apples))
            save_scans(db, [replace(scan, scan_id=number, apple_id=other, scan_date=date(2020, 1, 1))])

    def redraw(image):
        mask = study.thermal_images.mask(image.image_id)
        study.redraw_mask(image.image_id, mask & np.roll(mask, 5, axis=0))
        study.run("thermal")

    def of_a_scan(change, number=1):
        scan = next(repeated)[number]
        return lambda: change(scan)

    return {
        "dates": shift_dates,
        "an exclusion": of_a_scan(lambda scan: study.exclude(scan.apple_id, "dropped")),
        "an undo": study.undo,
        "an outline": of_a_scan(lambda scan: study.reject_scan(scan.apple_id, scan.scan_date), 0),
        "a thermal image": lambda: study.leave_out_images(images[0].image_id),
        "the tolerance": lambda: study.configure("trial", tolerance_days=0),
        "a name": of_a_scan(lambda scan: study.rename_apple(scan.apple_id, "renamed")),
        "a failure": of_a_scan(lambda scan: fail(measure.step_of(plan, scan)), 0),
        "a measurement": of_a_scan(lambda scan: lose(measure.STAGE, scan.scan_id)),
        "a scan": of_a_scan(lambda scan: study.remove_scan(scan.apple_id, scan.scan_date)),
        "a registration": of_a_scan(lambda scan: lose(register.STAGE, f"apple {scan.apple_id}")),
        "a volume": of_a_scan(lambda scan: lose(reconstruct.STAGE, scan.scan_id), 0),
        "a scan filed twice": of_a_scan(file_twice),
        "a redrawn mask": lambda: redraw(images[1]),
        "the same mask again": lambda: redraw(images[1]),
        "how images are measured": lambda: study.configure("thermal", level_c=0.2),
        "how volumes are made": lambda: study.configure("reconstruct", margin_mm=7),
    }


def test_after_any_change_the_plan_is_that_of_a_new_process(finished):
    before, _ = said_by(finished.plan())
    for name, change in changes_to(finished).items():
        change()
        said, tables = said_by(finished.plan())
        with patch.object(Plan, "_latest", {}):
            afresh, fresh_tables = said_by(finished.plan())
        assert said == afresh, name
        assert said != before, name
        for table, fresh in zip(tables, fresh_tables, strict=True):
            pd.testing.assert_frame_equal(table, fresh)
        before = said


def test_a_change_to_one_apple_leaves_the_steps_of_the_others_in_place(measured):
    before = measured.plan().steps(measure.STAGE)
    measured.library.exclude("001", "dropped")
    plan = measured.plan()
    kept = {
        scan.apple_id
        for scan in plan.snapshot.counted_scans
        if measure.step_of(plan, scan) is before[str(scan.scan_id)]
    }
    assert kept == set(plan.snapshot.series) - {"001"}


def test_removing_a_scan_leaves_the_jobs_of_the_others_in_place(measured):
    plan = measured.plan()
    before, removed = plan.steps(reconstruct.STAGE), plan.snapshot.scans[-1]
    measured.library.remove_scan(removed.apple_id, removed.scan_date)
    steps = measured.plan().steps(reconstruct.STAGE)
    kept = {subject for subject, step in steps.items() if step.job is before[subject].job}
    assert kept == set(before) - {str(removed.scan_id)}


def test_the_job_of_a_scan_as_it_was_is_let_go(measured):
    scan = measured.plan().snapshot.scans[0]
    first = weakref.ref(measured.plan().steps(reconstruct.STAGE)[str(scan.scan_id)].job)
    for path in ("here", "there", "elsewhere"):
        with measured.study.writing() as db:
            save_scans(db, [replace(scan, path=f"/{path}")])
        assert measured.plan().steps(reconstruct.STAGE)[str(scan.scan_id)].job.work.raw.path == f"/{path}"
    gc.collect()
    assert first() is None


def test_damage_to_features_that_were_read_before_is_noticed(finished):
    plan = finished.plan()
    image = thermal.images(plan).image_id.iloc[0]
    (plan.folder(next(iter(analyses(plan).values()))) / "features.parquet").write_bytes(b"x")
    finished.library.leave_out_images(int(image))
    with pytest.raises(InputError, match="corrupt"):
        thermal.images(finished.plan())
