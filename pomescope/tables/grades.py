"""The table that grading new fruit gives."""

import pandas as pd

from core.trial import HEALTHY, WORST
from jobs.actions.grading.grades import Grades
from pomescope.tables.building import typed_table

HEADINGS = {
    "file": "Fruit",
    "predicted_score": "Browning score",
    "predicted_grade": "Grade",
    "grade_name": "Name",
    "output": "Before rounding",
    "spread": "Spread",
    "quality_percent": "Quality (%)",
    "verdict": "At the threshold",
    "warning": "Warning",
}
NETWORK_COLUMNS = {"predicted_score": "Int64", "warning": "str", "output": "float64", "spread": "float64"}
THERMAL_COLUMNS = {
    "predicted_grade": "Int64",
    "warning": "str",
    "quality_percent": "float64",
    "grade_name": "str",
}


def grade_table(grades: Grades, threshold: float | None) -> pd.DataFrame:
    """`simulated` says whether the model learned from simulated data."""
    columns = {"file": "str"} | (THERMAL_COLUMNS if grades.kind == "thermal" else NETWORK_COLUMNS)
    table = typed_table(map(vars, grades.rows), columns).round(3)
    table = table.assign(model=grades.model, simulated=grades.simulated)
    if threshold is not None:
        discarded = table.output.clip(HEALTHY, WORST) >= threshold
        table["verdict"] = discarded.map({True: "discard", False: "pass"}).where(table.output.notna())
    return table
