"""The table that grading new fruit gives."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from core.learning.grading.verdicts import SortingRule, sort_fruit, sorting_rule
from jobs.actions.grading.grades import GradedFile, Grades
from pomescope.tables.building import typed_table
from pomescope.tables.thermal_grades import thermal_grade_table

HEADINGS = {
    "file": "Fruit",
    "verdict": "Verdict",
    "predicted_score": "Score",
    "output": "Before rounding",
    "fold_spread": "Spread of folds",
    "model": "Model",
    "stage": "Stage",
    "predicted_grade": "Grade",
    "grade_name": "Name",
    "quality_percent": "Quality (%)",
    "warning": "Warning",
}
VERDICTS_EXPLAINED = (
    "A verdict compares the output before rounding with the model's threshold, so fruit with the same score "
    "can get different verdicts."
)
RATES = [f"{rate}{end}" for rate in ("brown_passed", "sound_lost") for end in ("", "_low", "_high")]
COLUMNS = {
    "file": "str",
    "predicted_score": "float64",
    "warning": "str",
    "output": "float64",
    "spread": "float64",
    "model": "str",
    "simulated": "bool",
    "verdict": "str",
    "fold_spread": "float64",
    "stage": "str",
    "outcome": "str",
    **dict.fromkeys(("threshold", "cost_ratio", *RATES), "float64"),
}


def sorting_rules(grades: Grades, cost_ratio: float | None = None) -> dict[str, SortingRule]:
    """Of each network that was asked, at that ratio or at the one that the fruit were graded with."""
    ratio, lone = cost_ratio or grades.cost_ratio, grades.kind == "radiographs"
    return {name: sorting_rule(name, card, ratio, lone=lone) for name, card in grades.cards.items()}


def grade_table(grades: Grades, cost_ratio: float | None = None) -> pd.DataFrame:
    """`simulated` says whether a model learned from simulated data."""
    if grades.kind == "thermal":
        return thermal_grade_table(grades)
    rules = sorting_rules(grades, cost_ratio)
    table = typed_table((_row(row, rules) | {"simulated": grades.simulated} for row in grades.rows), COLUMNS)
    is_stepped = all(rule.outcome.is_stepped for rule in rules.values())
    return table.round(3).astype({"predicted_score": "Int64"} if is_stepped else {})


def _row(row: GradedFile, rules: dict[str, SortingRule]) -> dict[str, object]:
    if row.route is None:
        return {"file": row.file, "warning": row.warning}
    model = row.route.asked[0]
    score, rule = row.scores[model], rules[model]
    cells = vars(sort_fruit(row.route, row.scores, rules)) | {
        "file": row.file,
        "predicted_score": rule.outcome.as_score(score.output).item(),
        "output": score.output,
        "spread": score.spread,
        "fold_spread": np.std(score.by_fold, ddof=1) if len(score.by_fold) > 1 else None,
        "model": model,
        "stage": row.stage,
        "outcome": rule.outcome.name,
    }
    if line := rule.threshold:
        cells |= {"threshold": line.output, "cost_ratio": line.cost_ratio}
        cells |= dict(zip(RATES, (*astuple(line.brown_passed), *astuple(line.sound_lost)), strict=True))
    return cells
