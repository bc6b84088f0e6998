"""The quick half of importing trays: one scan for each named fruit."""

from dataclasses import replace

from core.ct.trays.naming import LEFT_OUT
from core.ct.trays.place import TrayPlace
from core.errors import InputError
from core.formats.trees.apple_ids import KnownIds
from core.trial import scan_problem
from db.apples import add_unknown_apples
from db.changes import record_changes
from db.history import FreeIds, recorded
from db.records import Connection
from db.scans import Scan, changes_of_scan, delete_scan, read_scans, save_scans, tray_columns
from jobs.actions.importing.earlier_corrections import EarlierCorrections
from jobs.actions.importing.tray_options import SeenTray, TrayImport, TrayReport, TraySurvey


def add_trays(db: Connection, survey: TraySurvey, options: TrayImport) -> TrayReport:
    earlier, ids, source = EarlierCorrections(db), FreeIds(db, "scans"), str(options.path)
    held = {scan.scan_id: scan for scan in read_scans(db)}
    report = TrayReport(what="scans", dry_run=options.dry_run, notes=survey.notes, trays=survey.trays)
    contents, paths = (
        {getattr(tray.scan.raw, part) for tray in survey.trays} for part in ("fingerprint", "path")
    )
    outdated, other_days = {}, set()
    for scan in held.values():
        if scan.files_fingerprint in contents or scan.path in paths:
            outdated[scan.fingerprint if scan.place else str(scan.scan_id)] = scan
        else:
            other_days.add((scan.apple_id, scan.scan_date))
    filed, problems = [], []
    for tray in survey.trays:
        for position, found in tray.apples.items():
            if found.apple_id == LEFT_OUT:
                continue
            new = _scan_of(tray, position, found.apple_id, options)
            if old := outdated.pop(new.fingerprint, None):
                new = _updated(old, new, earlier, report.notes)
            elif earlier.leaves_out(f"{new.path}, position {position}", new.fingerprint, new.apple_id):
                continue
            else:
                new = replace(new, scan_id=ids.take(new.fingerprint))
            if (apple := earlier.apples.get(new.apple_id)) and (
                problem := scan_problem(apple, new.scan_date)
            ):
                problems.append(f"{new.path}: {problem}")
            filed.append(new)
    if problems:
        raise InputError(*problems)
    changed = [scan for scan in filed if scan != held.get(scan.scan_id)]
    report.unchanged = len(filed) - len(changed)
    for scan in changed:
        old = held.get(scan.scan_id)
        before = f", which was {old.title}" if old and old.title != scan.title else ""
        (report.updated if old else report.added).append(f"{scan.title} from {scan.origin}{before}")
    report.notes += [
        f"The scan of {old.title}, from {old.origin}, is taken out." for old in outdated.values()
    ]
    report.notes += [
        f"{scan.origin}: {scan.title} has another scan. The one imported later counts."
        for scan in changed
        if (scan.apple_id, scan.scan_date) in other_days
    ]
    unknown = list(dict.fromkeys(scan.apple_id for scan in changed if scan.apple_id not in earlier.apples))
    report.notes += [*earlier.notes(), *_new_apples(unknown, KnownIds(earlier.apples))]
    if not options.dry_run:
        with recorded(db, "import trays", source):
            for old in outdated.values():
                delete_scan(db, old, only_as=(), source=source)
            add_unknown_apples(db, unknown, source=source)
            save_scans(db, changed)
            entries = [
                entry for scan in changed for entry in changes_of_scan(held.get(scan.scan_id), scan, source)
            ]
            record_changes(db, entries)
    return report


def _scan_of(tray: SeenTray, position: int, apple_id: str, options: TrayImport) -> Scan:
    raw = tray.scan.raw
    return Scan(
        0,
        apple_id,
        tray.day,
        tray.scan.label,
        **raw.model_dump() | tray_columns(raw.fingerprint, TrayPlace(tray.scan.name, position, tray.spots)),
        chosen=False,
        filed_as=apple_id,
        date_given=options.scan_date is not None,
    )


def _updated(old: Scan, new: Scan, earlier: EarlierCorrections, notes: list[str]) -> Scan:
    """Only another name than at the last import overrules a person's move."""
    new = replace(new, scan_id=old.scan_id, date_given=old.date_given or new.date_given)
    if new.apple_id == earlier.present_id(old.filed_as):
        if old.apple_id != new.apple_id:
            notes.append(
                f"{old.origin}: you filed it as {old.title}, and that stands. To change it, use "
                "`pomescope scans move`."
            )
        new = replace(new, apple_id=old.apple_id, filed_as=old.filed_as)
    return replace(new, chosen=old.chosen and new.title == old.title)


def _new_apples(unknown: list[str], known: KnownIds) -> list[str]:
    """Among known apples a new one may be a slip of the hand."""
    hints = [f"{new} (most like {like})" if (like := known.most_like(new)) else new for new in unknown]
    return [f"{'NEW APPLES' if known else 'New apples'}: {', '.join(hints)}."] if unknown else []
