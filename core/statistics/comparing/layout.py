"""How a trial's fruit are laid out over groups and treated units, and what that lets a model tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class Factor:
    """A column with a value for each fruit: the name of its group, or a number."""

    name: str
    values: np.ndarray
    levels: tuple[str, ...] = ()
    """The groups, with the reference first. Numbers have none, and enter a model as a straight line."""

    @cached_property
    def columns(self) -> np.ndarray:
        """One for each group but the reference. A number is counted from its mean."""
        if self.levels:
            return (self.values[:, None] == np.array(self.levels[1:])).astype(float)
        return (self.values - self.values.mean())[:, None]

    def is_constant_in(self, labels: np.ndarray) -> bool:
        """Tells whether fruit with the same label always have the same value."""
        return len(set(zip(labels, self.values, strict=True))) == len(set(labels))


@dataclass(frozen=True, eq=False)
class TrialLayout:
    compared: Factor
    adjusting: tuple[Factor, ...] = ()
    units: np.ndarray | None = None
    """For each fruit, the number of the unit that was treated, from 0."""

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.compared, *self.adjusting

    @cached_property
    def design(self) -> np.ndarray:
        """A row for each fruit: 1, and then the columns of each factor."""
        return _with_intercept(self.factors)

    @cached_property
    def unit_df(self) -> int | None:
        """How many more units there are than the factors need. With none to spare, none is a replicate."""
        if self.units is None:
            return None
        sizes = np.bincount(self.units)
        means = np.column_stack([np.bincount(self.units, column) / sizes for column in self.design.T])
        scales = np.abs(self.design).max(axis=0)
        return len(sizes) + _rank((self.design - means[self.units]) / scales) - _rank(self.design / scales)

    def widening(self, others: Sequence[Factor]) -> float:
        """By what factor adjusting for `others` widens the widest interval of the compared factor.

        It is the root of the variance inflation factor: 1 in a balanced trial, infinite if confounded.
        """
        own = slice(1, 1 + self.compared.columns.shape[1])
        alone, together = _with_intercept([self.compared]), _with_intercept([self.compared, *others])
        kept, estimable = independent_columns(together)
        if not estimable[own].all():
            return np.inf
        before, after = (np.linalg.inv(each.T @ each).diagonal()[own] for each in (alone, together[:, kept]))
        return float(np.sqrt(after / before).max())


def independent_columns(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marks the columns that add to those before them, and those that no others can stand in for."""
    triangle = np.linalg.qr(design / np.linalg.norm(design, axis=0).clip(1e-300)).R
    kept = np.zeros(design.shape[1], bool)
    for column in range(len(kept)):
        kept[column] = True
        kept[column] = _rank(triangle[:, kept]) == kept.sum()
    estimable = kept.copy()
    stand_ins = np.linalg.lstsq(triangle[:, kept], triangle[:, ~kept])[0]
    estimable[kept] = (np.abs(stand_ins) < NEGLIGIBLE).all(axis=1)
    return kept, estimable


def _with_intercept(factors: Sequence[Factor]) -> np.ndarray:
    return np.column_stack([np.ones(len(factors[0].values)), *(factor.columns for factor in factors)])


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=NEGLIGIBLE))
