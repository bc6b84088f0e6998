"""What all tables are made with."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import pandas as pd

from jobs.planning.plan import Plan


def typed_table(
    rows: Iterable[Mapping[str, object] | tuple[object, ...]], columns: dict[str, str]
) -> pd.DataFrame:
    """Has its columns and their types even when it has no rows. A mapping's other keys are dropped."""
    return pd.DataFrame(list(rows), columns=list(columns)).astype(columns)


def record_table(records: Iterable[Any], kind: Any) -> pd.DataFrame:
    """From instances of the dataclass `kind`."""
    return pd.DataFrame([vars(record) for record in records], columns=[field.name for field in fields(kind)])


def marked(plan: Plan, table: pd.DataFrame) -> pd.DataFrame:
    """Every table that leaves the study says whether it comes from simulated data."""
    return table.assign(simulated=plan.snapshot.simulated)
