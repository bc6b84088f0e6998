"""The table of the study's thresholds: both kinds of mistake, at each line that could be drawn."""

import pandas as pd

from core.learning.grading.verdicts import SortingRule, sorting_rule
from jobs.actions.grading.ensembles import card_of
from jobs.actions.grading.models import ChosenModel, current_models
from jobs.planning.plan import Plan

COLUMNS = [
    *("model", "threshold", "chosen", "cost_ratio"),
    *("n_brown", "n_brown_passed", "brown_passed", "brown_passed_low", "brown_passed_high"),
    *("n_sound", "n_sound_lost", "sound_lost", "sound_lost_low", "sound_lost_high"),
]


def benchmarked(plan: Plan) -> list[ChosenModel]:
    return [model for model in current_models(plan).values() if model.tested and not model.is_one_fold]


def rule_of(plan: Plan, model: ChosenModel, cost_ratio: float | None = None) -> SortingRule:
    return sorting_rule(model.name, card_of(model), cost_ratio or plan.snapshot.settings.grading.cost_ratio)


def curve_table(name: str, curve: pd.DataFrame) -> pd.DataFrame:
    return curve.assign(model=name)[COLUMNS]


def thresholds(plan: Plan) -> pd.DataFrame:
    curves = {model.name: rule_of(plan, model).curve for model in benchmarked(plan)}
    tables = [curve_table(name, curve) for name, curve in curves.items() if curve is not None]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
