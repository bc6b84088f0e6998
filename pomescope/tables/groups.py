"""Apples grouped by score, by length of storage, or by any column of the sheet."""

from collections.abc import Iterable

import pandas as pd

from core.formats.sheets.own_numbers import holds_numbers
from core.name_order import natural_order
from core.trial import BROWN_FROM, Apple
from jobs.planning.plan import Plan
from pomescope.tables.building import typed_table

ALL_FRUIT = "nothing"
NOT_GIVEN = "not given"
BY_SCORE = ("brown or healthy", "browning score")
SHEET_COLUMNS = ("cultivar", "orchard", "harvest_date", "temperature_c", "o2_kpa", "co2_kpa")


def own_columns(apples: Iterable[Apple]) -> dict[str, set[str]]:
    """The different cells in each of the user's own columns."""
    cells: dict[str, set[str]] = {}
    for apple in apples:
        for header, cell in apple.extra.items():
            cells.setdefault(header, set()).add(cell)
    return cells


def grouping_columns(plan: Plan, *, scores: bool) -> list[str]:
    apples = plan.snapshot.apples.values()
    filled = [name for name in SHEET_COLUMNS if any(getattr(apple, name) is not None for apple in apples)]
    first = [*BY_SCORE, "weeks of storage"] if scores else []
    return list(dict.fromkeys([*first, ALL_FRUIT, *filled, *own_columns(apples)]))


def grouped_apples(plan: Plan, column: str) -> pd.DataFrame:
    """Those that are not excluded."""
    cells = own_columns(plan.snapshot.apples.values()).get(column, set())
    # 2 and 2.0 are one group.
    numbers = {cell: f"{float(cell):.15g}" for cell in cells} if holds_numbers(column, cells) else {}
    rows = (
        {
            "apple_id": apple.apple_id,
            "group": numbers.get(group := _group_of(apple, column), group),
            "browning_score": apple.browning_score,
            "storage_weeks": apple.storage_weeks,
        }
        for apple in plan.snapshot.apples.values()
        if not apple.excluded
    )
    return typed_table(
        rows, {"apple_id": "str", "group": "str", "browning_score": "Int64", "storage_weeks": "Int64"}
    )


def with_groups(scans: pd.DataFrame, apples: pd.DataFrame) -> pd.DataFrame:
    return scans.merge(apples[["apple_id", "group", "browning_score"]])


def group_sizes(rows: pd.DataFrame) -> dict[str, int]:
    sizes = rows.groupby("group").apple_id.nunique()
    return {group: int(sizes[group]) for group in in_order(sizes.index)}


def in_order(groups: Iterable[str]) -> list[str]:
    """Numbers by their size, so that -1 comes before 0.25 and that before 0.5; names as people count them."""
    names = sorted(groups, key=natural_order)
    given = [name for name in names if name != NOT_GIVEN]
    if holds_numbers("", set(given)):
        given.sort(key=float)
    return given + [name for name in names if name == NOT_GIVEN]


def _group_of(apple: Apple, column: str) -> str:
    score, weeks = apple.browning_score, apple.storage_weeks
    if column in BY_SCORE and score is None:
        return "not scored"
    derived = {
        ALL_FRUIT: "all",
        "brown or healthy": "brown" if score and score >= BROWN_FROM else "healthy",
        "browning score": f"score {score}",
        "weeks of storage": None if weeks is None else f"{weeks} weeks",
    }
    value = (derived | {name: getattr(apple, name) for name in SHEET_COLUMNS} | {**apple.extra}).get(column)
    return NOT_GIVEN if value is None else str(value)
