"""Tables of what was imported, typed and queued."""

import pandas as pd

from core.formats.sheets.own_numbers import holds_numbers
from core.statistics.agreement import Agreement, rater_agreement
from db.apples import PLAIN_FIELDS
from db.changes import Change, read_changes
from jobs.planning.plan import Plan
from jobs.stages import reconstruct
from pomescope.tables.building import record_table, typed_table
from pomescope.tables.groups import own_columns

APPLE_COLUMNS = [*PLAIN_FIELDS[:-2], "browning_score", *PLAIN_FIELDS[-2:]]
SCAN_COLUMNS = {
    "apple_id": "str",
    "scan_date": "object",
    "stage": "str",
    "storage_days": "Int64",
    "shelf_days": "Int64",
    "voxel_mm": "float64",
    "at_cutting": "bool",
    "scan_id": "int64",
    "in_use": "bool",
    "label": "str",
    "kind": "str",
    "units": "str",
    "profile": "str",
    "calibration": "str",
    "flag": "str",
    "path": "str",
}


def apples(plan: Plan) -> pd.DataFrame:
    """Imports again as a sheet, to the same values."""
    everyone = plan.snapshot.apples.values()
    raters = sorted({rater for apple in everyone for rater in apple.scores})
    rater_columns = {rater: f"score_{rater}" for rater in raters if raters != [""]}
    extras = own_columns(everyone)
    rows = (
        {**apple.extra}
        | {name: getattr(apple, name) for name in APPLE_COLUMNS}
        | {column: apple.scores.get(rater) for rater, column in rater_columns.items()}
        for apple in everyone
    )
    numbers = dict.fromkeys(("temperature_c", "o2_kpa", "co2_kpa"), "float64")
    scores = dict.fromkeys(("browning_score", *rater_columns.values()), "Int64")
    types = dict.fromkeys([*APPLE_COLUMNS, *scores, *extras], "object") | numbers | scores
    table = typed_table(rows, types)
    for name, cells in extras.items():
        if name not in (*APPLE_COLUMNS, *scores) and holds_numbers(name, cells):
            whole = all(cell.lstrip("+-").isdecimal() for cell in cells)
            table[name] = table[name].astype("float64").astype("Int64" if whole else "float64")
    return table


def raters(plan: Plan) -> pd.DataFrame:
    """Quadratically weighted kappa for each pair of raters."""
    pairs = rater_agreement(apple.scores for apple in plan.snapshot.apples.values() if not apple.excluded)
    return record_table(pairs, Agreement)


def scans(plan: Plan) -> pd.DataFrame:
    snapshot = plan.snapshot
    in_use = {scan.scan_id for scan in snapshot.counted_scans}
    position = {apple_id: number for number, apple_id in enumerate(snapshot.apples)}
    rows = []
    for scan in sorted(snapshot.scans, key=lambda scan: position[scan.apple_id]):
        step = plan.steps(reconstruct.STAGE)[str(scan.scan_id)]
        made = reconstruct.reconstruction_of(plan, scan)
        rows.append(
            vars(scan)
            | vars(snapshot.timing(scan))
            | (vars(made) if made else {})
            | {"in_use": scan.scan_id in in_use, "flag": " ".join(reconstruct.STAGE.flags(plan, step))}
        )
    return typed_table(rows, SCAN_COLUMNS)


def changes(plan: Plan, apple_id: str | None = None) -> pd.DataFrame:
    with plan.snapshot.study.reading() as db:
        return record_table(read_changes(db, apple_id), Change)


def jobs(plan: Plan) -> pd.DataFrame:
    records = plan.snapshot.jobs.values()
    columns = {"job_id": "int64", "stage": "str", "state": "str", "attempts": "int64", "seconds": "float64"}
    return typed_table(map(vars, records), columns | {"title": "str", "error": "str"}).round({"seconds": 2})
