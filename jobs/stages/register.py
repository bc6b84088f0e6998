"""Aligning each apple's scans, and naming the likely apple of a scan that fits badly."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from core.ct.transform import Similarity
from core.errors import InputError
from core.formats.volumes.itk_transform import read_itk_transform, write_itk_transform
from db.results import Result, ResultKey
from db.scans import Scan
from jobs.planning.plan import Plan, Stage, Step
from jobs.planning.work import Demand, Job, PlannedJob, Skipped, Summary, Waiting, Work, Workspace
from jobs.stages import reconstruct
from jobs.stages.reconstruct import Reconstruct, key_of, preview_in, scan_demand, volume_in

IDENTIFYING = "likely apples"


class Alignment(BaseModel):
    model_config = ConfigDict(frozen=True)

    rotation_deg: float
    scale: float
    correlation: float
    problem: str
    digest: str


class Registered(Summary):
    reference: int
    fits: dict[int, Alignment]
    """By scan."""


class Register(Work[Registered]):
    volumes: dict[int, ResultKey]
    """Reconstructions by scan, in date order."""
    method: Literal["fast", "paper"]
    voxels: int

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 40 if self.method == "paper" else 6)

    def run(self, workspace: Workspace) -> Registered:
        from core.ct.registration.identity import signature
        from core.ct.registration.series import register_series

        folders = [workspace.results / key for key in self.volumes.values()]
        series = register_series(list(map(volume_in, folders)), self.method, progress=workspace.progress)
        fits = {}
        for scan_id, fit in zip(self.volumes, series.registrations, strict=True):
            file = workspace.output / f"{scan_id}.tfm"
            write_itk_transform(fit.transform, file)
            fits[scan_id] = Alignment(
                rotation_deg=fit.transform.rotation_deg,
                scale=fit.transform.scale,
                correlation=fit.correlation,
                problem=fit.problem,
                digest=hashlib.sha256(file.read_bytes()).hexdigest()[:16],
            )
        with suppress(InputError):  # Without a fruit it is no candidate for a mislabelled scan.
            np.save(workspace.output / "signature.npy", signature(preview_in(folders[series.reference])))
        return Registered(reference=list(self.volumes)[series.reference], fits=fits)


class Identified(Summary):
    likely: dict[int, str]
    """By flagged scan: the apple that it seems to show."""


class Identify(Work[Identified]):
    flagged: dict[int, tuple[str, ResultKey]]
    """By scan: its present apple, and its reconstruction."""
    references: dict[str, tuple[ResultKey, ResultKey]]
    """By apple: its registration, and the reconstruction of its reference scan."""

    def run(self, workspace: Workspace) -> Identified:
        from core.ct.registration.identity import likely_apple

        results = workspace.results
        files = {apple: results / keys[0] / "signature.npy" for apple, keys in self.references.items()}
        signatures = {apple: np.load(file) for apple, file in files.items() if file.exists()}
        likely = {}
        for number, (scan_id, (own, volume)) in enumerate(self.flagged.items()):
            workspace.progress(number / len(self.flagged), "Comparing flagged scans with other apples")
            others = {apple: numbers for apple, numbers in signatures.items() if apple != own}
            if not others:
                continue
            likely[scan_id] = likely_apple(
                preview_in(results / volume),
                others,
                lambda apple: preview_in(results / self.references[apple][1]),
            )
        return Identified(likely={scan_id: apple for scan_id, apple in likely.items() if apple})


@dataclass(frozen=True)
class Fit:
    """How one scan lies against its apple's reference scan."""

    scan: Scan
    reference: Scan
    result: Result
    rotation_deg: float
    scale: float
    correlation: float
    problem: str
    digest: str
    """Of the transform, which stays the same when the apple is registered again with a further scan."""
    accepted: bool

    @property
    def usable(self) -> bool:
        return not self.problem or self.accepted


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    steps = {}
    for apple_id, scans in plan.snapshot.series.items():
        planned = _job_for(plan, apple_id, scans)
        steps[apple_id] = plan.step_for(planned)
        yield planned
    yield from _identifying(plan, steps)


