"""Jang's adaptive neuro-fuzzy inference system: first-order Sugeno rules, and hybrid learning."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from core.thermal.settings import Membership

NARROWEST = 1e-3
"""The least width or slope of a membership function."""
BELL_SLOPE = 2.0
HALF_WIDTH_PER_SD = np.sqrt(2 * np.log(2))


@dataclass(frozen=True, eq=False)
class Anfis:
    """Membership function m looks at input `inputs[m]`, and rule r joins the functions `rules[r]` with AND.

    `shapes` has the rows centre, width and slope. A Gaussian's width is its standard deviation, and it
    disregards the slope; a bell is 1 / (1 + |(x - centre) / width| ^ (2 slope)). Rule r concludes
    `consequents[r] @ [*x, 1]`.
    """

    membership: Membership
    inputs: np.ndarray
    shapes: np.ndarray
    rules: np.ndarray
    consequents: np.ndarray

    def log_memberships(self, x: np.ndarray) -> np.ndarray:
        """Returns the logarithm of each membership, [function, sample], from x[sample, input]."""
        centre, width, slope = self.shapes[..., None]
        squares = ((x.T[self.inputs] - centre) / width) ** 2
        if self.membership == "gaussian":
            return -squares / 2
        return -np.logaddexp(0, slope * np.log(squares + 1e-300))

    def strengths(self, x: np.ndarray) -> np.ndarray:
        """Returns how strongly each rule fires, [rule, sample], summing to 1.

        They are worked out in logarithms, so that far from every rule there is no 0/0.
        """
        return _normalised(self.log_memberships(x)[self.rules].sum(1))

    def conclusions(self, x: np.ndarray) -> np.ndarray:
        """Returns each rule's own output, [rule, sample]."""
        return self.consequents[:, :-1] @ x.T + self.consequents[:, -1:]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Returns each sample's output: the rules' conclusions, weighted by their strengths."""
        return (self.strengths(x) * self.conclusions(x)).sum(0)


def grid_partition(lows: np.ndarray, highs: np.ndarray, *, count: int, membership: Membership) -> Anfis:
    """Builds an untrained model with a rule for every combination of membership functions.

    Each input has `count` of them, evenly spaced and crossing at one half.
    """
    centres = np.linspace(lows, highs, count).T
    half_widths = np.repeat((highs - lows) / (2 * (count - 1)), count)
    rules = np.array(list(product(*np.arange(centres.size).reshape(centres.shape))))
    inputs = np.repeat(np.arange(len(lows)), count)
    return _untrained(membership, inputs, centres.ravel(), half_widths / HALF_WIDTH_PER_SD, rules)


def clustered(x: np.ndarray, y: np.ndarray, *, count: int, membership: Membership, seed: int) -> Anfis:
    """Builds an untrained model with a rule for each fuzzy c-means cluster of inputs and output."""
    from skfuzzy.cluster import cmeans

    # The output weighs as much as all inputs, so that clusters follow it when the inputs have none.
    points = np.vstack([x.T, (y - y.mean()) / (y.std() or 1) * np.sqrt(x.var(0).sum())])
    # Given a seed instead of a start, cmeans would reseed NumPy for the whole process.
    start = np.random.default_rng(seed).dirichlet(np.ones(count), len(x)).T
    centres, degrees, *_ = cmeans(points, count, 2.0, error=1e-2, maxiter=100, init=start)
    centres, weights = centres[:, :-1], degrees**2 / (degrees**2).sum(1, keepdims=True)
    spreads = np.sqrt(np.einsum("rs,rsi->ri", weights, (x - centres[:, None]) ** 2))
    spreads = np.maximum(spreads, x.std(0) / 2)
    rules = np.arange(centres.size).reshape(centres.shape)
    return _untrained(
        membership, np.tile(np.arange(x.shape[1]), count), centres.ravel(), spreads.ravel(), rules
    )


def train(
    start: Anfis, x: np.ndarray, y: np.ndarray, *, epochs: int, ridge: float, step: float = 0.01
) -> Anfis:
    """Trains a model: each epoch solves for the consequents, then moves memberships down the gradient.

    `ridge` pulls the rules' consequents towards their mean, so a rule that few samples fire stays near the
    one linear model. Steps follow Jang's schedule. The epoch with the least training error is returned.
    """
    extended = np.vstack([x.T, np.ones(len(x))])
    count, terms = start.consequents.shape
    penalty = ridge * np.kron(np.eye(count) - 1 / count, np.eye(terms)) + 1e-9 * np.eye(count * terms)
    penalty += np.diag(np.tile([ridge / 100] * (terms - 1) + [0], count))
    uses = np.zeros((count, len(start.inputs)))
    np.put_along_axis(uses, start.rules, 1, axis=1)
    narrowest = np.maximum(start.shapes[1:] / 10, NARROWEST)

    model = best = start
    errors: list[float] = []
    least = np.inf
    for _ in range(epochs + 1):
        log_memberships = model.log_memberships(x)
        strengths = _normalised(uses @ log_memberships)
        design = (strengths[:, None] * extended).reshape(count * terms, -1)
        consequents = np.linalg.solve(design @ design.T + penalty, design @ y).reshape(count, terms)
        model = replace(model, consequents=consequents)
        conclusions = consequents @ extended
        output = (strengths * conclusions).sum(0)
        errors.append(float(np.sum((output - y) ** 2)))
        if errors[-1] < least:
            best, least = model, errors[-1]
        by_log_membership = uses.T @ (strengths * (conclusions - output) * (output - y))
        gradient = _shape_gradient(model, x, log_memberships, by_log_membership)
        step *= _step_change(errors)
        shapes = model.shapes - step * gradient / (np.linalg.norm(gradient) or 1)
        shapes[1:] = np.maximum(shapes[1:], narrowest)
        model = replace(model, shapes=shapes)
    return best


def _untrained(
    membership: Membership, inputs: np.ndarray, centres: np.ndarray, spreads: np.ndarray, rules: np.ndarray
) -> Anfis:
    widths = np.maximum(spreads * (1 if membership == "gaussian" else HALF_WIDTH_PER_SD), NARROWEST)
    shapes = np.array([centres, widths, np.full(len(centres), BELL_SLOPE)])
    return Anfis(membership, inputs, shapes, rules, np.zeros((len(rules), rules.shape[1] + 1)))


def _normalised(log_strengths: np.ndarray) -> np.ndarray:
    strengths = np.exp(log_strengths - log_strengths.max(0))
    return strengths / strengths.sum(0)


def _shape_gradient(
    model: Anfis, x: np.ndarray, log_memberships: np.ndarray, upstream: np.ndarray
) -> np.ndarray:
    """The error's gradient by `shapes`, from `upstream`, its gradient by each log membership."""
    centre, width, slope = model.shapes[..., None]
    offset = (x.T[model.inputs] - centre) / width
    if model.membership == "gaussian":
        by_centre = upstream * offset / width
        return np.array([by_centre.sum(1), (by_centre * offset).sum(1), np.zeros(len(centre))])
    outside = -upstream * np.expm1(log_memberships)
    by_width = outside * (2 * slope / width)
    squares = offset**2 + 1e-300
    return np.array(
        [(by_width * offset / squares).sum(1), by_width.sum(1), -(outside * np.log(squares)).sum(1)]
    )


def _step_change(errors: list[float]) -> float:
    """Longer after four falls in a row, and shorter after the error has twice gone up and down."""
    falls = [later < earlier for earlier, later in zip(errors[-5:-1], errors[-4:], strict=False)]
    if len(errors) < 5:
        return 1.0
    return 1.1 if all(falls) else 0.9 if falls == [False, True, False, True] else 1.0
