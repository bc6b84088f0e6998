"""The measure stage: every usable scan is outlined alone, and then measured among its fruit's others."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.ct.anatomy.agreement import guides
from core.ct.anatomy.signs import Signs
from core.ct.resolution import blurred_measurements
from core.ct.volume import Volume
from db.corrections import IMPORTED, Correction
from db.scans import Scan
from jobs.planning.plan import Derived, Plan, Stage, Step, held_up
from jobs.planning.scopes import scans_alone, volumes_alone
from jobs.planning.work import Job, PlannedJob, Skipped, Waiting
from jobs.stages import reconstruct, register
from jobs.stages.measuring import Measure, Measured, labels_in
from jobs.stages.outline import Outline, other_scan, outlining
from jobs.stages.register import Fit
from jobs.stages.signs import ReadSigns, reading_signs, scan_at_removal, signs_subject

NO_BASELINE = (
    "There is no usable scan from on or before the start of storage, so there is no darkened volume."
)
LATE_BASELINE = "An earlier scan of the fruit is left out, so changes are counted from this one."
REJECTED = "Its outline was rejected. Import a mask, or undo that."
NO_LENDER = "Its own outline was set aside, and no other scan of the fruit has a sound one. Import a mask."
OUTDATED_CORRECTION = (
    "It was imported again with other files or another size, so its corrections no longer apply."
)


class _Planned(NamedTuple):
    """Of one apple."""

    basis: object
    """All that its steps follow from, but for how far their jobs are."""
    steps: list[Step]


class _Flags(NamedTuple):
    before_measuring: list[str]
    of_measurements: list[str]


def planned_jobs(plan: Plan) -> Iterator[Step]:
    for planned in plan.once(_by_apple).values():
        yield from planned.steps


def once_for_apple(plan: Plan, derive: Callable[[Plan, str], Derived], apple_id: str) -> Derived:
    """Derives anew only if the apple's dates, scans, flags or measurements may have changed."""
    plan = plan.within(scans_alone)
    basis = plan.once(_by_apple)[apple_id], plan.within(volumes_alone).once(_volume_flags, apple_id)
    return plan.kept(derive, apple_id, basis=basis)


def _by_apple(plan: Plan) -> dict[str, _Planned]:
    snapshot, volumes, found = plan.snapshot, plan.within(volumes_alone), {}
    for apple_id, scans in snapshot.series.items():
        basis: object = (
            snapshot.apples[apple_id],
            snapshot.settings.trial.tolerance_days,
            [snapshot.corrections.get(scan.scan_id) for scan in scans],
            volumes.once(_volumes_of, apple_id),
        )
        steps = plan.kept(_steps_of_apple, apple_id, basis=basis, holds=plan.still_stand)
        found[apple_id] = _Planned(basis, steps)
    return found


def _volumes_of(plan: Plan, apple_id: str) -> object:
    """All that measuring reads of an apple's reconstructions and registration."""
    scans = [(scan, plan.result(reconstruct.STAGE, scan.scan_id)) for scan in plan.snapshot.series[apple_id]]
    return scans, register.step_of(plan, apple_id).pending, register.fits_of(plan, apple_id)


def _steps_of_apple(plan: Plan, apple_id: str) -> list[Step]:
    scans, fits = plan.snapshot.series[apple_id], register.fits_of(plan, apple_id)
    obstacles = {scan: obstacle for scan in scans if (obstacle := _obstacle_to(plan, scan))}
    usable = [fits[scan.scan_id] for scan in scans if scan not in obstacles]
    return [plan.step_for(planned) for planned in (*obstacles.values(), *_jobs_of_usable(plan, usable))]


def _obstacle_to(plan: Plan, scan: Scan) -> Waiting | Skipped | None:
    subject, title = str(scan.scan_id), scan.title
    if plan.snapshot.apples[scan.apple_id].excluded:
        return Skipped(subject, title, "The apple is excluded.")
    if register.step_of(plan, scan.apple_id).pending:
        return Waiting(subject, title)
    fit = register.fits_of(plan, scan.apple_id).get(scan.scan_id)
    if fit is None:
        failed = "registration" if plan.result(reconstruct.STAGE, scan.scan_id) else "reconstruction"
        return Skipped(subject, title, f"Its {failed} failed.")
    if not fit.usable:
        return Skipped(
            subject, title, "Its registration is flagged. Accept the scan, or move it to its apple."
        )
    if is_rejected(plan, scan):
        return Skipped(subject, title, REJECTED)
    return None


