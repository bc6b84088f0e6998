import numpy as np
import pytest

from core.statistics.classification import class_outcomes, confusion_matrix, kappa, pooled_outcomes

PROPOSED = np.array(
    [[238, 12, 5, 1, 0], [8, 155, 4, 1, 0], [5, 9, 184, 2, 0], [0, 0, 6, 128, 2], [0, 0, 2, 6, 136]]
)
APRE = np.array(
    [[208, 27, 13, 7, 1], [10, 143, 11, 3, 1], [1, 12, 171, 14, 2], [0, 0, 6, 128, 2], [0, 2, 6, 14, 122]]
)


@pytest.mark.parametrize(
    ("matrix", "overall", "mean_class", "specificity", "precision", "kappas"),
    [
        (
            PROPOSED,
            93.03,
            97.212,
            [97.99, 97.15, 97.59, 98.70, 99.74],
            [94.82, 88.07, 91.54, 92.75, 98.55],
            [0.912, 0.970],
        ),
        (
            APRE,
            85.40,
            94.159,
            [98.30, 94.43, 94.89, 95.05, 99.21],
            [94.98, 77.72, 82.61, 77.11, 95.31],
            [0.816, 0.914],
        ),
    ],
)
def test_the_thermal_papers_matrices_give_its_figures(
    matrix, overall, mean_class, specificity, precision, kappas
):
    rates = [outcomes.rates() for outcomes in class_outcomes(matrix)]
    assert round(100 * np.trace(matrix) / matrix.sum(), 2) == overall
    assert round(100 * pooled_outcomes(matrix).rates()["accuracy"], 3) == mean_class
    assert round(100 * np.mean([rate["accuracy"] for rate in rates]), 3) == mean_class
    assert [round(100 * rate["specificity"], 2) for rate in rates] == specificity
    assert [round(100 * rate["precision"], 2) for rate in rates] == precision
    assert [round(float(kappa(matrix, weights)), 3) for weights in ("none", "quadratic")] == kappas


def test_counts_and_pooled_rates_match_the_papers_tables_6_and_11():
    first = class_outcomes(PROPOSED)[0]
    assert (first.tp, first.tn, first.fp, first.fn) == (238, 635, 13, 18)
    pooled = pooled_outcomes(PROPOSED).rates()
    assert pooled["false_positive_rate"] == pytest.approx(0.017, abs=5e-4)
    assert pooled["specificity"] == pytest.approx(0.9826, abs=5e-5)


def test_rows_are_true_classes_and_a_class_never_predicted_has_no_precision():
    matrix = confusion_matrix(np.array([1, 1, 3]), np.array([1, 1, 1]), [1, 3])
    assert matrix.tolist() == [[2, 0], [1, 0]]
    assert np.isnan(class_outcomes(matrix)[1].rates()["precision"])
    with pytest.raises(ValueError, match="classes"):
        confusion_matrix(np.array([1]), np.array([2]), [1, 3])
