"""Each scan's anatomy and measurements, and its change since the fruit's before-storage scan."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from core.ct.anatomy.regions import Anatomy, read_anatomy, write_anatomy
from core.ct.transform import Similarity
from core.ct.volume import Units
from db.results import ResultKey
from db.scans import Scan
from jobs.planning.plan import Plan, Stage, Step
from jobs.planning.work import Demand, Job, PlannedJob, Skipped, Summary, Waiting, Work, Workspace
from jobs.stages import reconstruct, register
from jobs.stages.reconstruct import Reconstruct, scan_demand, volume_in
from jobs.stages.register import Fit, transform_in

ANATOMY = "anatomy.npz"
CUT_OFF = "The fruit reaches the edge of the volume. If part of it is missing, its volume reads too small."
NO_BASELINE = "There is no usable scan from on or before storage_start, so there is no darkened volume."


class Earlier(BaseModel):
    """An earlier scan of the same fruit, and how it lies against a later one."""

    model_config = ConfigDict(frozen=True)

    volume: ResultKey
    measured: ResultKey
    registration: ResultKey
    scan_ids: tuple[int, int]
    """The earlier scan, then the later."""
    digests: tuple[str, str]
    """Stand for `registration` in keys."""

    def transform(self, results: Path) -> Similarity:
        """From the earlier scan to the later."""
        to_earlier, to_later = (transform_in(results / self.registration, scan) for scan in self.scan_ids)
        return to_later @ to_earlier.inverse()


class Measured(Summary):
    """The fields of `core.ct.anatomy.measurements.Measurements`, and what has changed."""

    units: Units
    fruit_ml: float
    core_ml: float
    inner_ml: float
    outer_ml: float
    cavity_ml: float
    fruit_mean: float
    core_mean: float | None
    inner_mean: float | None
    outer_mean: float | None
    radial_profile: tuple[float | None, ...]
    levels: tuple[float, float]
    """Air and flesh."""
    darkened_ml: float | None = None
    brightened_ml: float | None = None


class Measure(Work[Measured]):
    volume: ResultKey
    voxels: int
    before: Earlier | None

    not_in_key: ClassVar[dict[str, Any]] = {"before": {"registration"}}

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 5)

    def run(self, workspace: Workspace) -> Measured:
        from core.ct.anatomy.changes import changes
        from core.ct.anatomy.labelling import find_anatomy
        from core.ct.anatomy.measurements import measure

        results = workspace.results
        workspace.progress(0, "Finding the fruit and its core")
        volume = volume_in(results / self.volume)
        anatomy = find_anatomy(volume)
        write_anatomy(anatomy, workspace.output / ANATOMY)
        workspace.progress(0.5, "Measuring")
        summary = Measured(
            **asdict(measure(volume, anatomy)),
            levels=(anatomy.air, anatomy.flesh),
            flags=(CUT_OFF,) if anatomy.reaches_edge_of(volume) else (),
        )
        if before := self.before:
            workspace.progress(0.7, "Comparing with the earlier scan")
            earlier = volume_in(results / before.volume), anatomy_in(results / before.measured)
            found = changes(*earlier, volume, anatomy, before.transform(results))
            return summary.model_copy(
                update={"darkened_ml": found.darkened_ml, "brightened_ml": found.brightened_ml}
            )
        return summary


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    for apple_id, scans in plan.snapshot.series.items():
        fits = register.fits_of(plan, apple_id)
        baseline = baseline_of(plan, apple_id, fits)
        first: tuple[Fit, Step] | None = None
        for scan in scans:
            planned = _job_for(plan, scan, fits.get(scan.scan_id), first)
            if baseline and scan is baseline.scan:
                first = baseline, plan.step_for(planned)
            yield planned


def baseline_of(plan: Plan, apple_id: str, fits: dict[int, Fit]) -> Fit | None:
    """The first usable scan, if it was taken before storage or the apple has no storage dates."""
    first = next((fit for fit in fits.values() if fit.usable), None)
    return first if first and plan.snapshot.timing(first.scan).stage in ("before storage", None) else None


def earlier_than(plan: Plan, later: Fit, earlier: Fit, measured: ResultKey) -> Earlier:
    return Earlier(
        volume=reconstruct.key_of(plan, earlier.scan.scan_id),
        measured=measured,
        registration=later.result.key,
        scan_ids=(earlier.scan.scan_id, later.scan.scan_id),
        digests=(earlier.digest, later.digest),
    )


def _job_for(plan: Plan, scan: Scan, fit: Fit | None, first: tuple[Fit, Step] | None) -> PlannedJob:
    subject, title = str(scan.scan_id), scan.title
    volume = plan.result(reconstruct.STAGE, scan.scan_id)
    if plan.snapshot.apples[scan.apple_id].excluded:
        return Skipped(subject, title, "The apple is excluded.")
    if register.step_of(plan, scan.apple_id).pending or (first and first[1].pending):
        return Waiting(subject, title)
    if volume is None or fit is None:
        return Skipped(subject, title, f"Its {'registration' if volume else 'reconstruction'} failed.")
    if not fit.usable:
        return Skipped(
            subject, title, "Its registration is flagged. Accept the scan, or move it to its apple."
        )
    before = earlier_than(plan, fit, first[0], first[1].result.key) if first and first[1].result else None
    return Job(
        subject,
        title,
        Measure(volume=volume.key, voxels=Reconstruct.summary_of(volume).voxels, before=before),
    )


def _flags(plan: Plan, step: Step) -> list[str]:
    return [*step.flags, NO_BASELINE] if step.subject in plan.once(_first_without_baseline) else step.flags


def _first_without_baseline(plan: Plan) -> set[str]:
    """One scan of each such apple, which is where it is said."""
    firsts: set[str] = set()
    for apple_id, scans in plan.snapshot.series.items():
        measured = (str(scan.scan_id) for scan in scans if plan.result(STAGE, scan.scan_id))
        if len(scans) > 1 and not baseline_of(plan, apple_id, register.fits_of(plan, apple_id)):
            firsts.update(islice(measured, 1))
    return firsts


STAGE = Stage("measure", (Measure,), planned_jobs, needs=(register.STAGE,), flags=_flags)


def measurement_of(plan: Plan, scan: Scan) -> Measured | None:
    result = plan.result(STAGE, scan.scan_id)
    return Measure.summary_of(result) if result else None


def anatomy_in(folder: Path) -> Anatomy:
    return read_anatomy(folder / ANATOMY)
