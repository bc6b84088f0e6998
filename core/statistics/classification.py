"""Confusion matrices and what follows from them. Rows are true classes, columns predicted ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

KappaWeights = Literal["none", "linear", "quadratic"]


@dataclass(frozen=True)
class Outcomes:
    """One class against the rest. A rate with nothing to count is NaN."""

    tp: int
    tn: int
    fp: int
    fn: int

    def rates(self) -> dict[str, float]:
        """Computes the usual rates from the four counts, by name."""
        tp, tn, fp, fn = self.tp, self.tn, self.fp, self.fn
        fractions = {
            "false_positive_rate": (fp, fp + tn),
            "sensitivity": (tp, tp + fn),
            "specificity": (tn, tn + fp),
            "precision": (tp, tp + fp),
            "f1": (2 * tp, 2 * tp + fp + fn),
            "accuracy": (tp + tn, tp + tn + fp + fn),
        }
        return {name: part / whole if whole else np.nan for name, (part, whole) in fractions.items()}


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, classes: Sequence[int]) -> np.ndarray:
    """Counts each pair of true and predicted class, in the order of `classes`, which must hold them all."""
    from sklearn import metrics

    matrix = metrics.confusion_matrix(actual, predicted, labels=classes)
    if matrix.sum() != len(actual):
        raise ValueError(f"{np.union1d(actual, predicted)} are not all among the classes {classes}")
    return matrix


def class_outcomes(matrix: np.ndarray) -> list[Outcomes]:
    """Counts the outcomes of each class against the rest, in the matrix's order."""
    total = int(matrix.sum())
    sums = zip(np.diag(matrix).tolist(), matrix.sum(1).tolist(), matrix.sum(0).tolist(), strict=True)
    return [
        Outcomes(tp=tp, tn=total - actual - predicted + tp, fp=predicted - tp, fn=actual - tp)
        for tp, actual, predicted in sums
    ]


def pooled_outcomes(matrix: np.ndarray) -> Outcomes:
    """Sums the outcomes over classes.

    Their accuracy is the mean one-against-rest accuracy, which flatters any model.
    """
    right, total = int(np.trace(matrix)), int(matrix.sum())
    return Outcomes(tp=right, tn=(len(matrix) - 2) * total + right, fp=total - right, fn=total - right)


def kappa(matrices: np.ndarray, weights: KappaWeights = "quadratic") -> np.ndarray:
    """Computes Cohen's kappa of the counts in the last two axes, whose classes are one step apart.

    NaN when both sides use one and the same class throughout.
    """
    # statsmodels takes one matrix at a time, which makes a bootstrap some 300 times as slow.
    shares = matrices / matrices.sum((-2, -1), keepdims=True)
    levels = np.arange(shares.shape[-1])
    steps = np.abs(levels[:, None] - levels)
    cost = {"none": steps > 0, "linear": steps, "quadratic": steps**2}[weights]
    by_chance = shares.sum(-1, keepdims=True) * shares.sum(-2, keepdims=True)
    with np.errstate(invalid="ignore"):
        return 1 - (cost * shares).sum((-2, -1)) / (cost * by_chance).sum((-2, -1))
