"""The slow half of importing scans: finding them and checking their files, with no database."""

import math
from collections.abc import Sequence
from datetime import date

from core.errors import MENDABLE, InputError, problems_of
from core.formats.projections.reader import read_projection_scan
from core.formats.trees.scan_tree import FoundScan, ScanTree, find_scans
from core.formats.volumes.reader import describe_ready_volume
from core.progress import Progress
from jobs.actions.importing.scan_options import ReadOptions, ScanImport, ScanSurvey, SurveyedScan
from jobs.planning.fingerprint import fingerprint
from jobs.planning.raw_scan import RawScan


def survey_scans(options: ScanImport, progress: Progress) -> ScanSurvey:
    tree = _tree_of(options)
    survey = ScanSurvey(notes=[f"skipped: {entry.path}: {entry.reason}" for entry in tree.skipped])
    _check_flags_fit(options, tree.scans)
    for number, found in enumerate(tree.scans):
        progress(number / len(tree.scans), f"checking {found.path.name}")
        try:
            survey.scans.append(
                _surveyed(found, options, survey.notes, alone=found.path.resolve() == options.path.resolve())
            )
        except MENDABLE as error:
            survey.problems.extend(problems_of(error))
    return survey


def describe_scan(
    found: FoundScan, options: ReadOptions, *, alone: bool
) -> tuple[RawScan, date | None, tuple[str, ...]]:
    """Checks a scan's files. Also returns the date in them, and notes for the user."""
    path = found.path.resolve()
    if found.kind == "projections":
        scan = read_projection_scan(path, profile=options.profile)
        geometry = scan.geometry
        raw = RawScan(
            kind="projections",
            path=str(path),
            fingerprint=fingerprint(scan.files),
            voxel_mm=geometry.voxel_mm,
            voxels=geometry.rows * geometry.columns**2,
            units="attenuation",
            profile=scan.profile,
            simulated=scan.simulated,
        )
        return raw, scan.scan_date, scan.notes
    ready = describe_ready_volume(path, voxel_mm=options.voxel_mm, overrule=alone)
    raw = RawScan(
        kind="volume",
        path=str(path),
        fingerprint=fingerprint(ready.files),
        voxel_mm=ready.voxel_mm,
        stated_voxel_mm=options.voxel_mm,
        voxel_overrules=alone and options.voxel_mm is not None,
        voxels=math.prod(ready.shape),
        units=options.units or "grey",
        simulated=ready.simulated,
    )
    return raw, ready.scan_date, ready.notes


def _tree_of(options: ScanImport) -> ScanTree:
    try:
        return find_scans(options.path, date_order=options.date_order)
    except InputError:
        # A date that is given makes an unclear one in a lone scan's name harmless.
        if options.scan_date and len((tree := find_scans(options.path, read_dates=False)).scans) == 1:
            return tree
        raise


def _check_flags_fit(options: ScanImport, scans: Sequence[FoundScan]) -> None:
    """A flag that would file a whole tree under one apple or one day is a slip."""
    names, dates = ({getattr(scan, part) for scan in scans} - {None} for part in ("apple_id", "scan_date"))
    if options.apple_id is not None and not options.apple_id.strip():
        raise InputError("The apple's id is empty. Type one, or leave it out.")
    if options.apple_id and len(names) > 1:
        raise InputError(f"{options.path} holds scans of {len(names)} apples. Leave out --apple.")
    if options.scan_date and len(dates) > 1:
        raise InputError(f"{options.path} holds scans of {len(dates)} days. Leave out --date.")


def _surveyed(found: FoundScan, options: ScanImport, notes: list[str], *, alone: bool) -> SurveyedScan:
    raw, date_in_files, scan_notes = describe_scan(found, options, alone=alone)
    name = " ".join((options.apple_id or found.apple_id or "").split())
    sources = {"given": options.scan_date, "in its name": found.scan_date, "in its files": date_in_files}
    dates = {source: day for source, day in sources.items() if day}
    problems = []
    if not name:
        problems.append(f"{found.path}: its name does not say which apple it is. Add --apple ID.")
    if not dates:
        problems.append(f"{found.path}: neither its name nor its files give a date. Add --date YYYY-MM-DD.")
    if problems:
        raise InputError(*problems)
    scan_date = next(iter(dates.values()))
    if len(set(dates.values())) > 1:
        listed = ", ".join(f"{day} {source}" for source, day in dates.items())
        notes.append(f"{found.path}: its dates disagree ({listed}). {scan_date} is used.")
    notes.extend(f"{found.path}: {note}" for note in scan_notes)
    return SurveyedScan(name=name, scan_date=scan_date, label=found.label, raw=raw)
