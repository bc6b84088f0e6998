"""Corrections that people make to a study. Each is one transaction, and is recorded."""

from dataclasses import replace
from datetime import date
from pathlib import PureWindowsPath

from core.errors import InputError
from core.trial import SCORES, Apple, scan_problem
from db.apples import read_apples, save_apples
from db.changes import change, record_changes
from db.checks import set_accepted
from db.records import Connection
from db.scans import Scan, delete_scan, read_scans, save_scans
from db.snapshot import Snapshot
from db.study import StudyStore
from db.thermal import ThermalImage, delete_image, read_images, save_images
from jobs.planning.plan import Plan
from jobs.stages.register import check_key, fits_of


def set_score(study: StudyStore, apple_id: str, rater: str, score: int | None, *, source: str) -> None:
    """None removes that rater's score."""
    if score is not None and score not in SCORES:
        raise InputError(f"Apple {apple_id}: {score} is no browning score. They run from 1 to 4.")
    rater = " ".join(rater.split())
    with study.writing() as db:
        apple = _apple(db, apple_id)
        scores = {name: given for name, given in {**apple.scores, rater: score}.items() if given is not None}
        save_apples(db, [replace(apple, scores=scores)], source=source)


def set_exclusion(study: StudyStore, apple_id: str, reason: str | None, *, source: str) -> None:
    """None takes the apple back into the results."""
    if reason is not None and not reason.strip():
        raise InputError(f"Say why apple {apple_id} is excluded.")
    with study.writing() as db:
        apple = replace(
            _apple(db, apple_id), excluded=reason is not None, exclusion_reason=reason and reason.strip()
        )
        save_apples(db, [apple], source=source)


def move_scan(study: StudyStore, scan_id: int, apple_id: str, *, swap: bool, source: str) -> None:
    """Files a mislabelled scan under the right apple. `swap` also moves that apple's scan of the day."""
    with study.writing() as db:
        scan = _scan(db, scan_id)
        if apple_id == scan.apple_id:
            raise InputError(f"The scan of {scan.title} is that apple's already.")
        moves = {scan: apple_id}
        if swap:
            theirs = _that_day(db, apple_id, scan.scan_date)
            if not theirs:
                raise InputError(f"Apple {apple_id} has no scan on {scan.scan_date} to swap with.")
            moves[theirs[-1]] = scan.apple_id
        for moved, owner in moves.items():
            if problem := scan_problem(_apple(db, owner), moved.scan_date):
                raise InputError(problem)
            save_scans(db, [replace(moved, apple_id=owner, chosen=False)])
            what, owners = f"apple of scan {moved.scan_id} ({moved.scan_date})", (moved.apple_id, owner)
            record_changes(db, [change(apple, what, moved.apple_id, owner, source) for apple in owners])


def choose_scan(study: StudyStore, scan_id: int, *, source: str) -> None:
    """Makes it the one that counts, among an apple's scans of one day."""
    with study.writing() as db:
        scan = _scan(db, scan_id)
        that_day = _that_day(db, scan.apple_id, scan.scan_date)
        save_scans(db, [replace(other, chosen=other == scan) for other in that_day])
        what = f"scan in use on {scan.scan_date}"
        record_changes(db, [change(scan.apple_id, what, that_day[-1].scan_id, scan_id, source)])


def remove_scan(study: StudyStore, scan_id: int, *, source: str) -> None:
    """The study forgets it. Its raw files stay."""
    with study.writing() as db:
        scan = _scan(db, scan_id)
        delete_scan(db, scan_id)
        record_changes(db, [change(scan.apple_id, f"scan of {scan.scan_date}", scan.path, None, source)])


def accept_scan(plan: Plan, scan: Scan, accepted: bool, *, source: str) -> None:
    """Lets a scan whose registration is flagged into the results, or takes that back."""
    fit = fits_of(plan, scan.apple_id).get(scan.scan_id)
    if fit is None or not fit.problem:
        raise InputError(
            f"The scan of {scan.title} has no flagged registration, so there is nothing to accept."
        )
    key, what = check_key(scan, fit.reference), f"registration of {scan.scan_date}"
    with plan.snapshot.study.writing() as db:
        set_accepted(db, key, accepted, apple_id=scan.apple_id, what=what, source=source)


def find_scan(snapshot: Snapshot, apple_id: str, day: date, scan_id: int | None = None) -> Scan:
    """The one that counts on that day, unless `scan_id` names another of that day."""
    if apple_id not in snapshot.apples:
        raise _no_such_apple(apple_id)
    scans = [scan for scan in snapshot.scans if scan.apple_id == apple_id]
    that_day = [scan for scan in scans if scan.scan_date == day]
    if not that_day:
        days = ", ".join(dict.fromkeys(str(scan.scan_date) for scan in scans)) or "none"
        raise InputError(f"Apple {apple_id} has no scan on {day}. Its scans: {days}.")
    if matching := [scan for scan in that_day if scan_id in (None, scan.scan_id)]:
        return matching[-1]
    numbers = ", ".join(str(scan.scan_id) for scan in that_day)
    raise InputError(f"Scan {scan_id} is not of apple {apple_id} on {day}. Its scans that day: {numbers}.")


def set_grade(study: StudyStore, image_id: int, grade: int | None, *, source: str) -> None:
    with study.writing() as db:
        image = _image(db, image_id)
        if grade != image.grade:
            save_images(db, [replace(image, grade=grade)])
            record_changes(db, [change(image.apple_id, f"grade of {image.file}", image.grade, grade, source)])


def remove_image(study: StudyStore, image_id: int, *, source: str) -> None:
    """The study forgets it. Its file stays."""
    with study.writing() as db:
        image = _image(db, image_id)
        delete_image(db, image_id)
        record_changes(db, [change(image.apple_id, "thermal image", image.path, None, source)])


def find_image(snapshot: Snapshot, name: str) -> ThermalImage:
    """By its file name, or as much of the end of its path as is unique."""
    images, wanted = snapshot.thermal_images, PureWindowsPath(name).parts
    paths = {image: PureWindowsPath(image.path) for image in images}
    for spelled in (paths, {image: path.with_suffix("") for image, path in paths.items()}):
        found = [image for image, path in spelled.items() if path.parts[-len(wanted) :] == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{name} could be {' or '.join(image.path for image in found[:5])}. Give more of its path."
            )
    raise InputError(f"The study has no thermal image {name}. The thermal_images table lists them.")


def _image(db: Connection, image_id: int) -> ThermalImage:
    if image := next((image for image in read_images(db) if image.image_id == image_id), None):
        return image
    raise InputError("That thermal image is no longer in the study.")


def _apple(db: Connection, apple_id: str) -> Apple:
    if apple := read_apples(db).get(apple_id):
        return apple
    raise _no_such_apple(apple_id)


def _scan(db: Connection, scan_id: int) -> Scan:
    if scan := next((scan for scan in read_scans(db) if scan.scan_id == scan_id), None):
        return scan
    raise InputError(f"Scan {scan_id} is no longer in the study.")


def _that_day(db: Connection, apple_id: str, day: date) -> list[Scan]:
    return [scan for scan in read_scans(db) if (scan.apple_id, scan.scan_date) == (apple_id, day)]


def _no_such_apple(apple_id: str) -> InputError:
    return InputError(f"The study has no apple {apple_id}. The `apples` table lists their ids.")
