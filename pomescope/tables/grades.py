"""The table that grading new fruit gives."""

import pandas as pd

from db.results import Summary
from pomescope.tables.building import typed_table

NETWORK_COLUMNS = {"predicted_score": "Int64", "warning": "str", "output": "float64", "spread": "float64"}
THERMAL_COLUMNS = {
    "predicted_grade": "Int64",
    "warning": "str",
    "quality_percent": "float64",
    "grade_name": "str",
}


def grade_table(summary: Summary) -> pd.DataFrame:
    """`simulated` says whether the model learned from simulated data."""
    columns = {"file": "str"} | (THERMAL_COLUMNS if summary["kind"] == "thermal" else NETWORK_COLUMNS)
    return (
        typed_table(summary["rows"], columns)
        .round(3)
        .assign(model=summary["model"], simulated=summary["simulated"])
    )
