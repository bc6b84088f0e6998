"""The table of observations, and the names by which they are asked for."""

from collections.abc import Mapping

import pandas as pd

from core.errors import InputError
from core.trial import timing_of
from db.snapshot import Snapshot
from jobs.planning.plan import Plan
from pomescope.tables.building import typed_table
from pomescope.tables.ct import TIMING

OBSERVED = {"apple_id": "str", "date": "object", "name": "str", "value": "float64", "unit": "str"}


def observations(plan: Plan, apple: str | None = None) -> pd.DataFrame:
    """`value` is the mean of that day's `readings`. The table imports again as a sheet."""
    snapshot, days = plan.snapshot, plan.snapshot.settings.trial.tolerance_days
    wanted = (each for each in snapshot.observations if apple in (None, each.apple_id))
    rows = (
        vars(each) | vars(timing_of(snapshot.apples[each.apple_id], each.date, tolerance_days=days))
        for each in wanted
    )
    return typed_table(rows, OBSERVED | {"readings": "int64"} | TIMING)


def observed_units(snapshot: Snapshot) -> dict[str, str]:
    """The unit of each name, in the order of the alphabet."""
    units = {each.name: each.unit for each in snapshot.observations}
    return {name: units[name] for name in sorted(units, key=str.casefold)}


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def observed_name(units: Mapping[str, str], given: str) -> str | None:
    """Finds the name that is meant, in any case and with or without its unit."""
    spellings = {text.casefold(): name for name in units for text in (with_unit(name, units[name]), name)}
    return spellings.get(given.casefold())


def find_observed(units: Mapping[str, str], given: str) -> str:
    if name := observed_name(units, given):
        return name
    raise InputError(f"There is no observation {given!r}. Choose from: {', '.join(units) or 'none yet'}.")
