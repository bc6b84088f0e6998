"""Aligning each apple's scans, and naming the likely apple of a scan that fits badly."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from core.ct.transform import Similarity
from core.errors import InputError
from core.formats.volumes.itk_transform import read_itk_transform, write_itk_transform
from db.results import Result, Summary
from db.scans import Scan
from jobs.planning.plan import Plan, Stage, Step, Wish
from jobs.planning.work import Demand, Job, Skipped, Waiting, Work, Workspace
from jobs.stages import reconstruct
from jobs.stages.reconstruct import key_of, preview_in, scan_demand, volume_in

IDENTIFYING = "likely apples"


class Register(Work):
    volumes: dict[int, str]
    """Reconstructions by scan, in date order."""
    method: Literal["fast", "paper"]
    voxels: int

    def demand(self) -> Demand:
        return scan_demand(self.voxels, 40 if self.method == "paper" else 6)

    def run(self, workspace: Workspace) -> Summary:
        from core.ct.registration.identity import signature
        from core.ct.registration.series import register_series

        folders = [workspace.results / key for key in self.volumes.values()]
        series = register_series(list(map(volume_in, folders)), self.method, progress=workspace.progress)
        fits = {}
        for scan_id, fit in zip(self.volumes, series.registrations, strict=True):
            file = workspace.output / f"{scan_id}.tfm"
            write_itk_transform(fit.transform, file)
            fits[scan_id] = {
                "rotation_deg": fit.transform.rotation_deg,
                "scale": fit.transform.scale,
                "correlation": fit.correlation,
                "problem": fit.problem,
                "digest": hashlib.sha256(file.read_bytes()).hexdigest()[:16],
            }
        with suppress(InputError):  # Without a fruit it is no candidate for a mislabelled scan.
            np.save(workspace.output / "signature.npy", signature(preview_in(folders[series.reference])))
        return {"reference": list(self.volumes)[series.reference], "fits": fits}


class Identify(Work):
    flagged: dict[int, tuple[str, str]]
    """By scan: its present apple, and its reconstruction."""
    references: dict[str, tuple[str, str]]
    """By apple: its registration, and the reconstruction of its reference scan."""

    def inputs(self) -> list[str]:
        return [registration for registration, _ in self.references.values()]

    def run(self, workspace: Workspace) -> Summary:
        from core.ct.registration.identity import likely_apple

        results = workspace.results
        files = {apple: results / keys[0] / "signature.npy" for apple, keys in self.references.items()}
        signatures = {apple: np.load(file) for apple, file in files.items() if file.exists()}
        likely = {}
        for number, (scan_id, (own, volume)) in enumerate(self.flagged.items()):
            workspace.progress(number / len(self.flagged), "Comparing flagged scans with other apples")
            others = {apple: numbers for apple, numbers in signatures.items() if apple != own}
            likely[scan_id] = others and likely_apple(
                preview_in(results / volume),
                others,
                lambda apple: preview_in(results / self.references[apple][1]),
            )
        return {"likely": {scan_id: apple for scan_id, apple in likely.items() if apple}}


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


def wishes(plan: Plan) -> Iterator[Wish]:
    steps = {}
    for apple_id, scans in plan.snapshot.series.items():
        wish = _wish_for(plan, apple_id, scans)
        steps[apple_id] = plan.step_for(wish)
        yield wish
    yield from _identifying(plan, steps)


def _wish_for(plan: Plan, apple_id: str, scans: list[Scan]) -> Wish:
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
        voxels=max(result.summary["voxels"] for result in done.values()),
    )
    return Job(subject, title, work)


def _identifying(plan: Plan, steps: dict[str, Step]) -> Iterator[Wish]:
    done = {apple_id: step.result for apple_id, step in steps.items() if step.result}
    flagged = {
        int(scan_id): (apple_id, key_of(plan, scan_id))
        for apple_id, result in done.items()
        for scan_id, fit in result.summary["fits"].items()
        if fit["problem"]
    }
    if not flagged or len(steps) == 1:
        return
    title = "flagged scans against other apples"
    if any(step.pending for step in steps.values()):
        yield Waiting(IDENTIFYING, title)
        return
    references = {
        apple: (result.key, key_of(plan, result.summary["reference"])) for apple, result in done.items()
    }
    yield Job(IDENTIFYING, title, Identify(flagged=flagged, references=references))


def _open_flags(plan: Plan, step: Step) -> list[str]:
    if step.subject == IDENTIFYING:
        return []
    fits = fits_of(plan, step.subject.removeprefix(_subject("")))
    return [flag_of(plan, fit) for fit in fits.values() if not fit.usable]


STAGE = Stage("register", (Register, Identify), wishes, needs=(reconstruct.STAGE,), flags=_open_flags)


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
    reference, accepted = scans[result.summary["reference"]], plan.snapshot.accepted_checks
    return {
        scan_id: Fit(scan, reference, result, **fit, accepted=check_key(scan, reference) in accepted)
        for scan_id, scan in scans.items()
        if (fit := result.summary["fits"].get(str(scan_id)))
    }


def check_key(scan: Scan, reference: Scan) -> str:
    """Names the two raw scans, so that an acceptance outlives a new calibration."""
    return f"registration {scan.scan_id} {scan.fingerprint} {reference.fingerprint}"


def likely_apple_of(plan: Plan, scan: Scan) -> str | None:
    result = plan.result(STAGE, IDENTIFYING)
    return result.summary["likely"].get(str(scan.scan_id)) if result else None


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
