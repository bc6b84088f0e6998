"""Every fruit graded by models that were chosen and trained without it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from core.thermal.fitting import TrainingSet, fit_apre, fit_default, fit_five_input
from core.thermal.grader import ThermalGrader, standardised
from core.thermal.inputs import Features
from core.thermal.splits import folds_of

FITS = {"anfis": fit_default, "anfis_five_input": fit_five_input, "apre": fit_apre}
TREES = 200


@dataclass(frozen=True, eq=False)
class Fitted:
    """`answers` has a row for each model and asked image, whose place among those is the index."""

    graders: dict[str, ThermalGrader]
    answers: pd.DataFrame


def outer_folds(data: TrainingSet) -> dict[int, np.ndarray]:
    """Marks each fold's images, by its number. A fold that leaves fewer than two grades cannot be tested."""
    numbers = folds_of(data.fruit, count=data.settings.folds, draw=f"test {data.settings.seed}")
    folds = {number: numbers == number for number in np.unique(numbers).tolist()}
    return {number: held for number, held in folds.items() if len(set(data.grades[~held])) > 1}


def fitted(data: TrainingSet, asked: Sequence[Features]) -> Fitted:
    """Trains every model on `data`, with all its choices, and has each grade the `asked` images."""
    graders = {model: fit(data) for model, fit in FITS.items()}
    tables = [
        pd.DataFrame(map(vars, grader.verdicts(asked))).assign(model=model)
        for model, grader in graders.items()
    ]
    tables += [
        pd.DataFrame({"grade": grade(data, asked), "warning": "", "model": model})
        for model, grade in _COMPARED.items()
    ]
    return Fitted(graders, pd.concat(tables).rename(columns={"grade": "predicted_grade"}))


def _by_forest(data: TrainingSet, asked: Sequence[Features]) -> np.ndarray:
    forest = RandomForestClassifier(TREES, random_state=data.settings.seed).fit(data.x, data.grades)
    return np.asarray(forest.predict(standardised(asked, data.scales)))


def _by_majority(data: TrainingSet, asked: Sequence[Features]) -> np.ndarray:
    return np.full(len(asked), np.bincount(data.grades).argmax())


_COMPARED: dict[str, Callable[[TrainingSet, Sequence[Features]], np.ndarray]] = {
    "random_forest": _by_forest,
    "majority": _by_majority,
}
