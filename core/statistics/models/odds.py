"""Proportional odds for ordered scores, of which logistic regression is the case with two steps.

Without units it is R's `glm` or `clm`. With them, each gets a random level, integrated out by adaptive
quadrature as in `glmer` and `clmm`. Those two take the spread of the units as known, which
makes intervals too narrow where units are few. Here it is estimated as REML would (Cox and Reid's
adjustment), and its uncertainty gives Satterthwaite degrees of freedom, as in the linear model.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from core.statistics.models.estimate import NO_CONVERGENCE, Contrast, NotFitted

NODES, NODE_REACH = 31, 14.0
"""Of the quadrature, and how many standard deviations they reach. A unit that is all brown has a long tail,
which Gauss-Hermite nodes miss. These give the variances of 101 of those to within 2%."""
MOST_ITERATIONS = 30
"""Newton's method needs under ten. Where a group has no brown fruit it walks on by 1 a step, for ever."""
STEP_TOLERANCE = 1e-6
LARGEST_UNIT_SD = 9.0
"""In log odds. Units that differ more are each all healthy or all brown."""
SD_STEP = 0.05
"""As a share of 1 + the spread. A smaller one would differentiate the error of the quadrature."""
_NO_LIMIT = 300.0
"""Stands for the infinite threshold beyond the lowest and highest step."""
_POINTS = 2 * np.sinh(np.linspace(-1, 1, NODES) * np.arcsinh(NODE_REACH / 2))
_WIDTHS = np.hypot(2, _POINTS) * 2 * np.arcsinh(NODE_REACH / 2) / (NODES - 1)


@dataclass(frozen=True)
class OddsFit:
    """The log odds of lying above step k are `design @ coefficients - thresholds[k]`, in a middling unit."""

    thresholds: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    unit_sd: float
    covariance_shift: np.ndarray
    """How `covariance` moves with one standard error of `unit_sd`."""
    penalised: bool
    """Whether the plain estimate was infinite, so that Firth's was taken."""

    def contrast(self, weights: ArrayLike) -> Contrast:
        """Estimates a weighted sum of the coefficients, which is a log odds ratio."""
        weights = np.asarray(weights, float)
        variance = weights @ self.covariance @ weights
        shift = weights @ self.covariance_shift @ weights / variance
        df = max(2 / shift**2, 1.0) if abs(shift) > 1e-6 else np.inf
        return Contrast(float(weights @ self.coefficients), float(np.sqrt(variance)), float(df))


def fit_odds(scores: ArrayLike, design: ArrayLike, *, unit: ArrayLike | None = None) -> OddsFit:
    """Fits the odds of a higher score, one for each fruit, to the columns of `design`, without an intercept.

    Only the order of the scores counts. Raises `NotFitted` if they are all alike, or the search fails.
    """
    levels, steps = np.unique(np.asarray(scores), return_inverse=True)
    if len(levels) < 2:
        raise NotFitted("Every fruit has the same score, so there are no odds to compare.")
    design = np.asarray(design, float)
    middle, spread = design.mean(axis=0), design.std(axis=0)
    standard, cuts = (design - middle) / spread, len(levels) - 1
    units = np.unique(np.zeros(len(steps)) if unit is None else np.asarray(unit), return_inverse=True)[1]
    for penalised in (False, True):
        try:
            with np.errstate(all="ignore"):
                added = _firth_weights(steps, standard) if penalised else None
                likelihood = _Likelihood(steps, standard, units, added)
                sd, sd_error = (0.0, 0.0) if unit is None else _unit_sd(likelihood)
                best = likelihood.maximum(sd)
                shift = np.zeros_like(best.covariance)
                if sd_error:
                    step = SD_STEP * (1 + sd)
                    above, below = (likelihood.maximum(near).covariance for near in (sd + step, sd - step))
                    shift = (above - below) / (2 * step) * sd_error
        except (NotFitted, np.linalg.LinAlgError):
            continue
        coefficients, scales = best.parameters[cuts:] / spread, np.outer(spread, spread)
        return OddsFit(
            thresholds=best.parameters[:cuts] + middle @ coefficients,
            coefficients=coefficients,
            covariance=best.covariance[cuts:, cuts:] / scales,
            unit_sd=sd,
            covariance_shift=shift[cuts:, cuts:] / scales,
            penalised=penalised,
        )
    raise NotFitted(NO_CONVERGENCE)