def _jobs_of_usable(plan: Plan, fits: list[Fit]) -> Iterator[PlannedJob]:
    jobs = {fit.scan: outlining(plan, fit.scan) for fit in fits}
    yield from jobs.values()
    outlines = {scan: plan.step_for(job) for scan, job in jobs.items()}
    if any(step.pending for step in outlines.values()):
        yield from (Waiting(str(fit.scan.scan_id), fit.scan.title) for fit in fits)
        return
    removal = scan_at_removal(plan.snapshot, fits[0].scan.apple_id) if fits else None
    if removal and removal in outlines and outlines[removal].result:
        yield reading_signs(removal, jobs[removal])
    chosen = _guides(plan, [fit for fit in fits if outlines[fit.scan].result], outlines)
    first: tuple[Fit, Step] | None = None
    for fit in fits:
        planned = _measuring(plan, fit, outlines, chosen.get(fit.scan), first)
        step = plan.step_for(planned)
        if first is None and (step.pending or step.result):
            first = fit, step
        yield planned


def _guides(plan: Plan, fits: list[Fit], outlines: dict[Scan, Step]) -> dict[Scan, Fit]:
    """By scan: the scan whose outline corrects its own, because they disagree or because a person says so."""
    qualities = [Outline.summary_of(result).quality for fit in fits if (result := outlines[fit.scan].result)]
    found = guides(qualities, [fit.scale for fit in fits])
    lenders = [
        fit
        for fit, quality in zip(fits, qualities, strict=True)
        if (quality.reliable or imported_for(plan, fit.scan)) and not _borrows(plan, fit.scan)
    ]
    chosen = {}
    for fit, guide in zip(fits, found, strict=True):
        if _borrows(plan, fit.scan):
            if lenders:
                chosen[fit.scan] = min(
                    lenders, key=lambda other: abs(other.scan.scan_date - fit.scan.scan_date)
                )
        elif guide is not None and not _borrows(plan, fits[guide].scan):
            chosen[fit.scan] = fits[guide]
    return chosen


def _measuring(
    plan: Plan, fit: Fit, outlines: dict[Scan, Step], guide: Fit | None, first: tuple[Fit, Step] | None
) -> PlannedJob:
    scan, subject = fit.scan, str(fit.scan.scan_id)
    if hold := held_up(subject, [outlines[scan], *(first[1:] if first else ())], scan.title):
        return hold
    if guide is None and _borrows(plan, scan):
        return Skipped(subject, scan.title, NO_LENDER)
    corrections, made = corrections_of(plan, scan), reconstruct.reconstruction_of(plan, scan)
    assert made
    own, lent = imported_for(plan, scan), imported_for(plan, guide.scan) if guide else None
    work = Measure(
        volume=reconstruct.key_of(plan, scan.scan_id),
        voxels=made.voxels,
        outline=outlines[scan].key,
        guide=other_scan(plan, fit, guide, outlines[guide.scan].key) if guide else None,
        guide_mask=lent.file if lent else None,
        borrows_outline=_borrows(plan, scan),
        first=other_scan(plan, fit, first[0], first[1].key) if first else None,
        has_baseline=bool(first and _is_before_storage(plan, first[0].scan)),
        mask=own.file if own else None,
        mask_has_lesions=bool(own and own.kind == "imported mask"),
        rejected_patches=tuple(each.file or "" for each in corrections if each.kind == "rejected patch"),
    )
    return Job(subject, scan.title, work)


def corrections_of(plan: Plan, scan: Scan) -> list[Correction]:
    """The corrections that count. An imported mask says everything, so it replaces those before it."""
    if scan.scan_id not in plan.snapshot.corrections:
        return []
    own = [each for each in plan.snapshot.corrections[scan.scan_id] if each.suits(scan)]
    masks = [number for number, each in enumerate(own) if each.kind in IMPORTED]
    return own[masks[-1] :] if masks else own


def imported_for(plan: Plan, scan: Scan) -> Correction | None:
    return next((each for each in corrections_of(plan, scan) if each.kind in IMPORTED), None)


def is_rejected(plan: Plan, scan: Scan) -> bool:
    return _verdict_on_outline(plan, scan) == "rejected outline"


def _borrows(plan: Plan, scan: Scan) -> bool:
    return _verdict_on_outline(plan, scan) == "borrowed outline"


def _verdict_on_outline(plan: Plan, scan: Scan) -> str | None:
    kinds = (each.kind for each in reversed(corrections_of(plan, scan)))
    return next((kind for kind in kinds if kind != "rejected patch"), None)


