"""The quick half of importing scans: checking a survey against the study, and writing it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.formats.trees.apple_ids import match_apple_id
from core.trial import Apple, scan_problem
from db.apples import add_unknown_apples, read_apples
from db.history import unused_id
from db.records import Connection
from db.scans import Scan, read_scans, save_scans
from jobs.actions.importing.report import ImportReport
from jobs.actions.importing.scan_options import ScanImport, ScanSurvey, SurveyedScan

SIZE_FIELDS = ("voxel_mm", "stated_voxel_mm", "voxel_overrules", "voxels")


def add_scans(db: Connection, survey: ScanSurvey, options: ScanImport) -> ImportReport:
    apples, problems = read_apples(db), list(survey.problems)
    known = _Known(read_scans(db), unused_id(db, "scans"))
    report = ImportReport(what="scans", dry_run=options.dry_run, notes=survey.notes)
    changed = []
    for surveyed in survey.scans:
        try:
            old, new = _reconciled(surveyed, known, apples, options)
        except InputError as error:
            problems.extend(f"{surveyed.raw.path}: {problem}" for problem in error.problems)
            continue
        if new == old:
            report.unchanged += 1
            continue
        (report.updated if old else report.added).append(f"{new.title} from {new.path}")
        report.notes.extend(known.notes_on(new) if old is None else ())
        known.add(new)
        changed.append(new)
    if problems and not (options.skip_bad and (changed or report.unchanged)):
        if changed:
            problems.append("Nothing was imported. To import only the sound scans, add --skip-bad.")
        raise InputError(*dict.fromkeys(problems))
    report.notes.extend(f"skipped: {problem}" for problem in problems)
    if unknown := dict.fromkeys(scan.apple_id for scan in changed if scan.apple_id not in apples):
        report.notes.append(f"New apples: {', '.join(unknown)}.")
    if not options.dry_run:
        add_unknown_apples(db, unknown, source=str(options.path))
        save_scans(db, changed)
    return report


class _Known:
    """The study's scans, indexed so that a tree of thousands is matched in linear time."""

    def __init__(self, scans: list[Scan], free_id: int) -> None:
        self.free_id = free_id
        self._by_day: dict[tuple[str, object], dict[int, Scan]] = {}
        self._by_contents: dict[str, Scan] = {}
        for scan in scans:
            self.add(scan)

    def add(self, scan: Scan) -> None:
        self._by_day.setdefault((scan.filed_as, scan.scan_date), {})[scan.scan_id] = scan
        self._by_contents[scan.fingerprint] = scan
        self.free_id = max(self.free_id, scan.scan_id + 1)

    def same_as(self, apple_id: str, surveyed: SurveyedScan) -> Scan | None:
        """The same folder again, perhaps changed, or the same files in another place."""
        that_day = self._by_day.get((apple_id, surveyed.scan_date), {}).values()
        same_path = [scan for scan in that_day if scan.path == surveyed.raw.path]
        same_files = [scan for scan in that_day if scan.fingerprint == surveyed.raw.fingerprint]
        return next(iter(same_path + same_files), None)

    def notes_on(self, new: Scan) -> list[str]:
        notes = []
        if (new.filed_as, new.scan_date) in self._by_day:
            notes.append(f"{new.path}: {new.title} has another scan. This later one counts.")
        if twin := self._by_contents.get(new.fingerprint):
            notes.append(
                f"{new.path}: {new.title} has the same files as {twin.title}. If that was a mistake, remove "
                "it with `pomescope scans remove`."
            )
        return notes


def _reconciled(
    surveyed: SurveyedScan, known: _Known, apples: dict[str, Apple], options: ScanImport
) -> tuple[Scan | None, Scan]:
    exact = options.apple_id or surveyed.name in apples
    apple_id = surveyed.name if exact else match_apple_id(surveyed.name, apples)
    raw = surveyed.raw.model_dump()
    if old := known.same_as(apple_id, surveyed):
        return old, replace(old, **raw | _earlier_flags(old, surveyed, options))
    if apple_id in apples and (problem := scan_problem(apples[apple_id], surveyed.scan_date)):
        raise InputError(problem)
    day, label = surveyed.scan_date, surveyed.label
    return None, Scan(known.free_id, apple_id, day, label, **raw, chosen=False, filed_as=apple_id)


def _earlier_flags(old: Scan, surveyed: SurveyedScan, options: ScanImport) -> dict[str, Any]:
    """Importing a grown tree again, without the first import's flags, does not undo them."""
    if old.kind != surveyed.raw.kind:
        return {}
    earlier: dict[str, Any] = {}
    if options.units is None:
        earlier["units"] = old.units
    if options.profile is None and old.profile:
        earlier["profile"] = old.profile
    if old.fingerprint == surveyed.raw.fingerprint:
        if options.voxel_mm is None or old.voxel_mm == surveyed.raw.voxel_mm:
            earlier |= {name: getattr(old, name) for name in SIZE_FIELDS}
        if old.path != surveyed.raw.path and Path(old.path).exists():
            earlier["path"] = old.path
    return earlier
