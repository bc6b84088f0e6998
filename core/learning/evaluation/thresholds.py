"""The output from which to discard fruit, and how often that line will be wrong on new ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from core.outcomes import Outcome
from core.statistics.intervals import TAIL, Interval

FEWEST_OF_A_KIND = 5
"""With fewer brown or sound fruit, even a line that sorts them all rightly may be wrong most of the time."""
LUCK = 0.01
"""Outputs tell brown from sound if luck would rank them so well less often. A study has several models."""
FEWEST_LINES = 60
CHOICE_ALLOWANCE = 1
"""The chosen line just clears a fruit of each kind, so the upper bounds allow for this many more mistakes."""
ENSEMBLE_SCATTER = 5**-0.5
"""The mean of five folds scatters between this and 1 times as much as the one fold that tested a fruit."""


@dataclass(frozen=True)
class Threshold:
    output: float
    """Fruit at or over it are discarded."""
    cost_ratio: float
    """How many sound fruit lost are as bad as one brown fruit passed."""
    brown_passed: Interval
    sound_lost: Interval
    n_brown: int
    n_sound: int


def too_few(scores: ArrayLike, outcome: Outcome) -> str | None:
    """Says so if these fruit cannot support a threshold."""
    brown = outcome.is_disordered(scores)
    if min(brown.sum(), (~brown).sum()) >= FEWEST_OF_A_KIND:
        return None
    return (
        f"was tested on {brown.sum()} {outcome.disordered_word} and {(~brown).sum()} sound fruit, and a "
        f"threshold needs {FEWEST_OF_A_KIND} of each"
    )


def tells_apart(scores: ArrayLike, outputs: ArrayLike, outcome: Outcome) -> bool:
    """Whether brown fruit have clearly higher outputs than sound ones, by Mann and Whitney's test."""
    from scipy.stats import mannwhitneyu

    brown, outputs = outcome.is_disordered(scores), np.asarray(outputs)
    return bool(mannwhitneyu(outputs[brown], outputs[~brown], alternative="greater").pvalue < LUCK)


def threshold_curve(
    scores: ArrayLike, outputs: ArrayLike, outcome: Outcome, cost_ratio: float
) -> pd.DataFrame:
    """Counts both mistakes at each line, for out-of-fold outputs of both kinds of fruit.

    `chosen` marks the line of least cost, and of several the middle one of the widest gap. The intervals are
    Clopper and Pearson's, widened by `CHOICE_ALLOWANCE` and to hold for an ensemble as for one fold.
    """
    brown, outputs = outcome.is_disordered(scores), np.asarray(outputs, float)
    decimals = -int(np.floor(np.log10(outcome.span / FEWEST_LINES)))
    lines = np.linspace(outcome.low, outcome.high, round(outcome.span * 10**decimals) + 1).round(decimals)
    usual = pd.Series(outputs).groupby(outcome.band_of(scores)).transform("median").to_numpy()
    as_tested, steadier = (
        is_discarded(own, lines[:, None], outcome)
        for own in (outputs, usual + ENSEMBLE_SCATTER * (outputs - usual))
    )
    columns = {"threshold": lines}
    for name, kind, wrong in (("brown_passed", brown, False), ("sound_lost", ~brown, True)):
        counted, other = ((discarded[:, kind] == wrong).sum(axis=1) for discarded in (as_tested, steadier))
        total, fewest = kind.sum(), np.minimum(counted, other)
        most = np.maximum(counted, other) + CHOICE_ALLOWANCE
        columns |= {
            f"n_{name}": counted,
            name: counted / total,
            f"{name}_low": _least_share(fewest, total),
            f"{name}_high": 1 - _least_share(total - most, total),
        }
    table = pd.DataFrame(columns).assign(n_brown=brown.sum(), n_sound=(~brown).sum(), cost_ratio=cost_ratio)
    cost = (cost_ratio * table.n_brown_passed + table.n_sound_lost).to_numpy()
    best = np.flatnonzero(np.isclose(cost, cost.min(), rtol=1e-12))
    gap = max(np.split(best, np.flatnonzero(np.diff(best) > 1) + 1), key=len)
    return table.assign(chosen=table.index == gap[len(gap) // 2])


def chosen_threshold(curve: pd.DataFrame) -> Threshold:
    """Reads the chosen row of a `threshold_curve`."""
    (row,) = curve[curve.chosen].to_dict("records")
    passed, lost = (
        Interval(row[name], row[f"{name}_low"], row[f"{name}_high"])
        for name in ("brown_passed", "sound_lost")
    )
    return Threshold(row["threshold"], row["cost_ratio"], passed, lost, row["n_brown"], row["n_sound"])


def is_discarded(outputs: ArrayLike, threshold: ArrayLike, outcome: Outcome) -> np.ndarray:
    """Outputs are clipped to the scale, so that a line at its foot discards every fruit."""
    return np.clip(outputs, outcome.low, outcome.high) >= np.asarray(threshold)


def _least_share(counts: np.ndarray, total: int) -> np.ndarray:
    return np.where(counts > 0, special.betaincinv(np.maximum(counts, 1), total - counts + 1, TAIL), 0.0)