def _is_before_storage(plan: Plan, scan: Scan) -> bool:
    """Without storage dates, a fruit's first scan is taken to be."""
    return plan.snapshot.timing(scan).stage in ("before storage", None)


def _first_measured(plan: Plan, apple_id: str) -> Scan | None:
    steps = ((scan, step_of(plan, scan)) for scan in plan.snapshot.series[apple_id])
    return next((scan for scan, step in steps if step.pending or step.result), None)


def baseline_of(plan: Plan, apple_id: str) -> Scan | None:
    """The scan from which the apple's changes are counted."""
    first = _first_measured(plan, apple_id)
    return first if first and _is_before_storage(plan, first) else None


def _flags(plan: Plan, step: Step) -> list[str]:
    scan = plan.snapshot.scans_by_id.get(int(step.subject)) if step.subject.isdigit() else None
    if scan is None or step.result is None:
        return []
    return list(once_for_apple(plan, _gathered_flags, scan.apple_id)[scan.scan_id].of_measurements)


def _own_flags(plan: Plan, scan: Scan) -> list[str]:
    flags, series = step_of(plan, scan).flags, plan.snapshot.series[scan.apple_id]
    if len(series) > 1 and scan is _first_measured(plan, scan.apple_id):
        if not _is_before_storage(plan, scan):
            flags.append(NO_BASELINE)
        elif scan is not series[0] and plan.snapshot.timing(scan).stage is None:
            flags.append(LATE_BASELINE)
    if scan.scan_id in plan.snapshot.corrections and not corrections_of(plan, scan):
        flags.append(OUTDATED_CORRECTION)
    return flags


STAGE = Stage(
    "measure",
    (Outline, Measure, ReadSigns),
    planned_jobs,
    scope=scans_alone,
    needs=(register.STAGE,),
    flags=_flags,
)


def step_of(plan: Plan, scan: Scan) -> Step:
    """The step that measures a scan, which must be one that counts."""
    return plan.steps(STAGE)[str(scan.scan_id)]


def measurement_of(plan: Plan, scan: Scan) -> Measured | None:
    result = plan.result(STAGE, scan.scan_id)
    return Measure.summary_of(result) if result else None


def signs_of(plan: Plan, scan: Scan) -> Signs | None:
    """Those of a scan at removal, unless a person has found its own outline wanting."""
    result = plan.result(STAGE, signs_subject(scan))
    return ReadSigns.summary_of(result).signs if result and not _borrows(plan, scan) else None


def labels_of(plan: Plan, scan: Scan) -> Volume | None:
    result = plan.result(STAGE, scan.scan_id)
    return labels_in(plan.folder(result, "touched")) if result else None


def flags_of(plan: Plan, scan: Scan) -> list[str]:
    """Everything that is flagged about a scan, from its reconstruction to its measurements."""
    flags = once_for_apple(plan, _gathered_flags, scan.apple_id)[scan.scan_id]
    return flags.before_measuring + flags.of_measurements


def _volume_flags(plan: Plan, apple_id: str) -> dict[int, _Flags]:
    """These also rest on other apples' scans, and on the settings."""
    found, volumes, fits = {}, plan.steps(reconstruct.STAGE), register.fits_of(plan, apple_id)
    for scan in plan.snapshot.scans_by_apple[apple_id]:
        flags, fit = list(reconstruct.STAGE.flags(plan, volumes[str(scan.scan_id)])), fits.get(scan.scan_id)
        if fit and fit.problem:
            flags.append(register.flag_of(plan, fit) + (" It has been accepted." if fit.accepted else ""))
        blurred = blurred_measurements(reconstruct.voxel_mm_of(plan, scan))
        found[scan.scan_id] = _Flags(flags, [blurred] if blurred else [])
    return found


def _gathered_flags(plan: Plan, apple_id: str) -> dict[int, _Flags]:
    found, of_volumes = {}, plan.within(volumes_alone).once(_volume_flags, apple_id)
    for scan in plan.snapshot.scans_by_apple[apple_id]:
        step, of_volume = plan.steps(STAGE).get(str(scan.scan_id)), of_volumes[scan.scan_id]
        set_aside = [step.reason] if step and step.reason in (REJECTED, NO_LENDER) else []
        own = _own_flags(plan, scan) + of_volume.of_measurements if step and step.result else []
        found[scan.scan_id] = _Flags(of_volume.before_measuring + set_aside, own)
    return found
