"""The tables that compare models' grades with the given ones."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd

from core.statistics.classification import Outcomes, class_outcomes, confusion_matrix, kappa, pooled_outcomes
from core.statistics.intervals import proportion
from core.thermal.grades import GRADE_NAMES

TEST, TRAIN = "test", "train"
RATES = list(Outcomes(0, 0, 0, 0).rates())
CONFUSION_COLUMNS = ["model", "split", "grade", "predicted_grade", "n_images"]
METRICS_COLUMNS = [
    "model",
    "n_images",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "mean_class_accuracy",
    "kappa",
]
CLASS_COLUMNS = ["model", "split", "grade", "n_images", "tp", "tn", "fp", "fn", *RATES]
POOLED_COLUMNS = ["model", "split", "n_fruit", *METRICS_COLUMNS[1:], "unweighted_kappa", *RATES[:-1]]


@dataclass(frozen=True, eq=False)
class Scores:
    """Held-out rows come first. `kappa` is quadratic, and `mean_class_accuracy` the paper's "accuracy"."""

    confusion: pd.DataFrame
    per_class: pd.DataFrame
    pooled: pd.DataFrame

    @property
    def metrics(self) -> pd.DataFrame:
        """One row a model, on held-out images."""
        return self.pooled.loc[self.pooled["split"] == TEST, METRICS_COLUMNS].reset_index(drop=True)


def score(
    predicted: Mapping[str, np.ndarray], grades: np.ndarray, fruit: np.ndarray, held: np.ndarray
) -> Scores:
    """Tabulates how well each model grades held-out and training images.

    `predicted` has each model's grades for the same images as the other arrays.
    """
    classes = np.unique(grades).tolist()
    confusion, per_class, pooled = [], [], []
    for (split, chosen), (model, answers) in product(((TEST, held), (TRAIN, ~held)), predicted.items()):
        if not chosen.any():
            continue
        key = {"model": model, "split": split}
        actual, given = grades[chosen], answers[chosen]
        matrix = confusion_matrix(actual, given, classes)
        confusion += [
            key | {"grade": grade, "predicted_grade": answer, "n_images": count}
            for (grade, answer), count in zip(product(classes, classes), matrix.ravel(), strict=True)
        ]
        per_class += [
            key
            | {"grade": grade, "n_images": outcomes.tp + outcomes.fn}
            | asdict(outcomes)
            | outcomes.rates()
            for grade, outcomes in zip(classes, class_outcomes(matrix), strict=True)
        ]
        accuracy, rates = proportion(actual == given, fruit[chosen]), pooled_outcomes(matrix).rates()
        # Grades that do not occur still count as steps between those that do.
        full = confusion_matrix(actual, given, list(GRADE_NAMES))
        overall = {
            "n_fruit": len(set(fruit[chosen])),
            "n_images": len(actual),
            "accuracy": accuracy.value,
            "accuracy_low": accuracy.low,
            "accuracy_high": accuracy.high,
            "mean_class_accuracy": rates["accuracy"],
            "kappa": float(kappa(full)),
            "unweighted_kappa": float(kappa(full, "none")),
        }
        pooled.append({**key, **rates, **overall})
    return Scores(
        pd.DataFrame(confusion, columns=CONFUSION_COLUMNS),
        pd.DataFrame(per_class, columns=CLASS_COLUMNS),
        pd.DataFrame(pooled, columns=POOLED_COLUMNS),
    )
