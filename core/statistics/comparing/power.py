"""What a new trial of two equal groups could show, if its fruit and units vary as those of a fitted one."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, nctdtr, stdtrit

from core.statistics.comparing.effects import FittedTrial
from core.statistics.intervals import TAIL
from core.statistics.models.linear import LinearFit
from core.statistics.models.odds import OddsFit, fruit_information

SIZES = range(3, 100_000)
"""Units in each group. Fewer say next to nothing of how units vary."""
NORMAL_DF = 1e6
_UNIT_LEVELS, _UNIT_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)


@dataclass(frozen=True)
class Prospect:
    """Sizes count the units in each group. Where fruit are treated singly, each is a unit."""

    variance: float
    """Of the difference, or log odds ratio, between one unit of each group."""
    per_unit: int = 1
    adjustments: int = 0
    """The model's columns for them. By chance the groups differ a little in each, which costs precision."""
    known_variance: bool = False
    """Whether the variance follows from the mean, as that of a share does."""

    def error(self, size: int) -> float:
        spare = max(2 * size * self.per_unit - self.adjustments - 3, 1)
        return float(np.sqrt(self.variance / size * (1 + self.adjustments / spare)))

    def margin(self, size: int) -> float:
        """Half the width of the 95% interval."""
        return float(stdtrit(self._df(size), 1 - TAIL) * self.error(size))

    def power(self, size: int, effect: float) -> float:
        """The chance that the interval leaves out 0, on the side of the true `effect`."""
        df, shift = self._df(size), abs(effect) / self.error(size)
        # SciPy gives NaN far out in the tail.
        return 1 - float(np.nan_to_num(nctdtr(df, shift, stdtrit(df, 1 - TAIL))))

    def _df(self, size: int) -> float:
        return NORMAL_DF if self.known_variance else 2 * size - 2


def smallest_size(is_enough: Callable[[int], bool]) -> int | None:
    """Finds the fewest units that are enough, or None if no trial could hold them."""
    place = bisect_left(SIZES, True, key=is_enough)
    return SIZES[place] if place < len(SIZES) else None


def linear_prospect(trial: FittedTrial, *, per_unit: int, rate: bool) -> Prospect:
    """For a difference in level, or in `rate`, with fruit that are measured and leave as these did."""
    fit, fruit, weeks = trial.fit, trial.response.fruit, trial.response.weeks
    assert isinstance(fit, LinearFit)
    lines = np.column_stack([np.ones(len(fruit)), np.zeros(len(fruit)) if weeks is None else weeks])
    own = np.zeros((fruit.max() + 1, 2, 2))
    np.add.at(own, fruit, lines[:, :, None] * lines[:, None, :] / fit.residual_variance)
    information = np.linalg.solve(np.eye(2) + own @ fit.fruit_covariance, own).mean(axis=0)
    covariance = fit.unit_covariance + np.linalg.pinv(per_unit * information)
    return Prospect(2 * float(covariance.diagonal()[int(rate)]), per_unit, _adjustments(trial))


class OddsOutlook:
    """The fitted trial's fruit, as if all had been in the reference group.

    `threshold` counts the scores that occur below the first disordered one, from 0.
    """

    def __init__(self, trial: FittedTrial, threshold: int) -> None:
        assert isinstance(trial.fit, OddsFit)
        own = trial.layout.compared.columns.shape[1]
        self._fit, self._threshold = trial.fit, trial.fit.thresholds[threshold]
        self._adjustments = _adjustments(trial)
        self._single = trial.layout.units is None
        self._log_odds = (trial.design[:, own:] @ self._fit.coefficients[own:])[:, None]
        self._log_odds = self._log_odds + self._fit.unit_sd * _UNIT_LEVELS

    def share(self, log_ratio: float = 0.0) -> float:
        """The share of disordered fruit in a group with that log odds ratio to the reference."""
        return _mean(expit(self._log_odds + log_ratio - self._threshold))

    def log_ratio(self, share: float) -> float:
        return float(brentq(lambda log_ratio: self.share(log_ratio) - share, -100, 100))

    def prospect(self, log_ratio: float, *, per_unit: int) -> Prospect:
        told = [_mean(fruit_information(self._log_odds + by, self._fit.thresholds)) for by in (0, log_ratio)]
        variance = sum(self._fit.unit_sd**2 + 1 / (per_unit * information) for information in told)
        return Prospect(variance, per_unit, self._adjustments, known_variance=self._single)


def _adjustments(trial: FittedTrial) -> int:
    return sum(factor.columns.shape[1] for factor in trial.layout.adjusting)


def _mean(by_fruit_and_unit: np.ndarray) -> float:
    return float(np.average(by_fruit_and_unit.mean(axis=0), weights=_UNIT_WEIGHTS))
