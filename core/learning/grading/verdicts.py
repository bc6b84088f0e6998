"""From the models' outputs on one fruit to pass, discard, or the reason for neither."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from core.learning.ensemble import EnsembleCard
from core.learning.evaluation.thresholds import (
    Threshold,
    chosen_threshold,
    is_discarded,
    tells_apart,
    threshold_curve,
    too_few,
)
from core.learning.grading.fruit_score import FruitScore
from core.learning.grading.routing import Route
from core.outcomes import Outcome

DO_NOT_RELY = "Do not rely on this score."


@dataclass(frozen=True, eq=False)
class SortingRule:
    """A model's threshold, or why it has none."""

    outcome: Outcome
    threshold: Threshold | None = None
    curve: pd.DataFrame | None = None
    obstacle: str = ""
    is_unfit: bool = False
    """Whether it was tested and failed, as against not being tested enough."""

    @property
    def in_words(self) -> str:
        """The threshold with its rates, or why there is none."""
        line, disordered = self.threshold, self.outcome.disordered_word
        if line is None:
            return self.obstacle
        passed, lost = (
            f"{rate.value:.0%} ({rate.low:.0%} to {rate.high:.0%})"
            for rate in (line.brown_passed, line.sound_lost)
        )
        return (
            f"At a cost ratio of {line.cost_ratio:g}, fruit are discarded from an output of {line.output:g}. "
            f"That passes {passed} of {disordered} fruit and loses {lost} of sound ones, with 95% intervals "
            f"from {line.n_brown} {disordered} and {line.n_sound} sound held-out fruit."
        )

    def discards(self, output: float) -> bool:
        """Without a threshold, whether the output rounds to a disordered score."""
        line = self.threshold.output if self.threshold else self.outcome.disordered_output
        return bool(is_discarded(output, line, self.outcome))


@dataclass(frozen=True)
class SortedFruit:
    verdict: Literal["pass", "discard"] | None
    warning: str


def sorting_rule(name: str, card: EnsembleCard, cost_ratio: float, *, lone: bool = False) -> SortingRule:
    """Chooses the threshold of the model of that name, for whole scans or for `lone` radiographs."""
    held_out, outcome = card.held_out, card.whole.outcome
    if held_out is None:
        advice = "Use `pomescope run benchmark` in its study, and export any model file again."
        return SortingRule(outcome, obstacle=f"{name} has no threshold, as it is not benchmarked. {advice}")
    if lack := too_few(held_out.scores, outcome):
        return SortingRule(outcome, obstacle=f"{name} {lack}. Score more fruit, and cross-validate.")
    outputs = held_out.lone_outputs if lone else held_out.outputs
    if not tells_apart(held_out.scores, outputs, outcome):
        disordered = outcome.disordered_word
        obstacle = f"{name} has not shown on held-out fruit that it can tell {disordered} from sound ones."
        return SortingRule(outcome, obstacle=obstacle, is_unfit=True)
    curve = threshold_curve(held_out.scores, outputs, outcome, cost_ratio)
    return SortingRule(outcome, chosen_threshold(curve), curve)


def sort_fruit(
    route: Route, scores: Mapping[str, FruitScore], rules: Mapping[str, SortingRule]
) -> SortedFruit:
    """Gives the verdict on one fruit. `scores` and `rules` hold those of the route's models, by name."""
    lead, *others = route.asked
    score, rule = scores[lead], rules[lead]
    heard = [*route.asked, *(name for name in route.consulted if rules[name].threshold)]
    doubts = [*filter(None, [route.doubt]), *score.doubts, *([rule.obstacle] if rule.is_unfit else [])]
    reasons = [] if rule.threshold or rule.is_unfit else [rule.obstacle]
    notes = []
    if route.unknown:
        unknown = f"{route.unknown.capitalize()} is not known"
        if len({rules[name].discards(scores[name].output) for name in heard}) > 1:
            outputs = ", ".join(f"{name} gives {scores[name].output:.2f}" for name in heard)
            doubts.append(f"{unknown}, and the models for it disagree: {outputs}. {route.advice}")
        elif rule.threshold and (unable := [rules[name].obstacle for name in others if rules[name].obstacle]):
            reasons.append(f"{unknown}, and {unable[0]} {route.advice}")
        else:
            agreed = f", but {' and '.join(heard)} agree" if len(heard) > 1 else ""
            notes.append(f"{unknown}{agreed}. {route.advice}")
    against = np.count_nonzero([rule.discards(own) != rule.discards(score.output) for own in score.by_fold])
    if against:
        notes.append(f"The folds disagree: {against} of {len(score.by_fold)} would sort it the other way.")
    opening = [DO_NOT_RELY] if doubts else ["No verdict."] if reasons else []
    warning = " ".join([*opening, *doubts, *reasons, *notes, *score.flags])
    return SortedFruit(None if opening else "discard" if rule.discards(score.output) else "pass", warning)
