"""A proportional hazards model of whether a fruit is disordered by a day of shelf life.

Each fruit is cut once, so all that is known is whether its onset lay before that day: current-status data.
Their likelihood is that of a binary regression on the day of cutting, here with a complementary log-log link.
The model is Bayesian, which keeps a small trial's chances modest and finite, and lets none fall with the day.
"""

from dataclasses import dataclass

import numpy as np

from core.statistics.models.estimate import NotFitted
from core.statistics.trends import BATCH_DAYS

FEWEST_FRUIT, FEWEST_OF_A_KIND = 20, 5
"""Below these the chances would mostly be the prior's."""
FEWEST_AT_A_PERIOD = 3
"""A fruit or two with an odd shelf period or storage time do not make it one that the trial has tested."""
LEVEL_SD, EFFECT_SD, MEAN_RISE = 2.5, 1.0, 2.0
"""The priors, in log hazard: of the average fruit, of a predictor's standard deviation, and of the rise over
the trial's shelf periods, which is exponential.
"""
PROPOSALS = (4000, 4000, 4000, 8000, 16000, 32000)
"""In each round. Where the signs part the fruit cleanly, the posterior is skewed and takes more rounds."""
DRAWS, FEWEST_EFFECTIVE = 1000, 200
TAILS_DF = 8
"""Of the t distribution that proposes. Its tails must be heavier than the posterior's."""
ENTANGLED = 0.7
"""A correlation beyond which the variance of either effect is doubled."""


@dataclass(frozen=True)
class CutFruit:
    """The fruit of a trial, a row each."""

    signs: np.ndarray
    """[fruit, sign], from the scan at removal."""
    storage_weeks: np.ndarray
    shelf_days: np.ndarray
    """From removal to cutting."""
    disordered: np.ndarray

    def __len__(self) -> int:
        return len(self.disordered)

    def only(self, chosen: np.ndarray) -> "CutFruit":
        return CutFruit(*(column[chosen] for column in vars(self).values()))

    @property
    def days(self) -> np.ndarray:
        """Every day from the shortest shelf period that was tested to the longest."""
        first, last = _tested(self.shelf_days)
        return np.arange(first, last + 1)

    @property
    def weeks(self) -> tuple[int, int]:
        """The shortest storage time that was tested, and the longest."""
        return _tested(self.storage_weeks)


def _tested(periods: np.ndarray) -> tuple[int, int]:
    first, last = np.sort(periods)[[FEWEST_AT_A_PERIOD - 1, -FEWEST_AT_A_PERIOD]]
    return round(first), round(last)


@dataclass(frozen=True)
class OnsetModel:
    days: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    """Of the weeks and then each sign. One that did not vary in the trial has an infinite spread."""
    draws: np.ndarray
    """[draw, coefficient] from the posterior: the level, the rise, the weeks and each sign."""

    def drawn_chances(self, signs: np.ndarray, weeks: np.ndarray, day: np.ndarray | int) -> np.ndarray:
        """[fruit, draw]: the chance of being disordered by that day, or by each fruit's own."""
        design = self._design(signs, weeks, day).astype(np.float32)  # Which is far quicker, and enough.
        return -np.expm1(-_hazards(design @ self.draws.T.astype(np.float32)))

    def chances(self, signs: np.ndarray, weeks: np.ndarray) -> np.ndarray:
        """[fruit, day] for each of `days`."""
        return np.column_stack(
            [self.drawn_chances(signs, weeks, day).mean(axis=1, dtype=float) for day in self.days]
        )

    def _design(self, signs: np.ndarray, weeks: np.ndarray, day: np.ndarray | int) -> np.ndarray:
        elapsed = np.broadcast_to((day - self.days.mean()) / max(np.ptp(self.days), 1), len(weeks))
        predictors = (np.column_stack([weeks, signs]) - self.centres) / self.spreads
        return np.column_stack([np.ones(len(weeks)), elapsed, predictors])


