"""Tables of what was imported, typed and queued."""

import pandas as pd

from core.formats.sheets.own_numbers import holds_numbers
from core.formats.sheets.score_columns import rater_header
from core.statistics.agreement import Agreement, rater_agreement
from db.apples import PLAIN_FIELDS
from db.changes import Change, read_changes
from db.listed_changes import plainly
from jobs.planning.plan import Plan
from jobs.stages import reconstruct
from pomescope.tables.building import record_table, typed_table
from pomescope.tables.groups import own_columns, score_type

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
    "native_voxel_mm": "float64",
    "tray": "str",
    "position": "Int64",
}


def apples(plan: Plan) -> pd.DataFrame:
    """Imports again as a sheet, to the same values."""
    snapshot = plan.snapshot
    everyone, extras = snapshot.apples.values(), own_columns(snapshot.apples.values())
    ratings = sorted({rating for apple in everyone for rating in apple.ratings})
    named = {rating.outcome for rating in ratings if rating.rater}
    by_rater = {rater_header(rating): rating for rating in ratings if rating.outcome in named}
    # An own column of an outcome's name is one that cannot be read as its scores yet.
    outcomes = [outcome.name for outcome in snapshot.scored_outcomes if outcome.name not in extras]
    rows = (
        {**apple.extra}
        | {name: getattr(apple, name) for name in PLAIN_FIELDS}
        | {name: apple.score(name) for name in outcomes}
        | {header: apple.scores_by_rater(name).get(rater) for header, (name, rater) in by_rater.items()}
        for apple in everyone
    )
    numbers = dict.fromkeys(("temperature_c", "o2_kpa", "co2_kpa"), "float64")
    scores = {name: score_type(snapshot.outcomes[name]) for name in outcomes}
    scores |= {header: score_type(snapshot.outcomes[name]) for header, (name, _) in by_rater.items()}
    ours = [*PLAIN_FIELDS[:-2], *outcomes, *PLAIN_FIELDS[-2:], *by_rater]
    table = typed_table(rows, dict.fromkeys([*ours, *extras], "object") | numbers | scores)
    for name, cells in extras.items():
        if name not in ours and holds_numbers(name, cells):
            whole = all(cell.lstrip("+-").isdecimal() for cell in cells)
            table[name] = table[name].astype("float64").astype("Int64" if whole else "float64")
    return table


def raters(plan: Plan) -> pd.DataFrame:
    """Quadratically weighted kappa for each outcome and pair of raters."""
    included = [apple for apple in plan.snapshot.apples.values() if not apple.excluded]
    pairs = [
        (name, pair)
        for name in plan.snapshot.outcomes
        for pair in rater_agreement(apple.scores_by_rater(name) for apple in included)
    ]
    table = record_table((pair for _, pair in pairs), Agreement)
    table.insert(0, "outcome", [name for name, _ in pairs])
    return table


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
            | (vars(scan.place) if scan.place else {})
            | (vars(made) if made else {})
            | {"native_voxel_mm": scan.voxel_mm}
            | {"in_use": scan.scan_id in in_use, "flag": " ".join(reconstruct.STAGE.flags(plan, step))}
        )
    return typed_table(rows, SCAN_COLUMNS)


def changes(plan: Plan) -> pd.DataFrame:
    with plan.snapshot.study.reading() as db:
        return record_table(read_changes(db), Change)


def worded_changes(plan: Plan, apple_id: str) -> pd.DataFrame:
    with plan.snapshot.study.reading() as db:
        return record_table(map(plainly, read_changes(db, apple_id)), Change)


def jobs(plan: Plan) -> pd.DataFrame:
    records = plan.snapshot.jobs.values()
    columns = {"job_id": "int64", "stage": "str", "state": "str", "attempts": "int64", "seconds": "float64"}
    return typed_table(map(vars, records), columns | {"title": "str", "error": "str"}).round({"seconds": 2})
