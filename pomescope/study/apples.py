"""Removing, renaming and merging whole apples."""

from collections import Counter
from dataclasses import replace
from datetime import date

from core.errors import InputError
from core.trial import Apple, observation_problem, scan_problem
from core.wording import listed, shortened
from db.apples import (
    PLAIN_FIELDS,
    absorb_apple,
    changes_between,
    read_apples,
    remove_apple,
    rename_apple,
    save_apples,
)
from db.changes import record_changes
from db.observations import Observation, read_observations
from db.scans import read_scans
from pomescope.arguments import checked
from pomescope.lookup import find_apple
from pomescope.study.handle import Handle


class Relabelling(Handle):
    @checked
    def remove_apple(self, apple: str) -> None:
        """Takes `apple` out of the study with its scores, scans, images and observations.

        Raw files stay, and later imports leave the apple out.
        """
        with self._changing(f"remove an apple: {apple}") as db:
            find_apple(read_apples(db), apple)
            remove_apple(db, apple, source=self._interface)

    @checked
    def rename_apple(self, apple: str, new: str) -> None:
        """Gives `apple` the id `new`. It keeps its place in the splits, and imports know it by either id."""
        new = " ".join(new.split())
        if not new:
            raise InputError(f"Give apple {apple} a new id that is not empty.")
        with self._changing(f"rename an apple: {apple} to {new}") as db:
            apples = read_apples(db)
            find_apple(apples, apple)
            if new == apple:
                raise InputError(f"Apple {apple} has that id already.")
            if new in apples:
                raise InputError(
                    f"The study has an apple {new} already. To make them one, use `pomescope apples merge`."
                )
            rename_apple(db, apple, new, source=self._interface)

    @checked
    def merge_apple(self, apple: str, into: str) -> list[str]:
        """Makes `apple` part of the apple `into`, which gains its files and the values that it lacks itself.

        Where both have a value, that of `into` stands. Returns a note on each such clash.
        """
        if apple == into:
            raise InputError(f"Apple {apple} cannot be merged into itself.")
        with self._changing(f"merge apples: {apple} into {into}", scores=True) as db:
            apples = read_apples(db)
            twin, heir = find_apple(apples, apple), find_apple(apples, into)
            merged = _filled(heir, twin)
            scans = [scan for scan in read_scans(db) if scan.apple_id in (apple, into)]
            observed = [each for each in read_observations(db) if each.apple_id in (apple, into)]
            _check_dates(merged, {scan.scan_date for scan in scans}, {each.date for each in observed})
            # Recorded as typed over, so that the twin's row in an old sheet does not bring its values back.
            overruled = [
                entry
                for entry in changes_between(replace(twin, apple_id=into), merged, self._interface)
                if entry.old_value is not None and (entry.field, entry.old_value) != ("excluded", "False")
            ]
            absorb_apple(db, apple, into, source=self._interface)
            save_apples(db, [merged], source=self._interface)
            record_changes(db, overruled)
        notes = [
            f"Apple {into} keeps its {entry.field}, {entry.new_value or 'none'}. "
            f"Apple {apple} had {entry.old_value}."
            for entry in overruled
        ]
        notes += shortened(_clashes(observed, into), rest="observations that both had.")
        days = Counter(day for _, day in {(scan.apple_id, scan.scan_date) for scan in scans})
        if shared := [str(day) for day in sorted(days) if days[day] > 1]:
            notes.append(
                f"Both had a scan on {listed(shared)}, and only one a day counts. Pick it with "
                "`pomescope scans choose`."
            )
        self._tell(*notes)
        return notes


def _filled(heir: Apple, twin: Apple) -> Apple:
    lacking = [name for name in PLAIN_FIELDS if getattr(heir, name) is None and name != "exclusion_reason"]
    return replace(
        heir.with_ratings(twin.ratings | heir.ratings),
        **{name: getattr(twin, name) for name in lacking},
        extra={**twin.extra, **heir.extra},
    )


def _clashes(observations: list[Observation], into: str) -> list[str]:
    kept = {(each.name, each.date): each.value for each in observations if each.apple_id == into}
    return [
        f"Apple {into} keeps its {each.name} of {each.date}, {own:g}. "
        f"Apple {each.apple_id} had {each.value:g}."
        for each in observations
        if (own := kept.get((each.name, each.date), each.value)) != each.value
    ]


def _check_dates(apple: Apple, scan_dates: set[date], observed: set[date]) -> None:
    from core.formats.sheets.apple_sheet import date_order_problems

    late = [scan_problem(apple, day) for day in sorted(scan_dates)]
    late += [observation_problem(apple, day) for day in sorted(observed)]
    if problems := [*date_order_problems(apple.apple_id, vars(apple)), *filter(None, late)]:
        raise InputError("They cannot be one fruit, and were not merged:", *problems)
