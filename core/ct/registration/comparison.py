"""Judging a pair of scans by how this study's sound pairs, and its wrong pairs, fit.

Wrong pairs are scans of two apples, so they are known. Sound pairs are not, since any share of the labels may
be wrong: they are the part of the study's own pairs that the wrong pairs do not explain.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.ct.pair_evidence import FINEST_ANGLE_DEG, FINEST_GAP_MM, Evidence
from core.ct.registration.verdict import LEAST_LEAD, PairVerdict, recognised, verdict_on
from core.statistics.spread import SD_PER_MAD, median_deviation

FEWEST_WRONG, FEWEST_SOUND, MOST_PEERS = 3, 2, 200
WRONG_SPREADS = 4.0
"""How far above the wrong pairs a texture must match."""
PEER_QUALITY = np.array([np.log(1.35), np.log(1.6), 0.25])
"""How far a peer may differ in log voxel size, in log noise, and in the share of texture."""
LEAST_SPREAD = 0.2
"""Of a measure's logarithm. A few pairs may agree more closely, but the next one will not."""
TAIL_FREEDOM = 4
"""Of Student's distribution. Its long tails let a lesion or a dent spoil one measure, and be outvoted."""
DECIDING_LOG_ODDS = np.log(20)
APART_FROM_WRONG = 2.0
"""A pair is a first example of a sound one if its misfit in shape is so many times below wrong pairs'."""
ROUNDS = 8


class _Population(NamedTuple):
    """Of pairs, in the terms of `_measures`."""

    middle: np.ndarray
    spread: np.ndarray

    def log_density(self, measures: np.ndarray) -> np.ndarray:
        distances = ((measures - self.middle) / self.spread) ** 2
        terms = -(TAIL_FREEDOM + 1) / 2 * np.log1p(distances / TAIL_FREEDOM) - np.log(self.spread)
        return terms.sum(axis=-1)


class Comparison:
    """Holds a study's `own` pairs, which their labels say are of one fruit, and its `wrong` pairs."""

    def __init__(self, own: Sequence[Evidence], wrong: Sequence[Evidence]) -> None:
        self._own, self._wrong = _Pairs(own), _Pairs(wrong)
        self._has_wrong_pairs = len(wrong) >= FEWEST_WRONG
        self.least_lead = LEAST_LEAD
        if self._has_wrong_pairs:
            leads = self._wrong.leads
            self.least_lead = max(
                LEAST_LEAD, float(np.median(leads)) + WRONG_SPREADS * SD_PER_MAD * median_deviation(leads)
            )

    def verdict_on(self, pair: Evidence) -> PairVerdict:
        """Where the study has too few pairs like this one, or they do not decide, the pair's own stands."""
        alone = verdict_on(pair, least_lead=self.least_lead)
        if alone.recognised_by == "texture" or not self._has_wrong_pairs:
            return alone
        wrong = self._wrong.peers_of(pair, at_least=2 * FEWEST_WRONG)
        wrong_misfit = float(np.median(self._wrong.misfits[wrong]))
        peers = self._own.peers_of(pair)
        examples = (self._own.leads[peers] >= self.least_lead) | (
            APART_FROM_WRONG * self._own.misfits[peers] < wrong_misfit
        )
        if examples.sum() < FEWEST_SOUND:
            stands_apart = APART_FROM_WRONG * pair.shape_misfit < wrong_misfit
            return recognised(pair, "shape") if stands_apart and not alone.problem else alone
        strangers = _population(self._wrong.measures[wrong], np.ones(len(wrong)))
        sound = _sound_among(self._own.measures[peers], examples, strangers)
        log_odds = sound.log_density(_measures(pair)) - strangers.log_density(_measures(pair))
        if log_odds > DECIDING_LOG_ODDS:
            return recognised(pair, "shape")
        if log_odds < -DECIDING_LOG_ODDS:
            return PairVerdict(_like_a_wrong_pair(pair, sound, strangers))
        return alone


class _Pairs:
    def __init__(self, pairs: Sequence[Evidence]) -> None:
        self.qualities = np.array([_quality(pair) for pair in pairs]).reshape(-1, 3)
        self.measures = np.array([_measures(pair) for pair in pairs]).reshape(-1, 3)
        self.leads = np.array([pair.texture_lead for pair in pairs])
        self.misfits = np.array([pair.shape_misfit for pair in pairs])

    def peers_of(self, pair: Evidence, *, at_least: int = 0) -> np.ndarray:
        """The rows of pairs that were scanned about as clearly. A blurred or noisy pair fits less well."""
        distances = np.abs(self.qualities - _quality(pair)).max(axis=1)
        rows = np.argsort(distances, kind="stable")[: max(np.count_nonzero(distances <= 1), at_least)]
        return rows[:: 1 + len(rows) // MOST_PEERS]


def _quality(pair: Evidence) -> np.ndarray:
    return np.array([np.log(pair.voxel_mm), np.log(pair.noise), pair.texture_share]) / PEER_QUALITY


def _measures(pair: Evidence) -> np.ndarray:
    """Texture, skin and core, as logarithms, in which each scatters about alike at any level."""
    return np.log(
        [
            max(pair.texture_lead, 0) + LEAST_LEAD / 2,
            max(pair.skin_gap_mm, FINEST_GAP_MM),
            max(pair.core_angle_deg, FINEST_ANGLE_DEG),
        ]
    )


def _population(measures: np.ndarray, weights: np.ndarray) -> _Population:
    def median(values: np.ndarray) -> np.ndarray:
        return np.quantile(values, 0.5, axis=0, weights=weights, method="inverted_cdf")

    middle = median(measures)
    return _Population(middle, np.maximum(SD_PER_MAD * median(np.abs(measures - middle)), LEAST_SPREAD))


def _sound_among(measures: np.ndarray, examples: np.ndarray, strangers: _Population) -> _Population:
    """Grows the examples into all that they explain better than strangers do, by expectation-maximisation.

    The examples alone are the best-fitting end of the sound pairs, and would make the other end look wrong.
    """
    weights = examples.astype(float)
    for _ in range(ROUNDS):
        sound, share = _population(measures, weights), (weights.sum() + 1) / (len(weights) + 2)
        odds_against = np.exp(strangers.log_density(measures) - sound.log_density(measures))
        weights = share / (share + (1 - share) * odds_against)
    return sound


def _like_a_wrong_pair(pair: Evidence, sound: _Population, strangers: _Population) -> str:
    """Names the measures in which it is nearer to the wrong pairs."""
    measures = _measures(pair)
    nearer = np.abs(measures - strangers.middle) < np.abs(measures - sound.middle)
    apart = np.abs(sound.middle - strangers.middle) > LEAST_SPREAD
    names = np.array(["its texture", "its skin", "its core"])[nearer & apart].tolist()
    *others, last = names or ["its shape"]
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"judged by {listed}, it matches the reference scan no better than other apples match each other"
