"""Dividing images for training and testing, with all images of a fruit on one side."""

import numpy as np

FOLDS = 4


def held_out(grades: np.ndarray, fruit: np.ndarray, *, share: float, seed: int) -> np.ndarray:
    """Marks the test images: `share` of each grade's fruit, and at least one, but never a grade's last."""
    held = np.zeros(len(grades), bool)
    for members in _fruit_by_grade(grades, fruit, seed):
        wanted = max(round(share * len(members)), 1)
        for member in members:
            trial = held | (fruit == member)
            if wanted and np.isin(grades[fruit == member], grades[~trial]).all():
                held, wanted = trial, wanted - 1
    return held


def folds_by_fruit(grades: np.ndarray, fruit: np.ndarray, *, seed: int) -> list[np.ndarray]:
    """Marks the images that each fold of a cross-validation holds out. A lone fruit gives no folds."""
    ordered = np.concatenate(_fruit_by_grade(grades, fruit, seed))
    count = min(FOLDS, len(ordered))
    return [np.isin(fruit, ordered[fold::count]) for fold in range(count)] if count > 1 else []


def _fruit_by_grade(grades: np.ndarray, fruit: np.ndarray, seed: int) -> list[np.ndarray]:
    """Shuffled. A fruit whose grade changes from day to day goes with its mean grade."""
    names, index = np.unique(fruit, return_inverse=True)
    typical = np.rint(np.bincount(index, grades) / np.bincount(index))
    rng = np.random.default_rng(seed)
    return [rng.permutation(names[typical == grade]) for grade in np.unique(typical)]
