"""Numbers taken of apples by hand, such as weight or firmness: bringing them in, and taking them out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from core.errors import InputError
from core.formats.dates import DateOrder
from db.apples import read_apples
from db.observations import read_stored_observations, save_observations
from pomescope.arguments import Day, Location, as_date, as_path, checked
from pomescope.lookup import find_apple
from pomescope.study.handle import Handle

if TYPE_CHECKING:
    from core.formats.sheets.reader import Sheet
    from jobs.actions.importing.sheet import SheetReport


class Observing(Handle):
    @checked
    def import_observations(
        self,
        file: Location,
        *,
        map: Mapping[str, str] | None = None,
        name: str | None = None,
        date: Day | None = None,
        date_order: DateOrder | None = None,
        worksheet: str | None = None,
        id_from: Sequence[str] | str = (),
        skip_bad: bool = False,
        drop_missing: bool = False,
        dry_run: bool = False,
    ) -> "SheetReport":
        """Imports numbers by apple and date from a CSV or Excel `file`, and returns what changed.

        `map` says what headers mean, such as `{"Day": "date", "Gewicht": "Weight (g)", "Tray": "ignore"}`.
        `name` and `date` are for numbers to which the sheet gives none. `date_order`, `worksheet` and
        `id_from` are those of `import_sheet`. `skip_bad` imports the sound cells despite others. What an
        earlier version of the sheet held and this one does not is listed, and `drop_missing` drops it. A
        `dry_run` changes nothing.
        """
        from core.formats.sheets.observation_sheet import read_observation_sheet
        from core.formats.sheets.refusal import counted_by_column
        from jobs.actions.importing.observations import add_observations
        from pomescope.tables.ct import MEASURES

        try:
            sheet = read_observation_sheet(
                as_path(file),
                mapping=map or {},
                name=name,
                day=None if date is None else as_date(date),
                date_order=date_order,
                worksheet=worksheet,
                id_from=[id_from] if isinstance(id_from, str) else id_from,
            )
        except InputError as error:
            raise InputError(*counted_by_column(error.problems)) from error
        reserved = {"incidence", *MEASURES, *self._snapshot.outcomes}
        with self._store.writing() as db:
            report = add_observations(
                db, sheet, reserved=reserved, skip_bad=skip_bad, drop_missing=drop_missing, dry_run=dry_run
            )
        if not dry_run:
            self._protect(as_path(file))
        self._tell(*report.notes)
        return report

    @checked
    def preview_observations(self, file: Location, *, worksheet: str | None = None) -> "Sheet":
        """Returns the rows of `file`, or of one `worksheet` in it, and what each column is taken for."""
        from core.formats.sheets.observation_columns import OBSERVATION_COLUMNS
        from core.formats.sheets.reader import read_sheet

        return read_sheet(as_path(file), OBSERVATION_COLUMNS, worksheet=worksheet)

    @checked
    def remove_observations(self, name: str, *, apple: str | None = None, date: Day | None = None) -> int:
        """Takes out the observations of a `name`, or only those of an `apple` or a `date`, and counts them.

        Importing the same values again leaves them out.
        """
        from pomescope.tables.observations import find_observed

        day = None if date is None else as_date(date)
        with self._changing("remove observations") as db:
            if apple is not None:
                find_apple(read_apples(db), apple)
            standing = [each for each in read_stored_observations(db).values() if not each.removed]
            meant = find_observed({each.name: each.unit for each in standing}, name)
            chosen = [
                replace(each, removed=True)
                for each in standing
                if each.name == meant and apple in (None, each.apple_id) and day in (None, each.date)
            ]
            if not chosen:
                whose, when = f" of apple {apple}" if apple else "", f" on {day}" if day else ""
                raise InputError(f"There is no {meant}{whose}{when}. The `observations` table lists them.")
            save_observations(db, chosen, source=self._interface)
        return len(chosen)