@dataclass(frozen=True)
class _Maximum:
    parameters: np.ndarray
    """The thresholds, and then the coefficients."""
    covariance: np.ndarray
    restricted_deviance: float


class _Likelihood:
    """`added` is the weight with which each fruit also counts at each end of the scale."""

    def __init__(
        self, steps: np.ndarray, design: np.ndarray, units: np.ndarray, added: np.ndarray | None = None
    ) -> None:
        top, weights = steps.max(), np.ones(len(steps))
        shares_below = np.cumsum(np.bincount(steps))[:-1] / len(steps)
        self.parameters = np.r_[np.log(shares_below / (1 - shares_below)), np.zeros(design.shape[1])]
        if added is not None:
            steps = np.r_[steps, np.zeros_like(steps), np.full_like(steps, top)]
            design, units, weights = np.tile(design, (3, 1)), np.tile(units, 3), np.r_[weights, added, added]
        order = np.argsort(units, kind="stable")
        steps, design, self.units, self.weights = steps[order], design[order], units[order], weights[order]
        self.starts = np.flatnonzero(np.diff(self.units, prepend=-1))
        self.modes = np.zeros(len(self.starts))
        # A fruit's chance is F(upper) - F(lower), and both are linear in the parameters.
        self.upper = np.hstack([np.eye(top + 1, top)[steps], -design])
        self.lower = np.hstack([np.eye(top + 1, top, -1)[steps], -design])
        self.open_above, self.open_below = _NO_LIMIT * (steps == top), -_NO_LIMIT * (steps == 0)

    def maximum(self, sd: float) -> _Maximum:
        """By Newton's method from the last maximum. The likelihood is concave, so there is only one."""
        parameters = self.parameters
        value, gradient, information = self._at(parameters, sd)
        for _ in range(MOST_ITERATIONS):
            covariance = np.linalg.inv(information)
            step = covariance @ gradient
            # Far out on an endless slope the steps vanish in rounding, but the variance gives it away.
            if np.abs(step).max() < STEP_TOLERANCE and np.linalg.eigvalsh(covariance)[0] > 0:
                if covariance.max() > 1 / STEP_TOLERANCE:
                    break
                self.parameters = parameters
                return _Maximum(parameters, covariance, np.linalg.slogdet(information)[1] - 2 * value)
            for _ in range(MOST_ITERATIONS):
                # The nodes move with the parameters, so a good step can seem to lose a little.
                if (found := self._at(parameters + step, sd))[0] > value - 0.01:
                    break
                step = step / 2
            parameters, (value, gradient, information) = parameters + step, found
        raise NotFitted(NO_CONVERGENCE)

    def _at(self, parameters: np.ndarray, sd: float) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient, and the observed information by Louis's formula."""
        upper, lower = self.upper @ parameters + self.open_above, self.lower @ parameters + self.open_below
        nodes, log_weights = self._quadrature(upper, lower, sd)
        levels = sd * nodes[:, self.units]
        above, below = expit(levels - upper), expit(lower - levels)
        gap = 1 / np.expm1(upper - lower)
        logs = log_expit(upper - levels) + log_expit(levels - lower) + np.log(-np.expm1(lower - upper))
        joint = self._by_unit(logs) + log_weights
        totals = np.logaddexp.reduce(joint)
        posterior = np.exp(joint - totals)
        slopes = (above + gap)[..., None] * self.upper - (below + gap)[..., None] * self.lower
        scores = np.add.reduceat(self.weights[:, None] * slopes, self.starts, axis=1)
        means = (posterior[..., None] * scores).sum(axis=0)
        scatter = (np.sqrt(posterior)[..., None] * (scores - means)).reshape(-1, len(parameters))
        shares = posterior[:, self.units]
        curvatures = (
            (self.upper, (shares * above * (1 - above)).sum(axis=0)),
            (self.lower, (shares * below * (1 - below)).sum(axis=0)),
            (self.upper - self.lower, gap * (1 + gap)),
        )
        information = sum(rows.T * (self.weights * curvature) @ rows for rows, curvature in curvatures)
        return float(totals.sum()), means.sum(axis=0), information - scatter.T @ scatter

    def _quadrature(self, upper: np.ndarray, lower: np.ndarray, sd: float) -> tuple[np.ndarray, np.ndarray]:
        """Nodes around each unit's likeliest level, in standard deviations, with their log weights."""
        if sd == 0:
            return np.zeros((1, len(self.starts))), np.zeros((1, len(self.starts)))
        for iteration in range(MOST_ITERATIONS):
            levels = sd * self.modes[self.units]
            above, below = expit(levels - upper), expit(lower - levels)
            curvature = 1 + sd**2 * self._by_unit(above * (1 - above) + below * (1 - below))
            step = (sd * self._by_unit(below - above) - self.modes) / curvature
            reach = 2 / (abs(sd) * (1 + iteration / 2))  # Unchecked, it can swing between two flat tails.
            self.modes = self.modes + np.nan_to_num(step).clip(-reach, reach)
            if np.abs(step).max() < 1e-4:
                break
        nodes = self.modes + _POINTS[:, None] / np.sqrt(curvature)
        return nodes, np.log(_WIDTHS)[:, None] - (nodes**2 + np.log(2 * np.pi * curvature)) / 2

    def _by_unit(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(self.weights * values, self.starts, axis=-1)


def _unit_sd(likelihood: _Likelihood) -> tuple[float, float]:
    """The spread of the units' levels, and its standard error. Both are 0 where units do not differ."""
    from scipy.optimize import minimize_scalar

    def deviance(sd: float) -> float:
        return likelihood.maximum(sd).restricted_deviance

    none = deviance(0.0)
    # On a log scale the search stays away from huge spreads unless the data lead there.
    bounds = (0, np.log1p(LARGEST_UNIT_SD))
    found = minimize_scalar(lambda log: deviance(np.expm1(log)), bounds=bounds, options={"xatol": 2e-3})
    if none <= found.fun + 1e-6:
        return 0.0, 0.0
    sd = float(np.expm1(found.x))
    step = SD_STEP * (1 + sd)
    curvature = (deviance(sd + step) + deviance(sd - step) - 2 * found.fun) / step**2
    if sd > LARGEST_UNIT_SD - 0.1 or not curvature > 0:
        raise NotFitted(NO_CONVERGENCE)
    return sd, float(np.sqrt(2 / curvature))


def _firth_weights(steps: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Half of each fruit's leverage. Counted at both ends of the scale, it keeps every estimate finite.

    With two steps that is exactly Firth's estimate. A lone group gains half a fruit at each end.
    """
    columns, one_unit = np.column_stack([np.ones(len(steps)), design]), np.zeros(len(steps), int)
    cuts, information, added = steps.max(), np.ones(len(steps)), np.zeros(len(steps))
    for _ in range(10 * MOST_ITERATIONS):
        before, added = added, (np.linalg.qr(np.sqrt(information)[:, None] * columns)[0] ** 2).sum(axis=1) / 2
        if np.abs(added - before).max() < STEP_TOLERANCE:
            return added
        fitted = _Likelihood(steps, design, one_unit, added).maximum(0.0).parameters
        information = fruit_information(design @ fitted[cuts:], fitted[:cuts])
    raise NotFitted(NO_CONVERGENCE)


def fruit_information(log_odds: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """What one fruit's score tells of its log odds: p(1 - p) for two steps, and at most a third."""
    below = expit(thresholds - log_odds[..., None])
    chances = np.diff(below, prepend=0, append=1)
    return (1 - (chances**3).sum(axis=-1)).clip(1e-12) / 3
