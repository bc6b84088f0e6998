"""The tables that compare models' grades with the given ones."""

from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd

from core.statistics.classification import Outcomes, class_outcomes, confusion_matrix, kappa, pooled_outcomes
from core.statistics.intervals import Interval, proportion

TEST, TRAIN = "test", "train"
UNSTEADY_IMAGES = 50
"""With so few, a cross-validated accuracy has twice the binomial variance, in simulated trials."""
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
    """`kappa` is quadratic, and `mean_class_accuracy` the paper's "accuracy"."""

    confusion: pd.DataFrame
    per_class: pd.DataFrame
    pooled: pd.DataFrame

    @property
    def metrics(self) -> pd.DataFrame:
        """One row a model, from the cross-validation."""
        return self.pooled.loc[self.pooled["split"] == TEST, METRICS_COLUMNS].reset_index(drop=True)


def accuracy_interval(right: np.ndarray, fruit: np.ndarray) -> Interval:
    """Estimates the accuracy on new fruit from cross-validated answers.

    The folds' models share their training fruit, and none is the final one, so the estimate scatters more
    than independent answers would (Bengio and Grandvalet 2004). The fewer the images, the more so.
    """
    return proportion(right, fruit, variance_factor=1 + (UNSTEADY_IMAGES / len(right)) ** 0.5)


def score(answers: pd.DataFrame) -> Scores:
    """Tabulates how well each model grades, in the order of the rows.

    `answers` has the columns `split`, `model`, `fruit`, `grade` and `predicted_grade`.
    """
    classes = np.unique(answers["grade"].to_numpy(int)).tolist()
    confusion, per_class, pooled = [], [], []
    for (split, model), rows in answers.groupby(["split", "model"], sort=False):
        key = {"model": model, "split": split}
        actual, given = (rows[column].to_numpy(int) for column in ("grade", "predicted_grade"))
        fruit = rows["fruit"].to_numpy()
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
        accuracy, rates = accuracy_interval(actual == given, fruit), pooled_outcomes(matrix).rates()
        # Grades that do not occur still count as steps between those that do.
        full = confusion_matrix(actual, given, list(range(classes[0], classes[-1] + 1)))
        overall = {
            "n_fruit": len(set(fruit)),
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
