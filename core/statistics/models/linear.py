"""A linear mixed model by REML, for fruit that are measured repeatedly and treated in units.

It is lme4's `y ~ design + (1 + time | fruit) + (1 + time | unit)`, with lmerTest's Satterthwaite degrees of
freedom. statsmodels' MixedLM has no such degrees of freedom, and only warns when it stops short.

The search is over each level's covariance relative to the residual variance, written as a Cholesky factor
whose entries are sinh(parameter). So a variance of zero is an ordinary minimum, and one that is a million
times the residual's is near at hand.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.statistics.models.estimate import NO_CONVERGENCE, Contrast, NotFitted

GRADIENT_STEP, CURVATURE_STEP = 1e-5, 2e-3
DEVIANCE_TOLERANCE = 1e-3
"""A fit has converged if a Newton step would gain less than this. A difference that matters is about 4."""
FLAT = 1e-3
"""The deviance's curvature along a direction about which the data say nothing."""
LEAST_RESIDUAL = 1e-9
"""As a share of the variance. It keeps the likelihood finite where every fruit lies exactly on its line."""
REACH = 13.0
"""No minimum lies at a larger parameter, given `LEAST_RESIDUAL`. Beyond it, a wall turns the search back."""
STARTS = (0.8, 0.2, 2.5)
"""Each is tried only if those before it did not converge."""
_FACTOR_ENTRIES = ((0, 0), (1, 0), (1, 1))


@dataclass(frozen=True)
class LinearFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    residual_variance: float
    fruit_covariance: np.ndarray
    """2 x 2, of a fruit's level at time 0 and its slope. What the model lacks is 0."""
    unit_covariance: np.ndarray
    residual_df: int
    covariance_shifts: np.ndarray
    """How `covariance` moves with one standard error of each independent variance parameter."""

    def contrast(self, weights: ArrayLike) -> Contrast:
        """Estimates a weighted sum of the coefficients, such as a group's mean at some time."""
        weights = np.asarray(weights, float)
        variance = weights @ self.covariance @ weights
        shifts = self.covariance_shifts @ weights @ weights / variance
        df = 2 / (shifts @ shifts + 2 / self.residual_df)
        # One unit more than the design needs is the least that gives any variance.
        return Contrast(float(weights @ self.coefficients), float(np.sqrt(variance)), max(float(df), 1.0))


def fit_linear(
    values: ArrayLike,
    design: ArrayLike,
    *,
    fruit: ArrayLike | None = None,
    time: ArrayLike | None = None,
    unit: ArrayLike | None = None,
) -> LinearFit:
    """Fits `values` to the columns of `design`, which must hold its own intercept. Nothing may be missing.

    `fruit` and `unit` label each row, and each fruit lies in one unit. Each of them gets a random level,
    and with `time` a random slope too. Fruit with one value each need neither. Fruit may leave the trial at
    any time, for reasons that their earlier values show.

    Raises `NotFitted` if the columns depend on each other, if they leave no scatter, or if the search does
    not end at a minimum. A variance of zero is a result like any other.
    """
    values, design = np.asarray(values, float), np.asarray(design, float)
    count, width = design.shape
    if count <= width or np.linalg.matrix_rank(design / np.abs(design).max(axis=0).clip(1e-300)) < width:
        raise NotFitted(
            "There are too few values to tell the model's terms apart. Use fewer terms or groups."
        )
    # Orthogonal columns and unit residuals make every tolerance independent of the data's units.
    basis, triangle = np.linalg.qr(design)
    projected = basis.T @ values
    residuals = values - basis @ projected
    spread = float(np.sqrt(np.mean(residuals**2)))
    if spread <= 1e-12 * np.abs(values).max():
        raise NotFitted("The values do not vary within the groups, so there is no scatter to judge by.")
    times = np.zeros(count) if time is None else np.asarray(time, float)
    to_standard = np.array([[1, -times.mean() / (times.std() or 1)], [0, 1 / (times.std() or 1)]])
    deviance = _Deviance(
        np.column_stack([basis, residuals / spread]),
        np.column_stack([np.ones(count), times]) @ to_standard,
        _codes(np.arange(count) if fruit is None else fruit),
        None if unit is None else _codes(unit),
    )
    best, errors = _minimum(deviance)
    steps = GRADIENT_STEP * np.eye(len(best))
    _, coefficients, covariances, variances = deviance.solve(np.vstack([best, best + steps, best - steps]))
    back = np.linalg.inv(triangle)
    covariances = spread**2 * back @ covariances @ back.T
    slopes = np.subtract(*np.split(covariances[1:], 2)) / (2 * GRADIENT_STEP)
    residual_variance = float(spread**2 * variances[0])
    of_fruit, of_unit = to_standard @ deviance.factors(best[None])[0]
    return LinearFit(
        coefficients=back @ (projected + spread * coefficients[0]),
        covariance=covariances[0],
        residual_variance=residual_variance,
        fruit_covariance=residual_variance * of_fruit @ of_fruit.T,
        unit_covariance=residual_variance * of_unit @ of_unit.T,
        residual_df=count - width,
        covariance_shifts=np.tensordot(errors, slopes, 1),
    )


