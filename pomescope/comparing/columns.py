"""All that is known of each fruit, as columns that can be named in a comparison."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from functools import cached_property

import pandas as pd

from core.errors import InputError
from core.formats.sheets.own_numbers import holds_numbers
from core.trial import timing_of
from core.wording import listed
from jobs.planning.plan import Plan
from jobs.stages import measure
from pomescope.tables import ct
from pomescope.tables.groups import SHEET_COLUMNS, own_columns
from pomescope.tables.observations import observed_name, observed_units
from pomescope.tables.shortfall import results_lacking

DATE_COLUMNS = ("storage_start", "storage_end", "cut_date")
DURATIONS = ("storage_weeks", "shelf_days")
MOSTLY = 0.75
"""A column with this share of numbers among its different cells is meant to hold only numbers."""


class Columns:
    """Excluded apples are in none of them. Each column is a series by apple, without its empty cells."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.snapshot = plan, plan.snapshot
        self.apples = {name: apple for name, apple in self.snapshot.apples.items() if not apple.excluded}
        self.own = list(own_columns(self.apples.values()))
        self.observed = observed_units(self.snapshot)

    @cached_property
    def sheet(self) -> dict[str, pd.Series]:
        """The columns of the sheet that have any cells, as text, with the user's own first."""
        apples = self.apples.values()
        cells: dict[str, list[object]] = {
            **{name: [getattr(apple, name) for apple in apples] for name in SHEET_COLUMNS + DATE_COLUMNS},
            "storage_weeks": [apple.storage_weeks for apple in apples],
            "shelf_days": [
                a.storage_end and a.cut_date and (a.cut_date - a.storage_end).days for a in apples
            ],
        }
        own: dict[str, list[object]] = {name: [a.extra.get(name) for a in apples] for name in self.own}
        cells = own | {name: each for name, each in cells.items() if name not in own}
        columns = {name: pd.Series(each, list(self.apples), object).dropna() for name, each in cells.items()}
        return {name: _as_text(name, column) for name, column in columns.items() if len(column)}

    @cached_property
    def measurements(self) -> pd.DataFrame:
        return ct.measurements(self._plan)

    @cached_property
    def scored(self) -> list[str]:
        return [name for name in self.snapshot.outcomes if len(self.scores(name))]

    @cached_property
    def assumed_start(self) -> date | None:
        """If no apple has a start of storage: the first date of any scan or observation."""
        if any(apple.storage_start for apple in self.apples.values()):
            return None
        scanned = (scan.scan_date for scan in self.snapshot.counted_scans if scan.apple_id in self.apples)
        observed = (each.date for each in self.snapshot.observations if each.apple_id in self.apples)
        return min((*scanned, *observed), default=None)

    def timing_notes(self) -> list[str]:
        if not self.assumed_start:
            return []
        return [
            f"No apple has a storage_start, so storage is taken to begin on the first date, "
            f"{self.assumed_start}. If it did not, add that column to the sheet."
        ]

    def find(self, given: str, *, also: Iterable[str] = ()) -> str:
        """Gives the name that is meant, in any case. `also` has further names."""
        names = [*also, *self.sheet, *self.snapshot.outcomes, *self.observed, *ct.MEASURES, "apple_id"]
        spellings = {name.casefold(): name for name in reversed(names)} | {"weeks of storage": DURATIONS[0]}
        found = given if given in names else spellings.get(given.strip().casefold())
        if (found := found or observed_name(self.observed, given)) in names:
            return str(found)
        known = listed(names[: names.index(ct.MEASURES[0])], most=30)
        raise InputError(
            f"No apple has a value for {given!r}. Choose from: {known}, or a column of the measurements "
            "table."
        )

    def is_dated(self, name: str) -> bool:
        """Tells whether it is a measurement or an observation, which a fruit can have several of."""
        is_measured = name in ct.MEASURES and (name not in self.own or bool(self.snapshot.series))
        return name in self.observed or is_measured

    def shortfall(self, names: Iterable[str]) -> tuple[str, ...]:
        """Says so if any of these is a measurement, and some scans have no current one."""
        if not any(name in ct.MEASURES for name in names):
            return ()
        return tuple(filter(None, [results_lacking(self._plan, measure.STAGE)]))

    def is_amount(self, name: str) -> bool:
        """Tells whether its numbers are surely amounts, and no names of groups."""
        return self.is_dated(name) or name in DURATIONS

    def scores(self, name: str) -> pd.Series:
        return pd.Series({key: apple.score(name) for key, apple in self.apples.items()}, dtype=float).dropna()

    def cells(self, name: str) -> pd.Series:
        """As text. Of a measurement or an observation, each fruit's first value that is reliable."""
        if name == "apple_id":
            return pd.Series(list(self.apples), list(self.apples), str)
        if name in self.snapshot.outcomes:
            return self.scores(name).map(_plain)
        if self.is_dated(name):
            rows = self.dated(name).dropna(subset="value")
            return rows[rows.reliable].groupby("apple_id").value.first().map(_plain)
        return self.sheet[name]

    def dated(self, name: str) -> pd.DataFrame:
        """The values in order of date, with `apple_id`, `scan_date`, `flag`, `reliable` and their timing."""
        if name in self.observed:
            found = [each for each in self.snapshot.observations if each.name == name]
            cells = [(each.apple_id, each.date, each.value) for each in found if each.apple_id in self.apples]
            rows = pd.DataFrame(cells, columns=["apple_id", "scan_date", "value"])
            return self._timed(rows.assign(flag=None, reliable=True))
        rows = self._timed_measurements.assign(value=self._timed_measurements[name])
        if name.endswith("_mean") and len(rows):  # Means in different units cannot be compared.
            rows = rows.assign(value=rows.value.where(rows.units == rows.units.mode()[0]))
        return rows

    @cached_property
    def _timed_measurements(self) -> pd.DataFrame:
        return self._timed(self.measurements)

    def _timed(self, rows: pd.DataFrame) -> pd.DataFrame:
        apples, days = self.apples, self.snapshot.settings.trial.tolerance_days
        if start := self.assumed_start:
            apples = {key: replace(apple, storage_start=start) for key, apple in apples.items()}
        occasions = zip(rows.apple_id.tolist(), rows.scan_date, strict=True)
        timings = [
            # A fruit that goes straight to the shelf is both before storage and at removal.
            vars(timing_of(apples[key], day, tolerance_days=days))
            | {"removed": day == apples[key].storage_end}
            for key, day in occasions
        ]
        types = ct.TIMING | {"removed": "bool"}
        timed = pd.DataFrame(timings, rows.index, list(types)).astype(types)
        return rows.assign(**timed).sort_values("scan_date", kind="stable")