def _job_for(plan: Plan, apple_id: str, scans: list[Scan]) -> PlannedJob:
    subject = title = _subject(apple_id)
    steps = {scan.scan_id: plan.steps(reconstruct.STAGE)[str(scan.scan_id)] for scan in scans}
    if any(step.pending for step in steps.values()):
        return Waiting(subject, title)
    done = {scan_id: step.result for scan_id, step in steps.items() if step.result}
    if not done:
        return Skipped(subject, title, "No scan of it could be reconstructed.")
    work = Register(
        volumes={scan_id: result.key for scan_id, result in done.items()},
        method=plan.snapshot.settings.registration.method,
        voxels=max(Reconstruct.summary_of(result).voxels for result in done.values()),
    )
    return Job(subject, title, work)


def _identifying(plan: Plan, steps: dict[str, Step]) -> Iterator[PlannedJob]:
    done = {apple_id: step.result for apple_id, step in steps.items() if step.result}
    flagged = {
        scan_id: (apple_id, key_of(plan, scan_id))
        for apple_id, result in done.items()
        for scan_id, fit in Register.summary_of(result).fits.items()
        if fit.problem
    }
    if not flagged or len(steps) == 1:
        return
    title = "flagged scans against other apples"
    if any(step.pending for step in steps.values()):
        yield Waiting(IDENTIFYING, title)
        return
    references = {
        apple: (result.key, key_of(plan, Register.summary_of(result).reference))
        for apple, result in done.items()
    }
    yield Job(IDENTIFYING, title, Identify(flagged=flagged, references=references))


def _open_flags(plan: Plan, step: Step) -> list[str]:
    if step.subject == IDENTIFYING:
        return []
    fits = fits_of(plan, step.subject.removeprefix(_subject("")))
    return [flag_of(plan, fit) for fit in fits.values() if not fit.usable]


STAGE = Stage("register", (Register, Identify), planned_jobs, needs=(reconstruct.STAGE,), flags=_open_flags)


def step_of(plan: Plan, apple_id: str) -> Step:
    return plan.steps(STAGE)[_subject(apple_id)]


def fits_of(plan: Plan, apple_id: str) -> dict[int, Fit]:
    """By scan, in date order. Empty until the apple's registration is current."""
    known = plan.once(_fits_so_far)
    if apple_id not in known:
        known[apple_id] = _fits(plan, apple_id)
    return known[apple_id]


def _fits_so_far(plan: Plan) -> dict[str, dict[int, Fit]]:
    return {}


def _fits(plan: Plan, apple_id: str) -> dict[int, Fit]:
    result = plan.result(STAGE, _subject(apple_id))
    if result is None:
        return {}
    scans = {scan.scan_id: scan for scan in plan.snapshot.series[apple_id]}
    summary = Register.summary_of(result)
    reference, accepted = scans[summary.reference], plan.snapshot.accepted_checks
    return {
        scan_id: Fit(scan, reference, result, **vars(fit), accepted=check_key(scan, reference) in accepted)
        for scan_id, scan in scans.items()
        if (fit := summary.fits.get(scan_id))
    }


def check_key(scan: Scan, reference: Scan) -> str:
    """Names the two raw scans, so that an acceptance outlives a new calibration."""
    return f"registration {scan.scan_id} {scan.fingerprint} {reference.fingerprint}"


def likely_apple_of(plan: Plan, scan: Scan) -> str | None:
    result = plan.result(STAGE, IDENTIFYING)
    return Identify.summary_of(result).likely.get(scan.scan_id) if result else None


def flag_of(plan: Plan, fit: Fit) -> str:
    if not fit.problem:
        return ""
    likely = likely_apple_of(plan, fit.scan)
    swap = f" It looks like apple {likely}, so labels may have been swapped." if likely else ""
    return f"The scan of {fit.scan.scan_date} fits badly: {fit.problem}.{swap}"


def transform_in(folder: Path, scan_id: int) -> Similarity:
    """From the apple's reference scan to that one."""
    return read_itk_transform(folder / f"{scan_id}.tfm")


def _subject(apple_id: str) -> str:
    return f"apple {apple_id}"
