"""Tables of the heatmaps, and of the networks' outputs on their baselines."""

from collections.abc import Iterable

import pandas as pd

from core.explain.tables import BASELINE_COLUMNS, HEATMAP_COLUMNS, HeatmapRow, baseline_rows
from jobs.planning.plan import Plan
from jobs.stages import explain
from jobs.stages.experiment import experiment_of
from jobs.stages.explain import Explain
from pomescope.tables.building import typed_table


def heatmaps(plan: Plan) -> pd.DataFrame:
    """Leave out the `requested` ones before averaging, as they can show an apple again."""
    usual = dict.fromkeys(map(explain.subject_of, explain.default_requests(plan)))
    asked = _rows(plan, (subject for subject in plan.steps(explain.STAGE) if subject not in usual))
    rows = [vars(row) | {"requested": False} for row in _rows(plan, usual)] + [
        vars(row) | {"requested": True} for row in asked
    ]
    return typed_table(rows, HEATMAP_COLUMNS | {"requested": "bool"})


def baselines(plan: Plan) -> pd.DataFrame:
    """Of the held-out apples that a run explains, whatever else was asked for."""
    rows, table = held_out_rows(plan), []
    for modality, task in sorted({(row.modality, row.task) for row in rows}):
        selection = experiment_of(plan).selection_for(task)
        own = (row for row in rows if (row.modality, row.task) == (modality, task))
        table += baseline_rows(own, selection.scores, selection.outcome)
    return typed_table(table, BASELINE_COLUMNS)


def heatmap_table(rows: Iterable[HeatmapRow]) -> pd.DataFrame:
    return typed_table(map(vars, rows), HEATMAP_COLUMNS)


def held_out_rows(plan: Plan) -> list[HeatmapRow]:
    return _rows(plan, map(explain.subject_of, explain.default_requests(plan)))


def _rows(plan: Plan, subjects: Iterable[str]) -> list[HeatmapRow]:
    steps = filter(None, map(plan.steps(explain.STAGE).get, subjects))
    made = (step.result for step in steps if step.result and step.job and isinstance(step.job.work, Explain))
    return [row for result in made for row in Explain.summary_of(result).rows]
