"""A grader's rules and memberships, in the features' own units and in words."""

from dataclasses import dataclass

import numpy as np

from core.thermal.grader import Scale, ThermalGrader
from core.thermal.inputs import INPUTS, Features, with_unit

TERMS = ("very low", "low", "medium", "high", "very high")
TERM_EDGES_SD = (-1.25, -0.4, 0.4, 1.25)
FAINTEST_FIRING = 0.01
SMALLEST_SLOPE_POINTS = 2.0
CURVE_POINTS = 101


@dataclass(frozen=True)
class FiredRule:
    """An image's quality is the sum of strength times `quality_percent`, held to the range of the grades."""

    number: int
    strength: float
    quality_percent: float
    sentence: str
    values: tuple[str, ...]
    """The image's own value of each input, and how well it fits the rule."""


@dataclass(frozen=True, eq=False)
class MembershipCurve:
    """`degrees` from 0 to 1 at `values` of the input. `rules` are the numbers of those that use the curve."""

    label: str
    unit: str
    term: str
    rules: tuple[int, ...]
    values: np.ndarray
    degrees: np.ndarray


def rule_sentences(grader: ThermalGrader) -> list[str]:
    """Words each rule, from rule 1 on, as plain text that holds the user's grade names."""
    return [_sentence(grader, rule) for rule in range(len(grader.anfis.rules))]


def fired_rules(grader: ThermalGrader, features: Features) -> list[FiredRule]:
    """Lists the rules behind an image's grade, strongest first, or none if it cannot be graded."""
    if grader.refusal(features):
        return []
    x = grader.standardised([features])
    strengths, conclusions = grader.anfis.strengths(x)[:, 0], grader.anfis.conclusions(x)[:, 0]
    degrees = np.exp(grader.anfis.log_memberships(x))[:, 0]
    return [
        FiredRule(
            rule + 1,
            float(strengths[rule]),
            float(conclusions[rule]),
            _sentence(grader, rule),
            tuple(
                _fit(grader, features, function, degrees[function]) for function in grader.anfis.rules[rule]
            ),
        )
        for rule in np.argsort(-strengths).tolist()
        if strengths[rule] >= FAINTEST_FIRING
    ]


def membership_curves(grader: ThermalGrader) -> list[MembershipCurve]:
    """Samples every membership function over its input's training range."""
    scales = [grader.scales[name] for name in grader.inputs]
    values = np.linspace([scale.low for scale in scales], [scale.high for scale in scales], CURVE_POINTS)
    x = grader.standardised([dict(zip(grader.inputs, row, strict=True)) for row in values])
    degrees = np.exp(grader.anfis.log_memberships(x))
    return [
        MembershipCurve(
            INPUTS[grader.inputs[index]].label,
            INPUTS[grader.inputs[index]].unit,
            _term(scales[index], _centre(grader, function)),
            tuple((np.flatnonzero(grader.anfis.rules[:, index] == function) + 1).tolist()),
            values[:, index],
            degrees[function],
        )
        for function, index in enumerate(grader.anfis.inputs)
    ]


def _fit(grader: ThermalGrader, features: Features, function: int, degree: float) -> str:
    name = grader.inputs[grader.anfis.inputs[function]]
    if name not in features:
        return f"{INPUTS[name].label} was not measured"
    term = _term(grader.scales[name], _centre(grader, function))
    return f"{INPUTS[name].label} {with_unit(name, features[name])} fits “{term}” to {degree:.0%}"


def _centre(grader: ThermalGrader, function: int) -> float:
    """Where a membership function peaks within the training range, in the feature's unit."""
    scale = grader.scales[grader.inputs[grader.anfis.inputs[function]]]
    return float(np.clip(scale.mean + grader.anfis.shapes[0, function] * scale.sd, scale.low, scale.high))


def _term(scale: Scale, value: float) -> str:
    return TERMS[np.searchsorted(TERM_EDGES_SD, (value - scale.mean) / scale.sd)]


def _sentence(grader: ThermalGrader, rule: int) -> str:
    functions = zip(grader.inputs, grader.anfis.rules[rule], strict=True)
    typical = {name: _centre(grader, function) for name, function in functions}
    conditions = [
        f"{INPUTS[name].label} is {_term(grader.scales[name], value)} (about {with_unit(name, value)})"
        for name, value in typical.items()
    ]
    quality = float(grader.bounded(grader.anfis.conclusions(grader.standardised([typical]))[rule, 0]))
    grade = grader.grade_at(quality)
    outcome = f"quality is about {quality:.0f}% (grade {grade}, {grader.grade_names[grade]})"
    sentence = f"If {_joined_with_and(conditions)}, then {outcome}."
    slopes = grader.anfis.consequents[rule, :-1]
    trends = [
        f"{'rises' if slopes[index] > 0 else 'falls'} by {abs(slopes[index]):.0f} points for each "
        f"{with_unit(name := grader.inputs[index], grader.scales[name].sd)} more in {INPUTS[name].label}"
        for index in np.argsort(-np.abs(slopes))[:2]
        if abs(slopes[index]) >= SMALLEST_SLOPE_POINTS
    ]
    return f"{sentence} From there it {_joined_with_and(trends)}." if trends else sentence


def _joined_with_and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