def _codes(labels: ArrayLike) -> np.ndarray:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


class _Deviance:
    """The REML deviance, profiled over coefficients and residual variance, for many parameter sets at once.

    A fruit's rows are reduced once to the two that its own line explains, so no cost grows with its scans.
    """

    def __init__(
        self, columns: np.ndarray, lines: np.ndarray, fruit: np.ndarray, unit: np.ndarray | None
    ) -> None:
        self.df = len(columns) - columns.shape[1] + 1
        own_lines, own_columns = _summed(lines, lines, fruit), _summed(lines, columns, fruit)
        sizes, axes = np.linalg.eigh(own_lines)
        spanned = sizes > 1e-10 * sizes[:, 1:]
        roots = np.sqrt(np.where(spanned, sizes, 1))[..., None]
        explained = spanned[..., None] * (axes.mT @ own_columns) / roots
        left = columns - np.einsum("nq,nqp->np", lines, (axes @ (explained / roots))[fruit])
        self.within = left.T @ left
        self.within[-1, -1] += LEAST_RESIDUAL * len(columns)
        units = np.zeros(len(sizes), int)
        if unit is not None:
            units[fruit] = unit
            if (units[fruit] != unit).any():
                raise ValueError("Each fruit must lie in one unit.")
        order = np.argsort(units, kind="stable")
        rows = np.concatenate([spanned[..., None] * roots * axes.mT, explained], axis=-1)
        self.rows = np.moveaxis(rows[order], 0, -1).copy()
        """[2, the level and the slope and then each column, fruit]"""
        self.unit_starts = np.flatnonzero(np.diff(units[order], prepend=-1))
        fruit_entries = 3 if spanned.all(axis=1).any() else int(len(sizes) < len(columns))
        unit_entries = 0 if unit is None else 3 if lines[:, 1].any() else 1
        self.entries = [
            (level, *entry)
            for level, count in enumerate((fruit_entries, unit_entries))
            for entry in _FACTOR_ENTRIES[:count]
        ]

    def factors(self, parameters: np.ndarray) -> np.ndarray:
        """[set, fruit or unit, 2, 2]"""
        factors = np.zeros((len(parameters), 2, 2, 2))
        for entry, values in zip(self.entries, np.sinh(parameters.clip(-REACH, REACH)).T, strict=True):
            factors[:, *entry] = values
        return factors

    def solve(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each set: the deviance, the coefficients, their covariance and the residual variance."""
        of_fruit, of_unit = self.factors(parameters).swapaxes(0, 1)
        rows, log_size = _whitened(self.rows, of_fruit)
        products = self.within + (rows[:, :, 2:] @ rows[:, :, 2:].mT).sum(axis=1)
        if of_unit.any():
            sums = np.add.reduceat(np.einsum("saqn,sapn->sqpn", rows[:, :, :2], rows), self.unit_starts, -1)
            sums = of_unit.mT[:, None] @ np.moveaxis(sums, -1, 1)
            shared, crossed = np.eye(2) + sums[..., :2] @ of_unit[:, None], sums[..., 2:]
            taken = np.linalg.solve(shared, crossed).reshape(len(parameters), -1, crossed.shape[-1])
            products = products - crossed.reshape(taken.shape).mT @ taken
            log_size = log_size + np.linalg.slogdet(shared)[1].sum(axis=1)
        inverse = np.linalg.inv(products[:, :-1, :-1])
        # Multiplying by the inverse would lose the digits that the search needs where fruit differ widely.
        coefficients = np.linalg.solve(products[:, :-1, :-1], products[:, :-1, -1:])[..., 0]
        variances = (products[:, -1, -1] - (coefficients * products[:, :-1, -1]).sum(axis=1)) / self.df
        deviances = log_size - np.linalg.slogdet(inverse)[1] + self.df * np.log(variances)
        wall = self.df * ((np.abs(parameters) - REACH).clip(0) ** 2).sum(axis=1)
        return deviances + wall, coefficients, variances[:, None, None] * inverse, variances

    def with_gradient(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        steps = GRADIENT_STEP * np.eye(len(parameters))
        deviances = self.solve(np.vstack([parameters, parameters + steps, parameters - steps]))[0]
        return deviances[0], np.subtract(*np.split(deviances[1:], 2)) / (2 * GRADIENT_STEP)

    def curvature(self, parameters: np.ndarray) -> np.ndarray:
        rows = [
            self.with_gradient(parameters + step)[1] - self.with_gradient(parameters - step)[1]
            for step in CURVATURE_STEP * np.eye(len(parameters))
        ]
        return (np.array(rows) + np.transpose(rows)) / (4 * CURVATURE_STEP)


def _summed(left: np.ndarray, right: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, left.shape[1], right.shape[1]))
    np.add.at(sums, groups, left[:, :, None] * right[:, None, :])
    return sums


def _whitened(rows: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each set: the rows over the Cholesky factor of their fruit's covariance, and the log determinant.

    Written out, because LAPACK takes ten times as long over thousands of 2 x 2 matrices.
    """
    (a, b), (c, d) = np.moveaxis(factors.mT[:, None] @ rows[:, :2], 0, 2)[:, :, :, None]
    first = 1 + a * a + b * b
    size = first + c * c + d * d + (a * d - b * c) ** 2
    second = (rows[1] - (a * c + b * d) / first * rows[0]) * np.sqrt(first / size)
    return np.stack([rows[0] * first**-0.5, second], axis=1), np.log(size).sum(axis=(1, 2))


def _minimum(deviance: _Deviance) -> tuple[np.ndarray, np.ndarray]:
    """The best parameters, and rows of one standard error along each direction that the data settle."""
    from scipy.optimize import minimize

    if not deviance.entries:
        return np.zeros(0), np.zeros((0, 0))
    on_diagonal = np.array([row == column for _, row, column in deviance.entries])
    for start in STARTS:
        try:
            with np.errstate(all="ignore"):
                found = minimize(
                    deviance.with_gradient, start * on_diagonal, jac=True, method="BFGS", tol=1e-4
                )
                curvatures, directions = np.linalg.eigh(deviance.curvature(found.x))
        except np.linalg.LinAlgError:
            continue
        # The optimiser's own verdict is no guide: it reports failure at a minimum, and success at a saddle.
        gain = ((found.jac @ directions) ** 2 / np.maximum(curvatures, FLAT)).sum() / 2
        if gain < DEVIANCE_TOLERANCE and curvatures[0] > -10 * FLAT and np.abs(found.x).max() < REACH - 0.1:
            settled = curvatures > FLAT
            return found.x, (directions[:, settled] * np.sqrt(2 / curvatures[settled])).T
    raise NotFitted(NO_CONVERGENCE)
