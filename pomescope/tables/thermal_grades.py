"""The table that grading new thermal images gives."""

import pandas as pd

from jobs.actions.grading.grades import Grades
from pomescope.tables.building import typed_table

COLUMNS = {
    "file": "str",
    "predicted_grade": "Int64",
    "warning": "str",
    "quality_percent": "float64",
    "grade_name": "str",
}


def thermal_grade_table(grades: Grades) -> pd.DataFrame:
    (model,) = grades.model_files
    return (
        typed_table(map(vars, grades.rows), COLUMNS).round(3).assign(model=model, simulated=grades.simulated)
    )
