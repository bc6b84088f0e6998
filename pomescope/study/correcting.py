"""Corrections that people make to a study. Each is recorded as one change, which can be undone."""

from dataclasses import replace

from pydantic import StrictInt

from core.errors import InputError
from core.trial import scan_problem
from core.wording import listed
from db.apples import read_apples, save_apples
from db.changes import change, record_changes
from db.checks import set_accepted
from db.photos import delete_photo, read_photos
from db.scans import Scan, changes_of_scan, delete_scan, save_scans
from db.snapshot import Snapshot, read_snapshot
from db.thermal import ThermalImage, changes_of_image, delete_image, save_images
from jobs.planning.plan import Plan
from jobs.stages.register import check_key, fits_of
from pomescope.arguments import Day, checked
from pomescope.lookup import ImageName, find_apple, find_image, find_scan
from pomescope.study.handle import Handle


class Correcting(Handle):
    @checked
    def exclude(self, apple: str, reason: str) -> None:
        """Leaves `apple` out of all results, for a `reason` that the report shows."""
        if not reason.strip():
            raise InputError(f"Say why apple {apple} is excluded.")
        self._set_exclusion(apple, reason.strip())

    @checked
    def include(self, apple: str) -> None:
        """Takes an excluded `apple` back into the results."""
        self._set_exclusion(apple, None)

    def _set_exclusion(self, apple_id: str, reason: str | None) -> None:
        with self._changing("include" if reason is None else "exclude") as db:
            apple = find_apple(read_apples(db), apple_id)
            changed = replace(apple, excluded=reason is not None, exclusion_reason=reason)
            save_apples(db, [changed], source=self._interface)

    @checked
    def accept_scan(self, apple: str, date: Day, *, undo: bool = False) -> Scan:
        """Lets the flagged scan of `apple` on `date` into the results, and returns it.

        `undo` flags it again.
        """
        with self._changing("flag again" if undo else "accept a scan") as db:
            plan = Plan(read_snapshot(self._store, db))
            scan = find_scan(plan.snapshot, apple, date)
            fit = fits_of(plan, apple).get(scan.scan_id)
            if fit is None or not fit.problem:
                raise InputError(
                    f"The scan of {scan.title} has no flagged registration, so there is nothing to accept."
                )
            key, what = check_key(scan, fit.reference), f"registration of {scan.scan_date}"
            set_accepted(db, key, not undo, apple_id=apple, what=what, source=self._interface)
        return scan

    @checked
    def move_scan(
        self, apple: str, date: Day, *, to: str, swap: bool = False, scan_id: int | None = None
    ) -> Scan:
        """Files the scan of `apple` on `date` under the apple `to`, and returns it as it was.

        `swap` also brings that apple's scan of the day here. `scan_id` picks among several scans of the day.
        """
        with self._changing("swap scans" if swap else "move a scan") as db:
            snapshot = read_snapshot(self._store, db)
            scan = find_scan(snapshot, apple, date, scan_id)
            if to == apple:
                raise InputError(f"The scan of {scan.title} is that apple's already.")
            moves = {scan: to}
            if swap:
                theirs = _of_that_day(snapshot, to, scan)
                if not theirs:
                    raise InputError(f"Apple {to} has no scan on {scan.scan_date} to swap with.")
                moves[theirs[-1]] = apple
            for moved, owner in moves.items():
                if problem := scan_problem(find_apple(snapshot.apples, owner), moved.scan_date):
                    raise InputError(problem)
                refiled = replace(moved, apple_id=owner, chosen=False)
                save_scans(db, [refiled])
                record_changes(db, changes_of_scan(moved, refiled, self._interface))
        return scan

    @checked
    def choose_scan(self, apple: str, date: Day, *, scan_id: int | None = None) -> Scan:
        """Makes `scan_id` the scan that counts among those of `apple` on `date`, and returns it."""
        with self._changing("choose a scan") as db:
            snapshot = read_snapshot(self._store, db)
            scan = find_scan(snapshot, apple, date, scan_id)
            that_day = _of_that_day(snapshot, apple, scan)
            save_scans(db, [replace(other, chosen=other == scan) for other in that_day])
            what = f"scan in use on {scan.scan_date}"
            record_changes(db, [change(apple, what, that_day[-1].scan_id, scan.scan_id, self._interface)])
        return scan

    @checked
    def remove_scan(self, apple: str, date: Day, *, scan_id: int | None = None) -> Scan:
        """Takes the scan of `apple` on `date`, or `scan_id` of that day, out of the study, and returns it.

        Its raw files stay.
        """
        with self._changing("remove a scan") as db:
            scan = find_scan(read_snapshot(self._store, db), apple, date, scan_id)
            delete_scan(db, scan, source=self._interface)
        return scan

    @checked
    def remove_photo(self, apple: str, file: str) -> None:
        """Takes a photograph of `apple` out of the study. `file` is its name, or that of the study's copy."""
        with self._changing("remove a photograph") as db:
            own = [photo for photo in read_photos(db) if photo.apple_id == apple]
            photos = [photo for photo in own if file in (photo.file, photo.name)]
            if len(photos) != 1:
                choices = listed([photo.file if photos else photo.name for photo in photos or own]) or "none"
                raise InputError(
                    f"Apple {apple} has {len(photos) or 'no'} photographs {file}. Choose from: {choices}."
                )
            delete_photo(db, photos[0], source=self._interface)

    @checked
    def set_grade(self, image: ImageName, grade: StrictInt | None) -> None:
        """Corrects the given `grade` of a thermal `image`, named by its `image_id` or the end of its path."""
        with self._changing("grade") as db:
            snapshot = read_snapshot(self._store, db)
            held = find_image(snapshot, image)
            if grade is not None and grade not in snapshot.grade_names:
                grades = ", ".join(map(str, snapshot.grade_names))
                raise InputError(f"{held.file}: {grade} is no grade. The grades are {grades}.")
            graded = replace(held, grade=grade)
            save_images(db, [graded])
            record_changes(db, changes_of_image(held, graded, self._interface))

    @checked
    def remove_image(self, image: ImageName) -> ThermalImage:
        """Takes a thermal `image`, named as for `set_grade`, out of the study, and returns it.

        Its file stays.
        """
        with self._changing("remove a thermal image") as db:
            held = find_image(read_snapshot(self._store, db), image)
            delete_image(db, held, source=self._interface)
        return held


def _of_that_day(snapshot: Snapshot, apple_id: str, scan: Scan) -> list[Scan]:
    return [each for each in snapshot.scans if (each.apple_id, each.scan_date) == (apple_id, scan.scan_date)]