def obstacle(fruit: CutFruit) -> str | None:
    """Says why the trial cannot give chances by day, and what would, or returns None if it can."""
    if len(fruit) and np.ptp(fruit.shelf_days) <= BATCH_DAYS:
        return _one_period(fruit)
    disordered = int(fruit.disordered.sum())
    if len(fruit) < FEWEST_FRUIT or min(disordered, len(fruit) - disordered) < FEWEST_OF_A_KIND:
        return (
            f"it needs {FEWEST_FRUIT} fruit with a measured scan at removal, both storage dates, a cut_date "
            f"and a score, of which {FEWEST_OF_A_KIND} disordered and {FEWEST_OF_A_KIND} sound. The study "
            f"has {len(fruit)}, of which {disordered} disordered. Add fruit, or fill in the sheet."
        )
    if np.ptp(fruit.days) <= BATCH_DAYS:
        return _one_period(fruit)
    alike = (fruit.shelf_days[fruit.storage_weeks == weeks] for weeks in np.unique(fruit.storage_weeks))
    if (
        sum((abs(days - np.sort(days)[len(days) // 2]) > BATCH_DAYS).sum() for days in alike)
        < FEWEST_AT_A_PERIOD
    ):
        return (
            "shelf period and storage time are confounded. Each removal had a shelf period of its own, so "
            "their effects cannot be told apart. Cut fruit of one removal after different shelf periods."
        )
    return None


def _one_period(fruit: CutFruit) -> str:
    return (
        f"the trial has only one shelf period, of about {np.median(fruit.shelf_days):.0f} days, so nothing "
        f"shows when the disorder sets in. Cut at least {FEWEST_AT_A_PERIOD} fruit, and better half, a week "
        "earlier or later."
    )


def is_entangled(fruit: CutFruit) -> bool:
    """Whether shelf period and storage time go together so much that each effect is poorly known."""
    varies = bool(np.ptp(fruit.storage_weeks))
    return varies and bool(abs(np.corrcoef(fruit.storage_weeks, fruit.shelf_days)[0, 1]) > ENTANGLED)


def fit_onset(fruit: CutFruit, *, seed: int = 0) -> OnsetModel:
    """Fits the model, whatever `obstacle` says. Without columns of signs it goes by storage time alone."""
    predictors = np.column_stack([fruit.storage_weeks, fruit.signs])
    spreads = np.where(np.ptp(predictors, axis=0) > 0, predictors.std(axis=0), np.inf)
    scales = fruit.days, predictors.mean(axis=0), spreads
    design = OnsetModel(*scales, np.empty(0))._design(fruit.signs, fruit.storage_weeks, fruit.shelf_days)
    return OnsetModel(*scales, _posterior(design, fruit.disordered, np.random.default_rng(seed)))


def _hazards(logs: np.ndarray) -> np.ndarray:
    """The hazard that has built up by a day. Beyond these bounds a chance is 0 or 1."""
    return np.exp(logs.clip(-30, 30))


def _posterior(design: np.ndarray, disordered: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Importance sampling: first around the mode, and then around what each round found."""
    from scipy.optimize import minimize
    from scipy.special import softmax
    from scipy.stats import multivariate_t

    precisions = np.array([LEVEL_SD**-2, 0, *[EFFECT_SD**-2] * (design.shape[1] - 2)])

    kinds = design[disordered].T, design[~disordered].T

    def cost(coefficients: np.ndarray, precision: type = float) -> np.ndarray:
        prior = coefficients**2 @ precisions / 2 + coefficients[..., 1] / MEAN_RISE
        struck, spared = (_hazards(coefficients.astype(precision) @ kind.astype(precision)) for kind in kinds)
        return spared.sum(axis=-1) - np.log(-np.expm1(-struck)).sum(axis=-1) + prior

    def slope(coefficients: np.ndarray) -> np.ndarray:
        hazards = _hazards(design @ coefficients)
        pulls = np.where(disordered, hazards * np.exp(-hazards) / np.expm1(-hazards), hazards)
        return np.asarray(pulls @ design + precisions * coefficients + np.eye(len(precisions))[1] / MEAN_RISE)

    bounds = [(0 if place == 1 else None, None) for place in range(len(precisions))]
    centre = minimize(cost, np.zeros(len(precisions)), jac=slope, bounds=bounds).x
    hazards = _hazards(design @ centre)
    information = hazards**2 * np.exp(-hazards) / -np.expm1(-hazards)
    curvature = design.T * information @ design + np.diag(np.maximum(precisions, MEAN_RISE**-2))
    shape = np.linalg.inv(curvature)
    for attempt, count in enumerate(PROPOSALS):
        proposal = multivariate_t(centre, shape, TAILS_DF)
        drawn = proposal.rvs(count, rng)
        drawn = drawn[drawn[:, 1] >= 0]
        weights = softmax(-cost(drawn, np.float32) - proposal.logpdf(drawn))
        if attempt and 1 / (weights @ weights) >= FEWEST_EFFECTIVE:
            break
        # A few heavy draws must not shrink the next proposal onto themselves.
        capped = weights.clip(max=1 / FEWEST_EFFECTIVE)
        centre, shape = np.average(drawn, axis=0, weights=capped), np.cov(drawn.T, aweights=capped)
    else:
        raise NotFitted("The model of best-before did not converge. Look for wrong cut dates or wild scans.")
    return drawn[np.searchsorted(weights.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)]