def as_numbers(name: str, cells: pd.Series, *, needed: bool) -> pd.Series | None:
    """Gives None for a column of names, unless numbers are `needed`. Text among numbers is refused."""
    numbers = pd.to_numeric(cells, errors="coerce").where(lambda each: each.abs() < float("inf"))
    text = cells[numbers.isna()]
    if text.empty:
        return numbers.astype(float)
    if numbers.nunique() >= MOSTLY * cells.nunique() or (needed and len(text) < len(cells) / 2):
        places = listed([f"{cell!r} for apple {apple}" for apple, cell in text.items()], most=3)
        raise InputError(
            f"{name} has text among its numbers: {places}. Correct or empty those cells in the sheet, and "
            "import it again."
        )
    if needed:
        raise InputError(
            f"{name} holds text, such as {text.iloc[0]!r}, and an outcome must be numbers. To compare its "
            "groups, give it as --by."
        )
    return None


def apples_named(apple_ids: Collection[str]) -> str:
    return f"apple{'s' if len(apple_ids) > 1 else ''} {listed(list(apple_ids))}"


def _as_text(name: str, column: pd.Series) -> pd.Series:
    """2 and 2.0 are one group."""
    cells = column.map(str)
    return cells.map(_plain) if holds_numbers(name, set(cells)) else cells


def _plain(number: float | str) -> str:
    return f"{float(number):.15g}"
