"""Whether a network beats the simple predictors, and whether a scan tells anything, allowing for luck.

A benchmark makes dozens of comparisons, so all their p-values are corrected together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.learning.evaluation.simple_predictors import BLIND_PREDICTORS, SIMPLE_PREDICTORS
from core.outcomes import Outcome
from core.statistics.score_errors import sign_flip_p

CLEARLY = 0.05
"""At most this share of benchmarks claims any lead that is not there."""


@dataclass(frozen=True, eq=False)
class Contest:
    """The scores that the network and each simple predictor gave the same held-out apples."""

    outcome: Outcome
    scores: np.ndarray
    given: Mapping[str, np.ndarray]
    on_own_task: bool
    without_earlier_scan: int = 0

    def errors(self, predictor: str) -> np.ndarray:
        return np.abs(self.given[predictor] - self.scores)

    def right(self, predictor: str) -> int:
        """How many apples it puts on the right side of the cut-off."""
        is_disordered = self.outcome.is_disordered
        return int(np.count_nonzero(is_disordered(self.given[predictor]) == is_disordered(self.scores)))


@dataclass(frozen=True)
class Lead:
    predictor: str
    mae_gain: float
    p_value: float
    p_corrected: float
    clearly_beats: bool
    verdict: str


@dataclass(frozen=True)
class Sign:
    """Whether a predictor that looks at the scan beats both that do not."""

    predictor: str
    mae: float
    n_right: int
    n_apples: int
    p_corrected: float
    tells: bool


def judge(contests: Sequence[Contest]) -> list[tuple[list[Lead], list[Sign]]]:
    """Judges each contest by exact paired tests, with Holm's correction over all of them."""
    from statsmodels.stats.multitest import multipletests

    chances = {
        (contest, challenger, rival): sign_flip_p(contest.errors(rival) - contest.errors(challenger))
        for contest in contests
        for challenger in _challengers(contest)
        for rival in (_rivals(contest) if challenger == "network" else BLIND_PREDICTORS)
    }
    holm = multipletests(list(chances.values()), method="holm")[1].tolist() if chances else []
    corrected = dict(zip(chances, holm, strict=True))

    def verdict(contest: Contest, rival: str) -> Lead:
        # A network that knows nothing can beat a misled predictor, so it must beat the constant too.
        chance = max(corrected[contest, "network", name] for name in (rival, "constant"))
        gain, alone = (
            (contest.errors(rival) - contest.errors("network")).mean(),
            chances[contest, "network", rival],
        )
        return Lead(rival, gain, alone, chance, chance < CLEARLY, _in_words(contest, rival, gain, chance))

    def sign(contest: Contest, name: str) -> Sign:
        chance = max(corrected[contest, name, blind] for blind in BLIND_PREDICTORS)
        mae, apples = contest.errors(name).mean(), len(contest.scores)
        return Sign(name, mae, contest.right(name), apples, chance, chance < CLEARLY)

    return [
        (
            [verdict(contest, rival) for rival in _rivals(contest)],
            [sign(contest, name) for name in _challengers(contest) if contest.on_own_task],
        )
        for contest in contests
    ]


def _rivals(contest: Contest) -> list[str]:
    return [name for name in SIMPLE_PREDICTORS if name in contest.given]


def _challengers(contest: Contest) -> list[str]:
    seeing = [name for name in contest.given if name not in BLIND_PREDICTORS]
    return seeing if contest.on_own_task else ["network"]


def _in_words(contest: Contest, rival: str, gain: float, chance: float) -> str:
    name = SIMPLE_PREDICTORS[rival]
    figures = (
        f"MAE {contest.errors('network').mean():.2f} against {contest.errors(rival).mean():.2f} on "
        f"{len(contest.scores)} apples, with {contest.right('network')} against {contest.right(rival)} "
        "rightly called sound or disordered"
    )
    if chance < CLEARLY:
        words = f"The network clearly beats {name}: {figures}."
    elif gain > 0:
        words = (
            f"The network does not clearly beat {name}: {figures}. Luck could give that lead "
            f"(corrected p = {chance:.2g})."
        )
    else:
        words = f"The network does not beat {name}: {figures}."
    if rival == "darkened" and contest.without_earlier_scan:
        words += f" Density stands in for the {contest.without_earlier_scan} without a darkened volume."
    return words
