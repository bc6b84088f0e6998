"""How a simulated fruit browns and shrinks over time, and how it is scored. All figures are assumed.

They are set so that about as many fruit brown after each storage time as in the CT paper's Table 1.
"""

from dataclasses import dataclass

import numpy as np

from core.simulation.fruit import HEALTHY, Browning

ONSET_DAYS, ONSET_SPREAD_DAYS, EARLIEST_ONSET_DAYS = 82.0, 34.0, 25.0
LARGEST_SHARE = 0.3
SCORE_STEPS = (0.006, 0.07, 0.16)
"""Shares of the fruit that are brown where the score goes from 1 to 2, 3 and 4."""
SLIPS = 0.06
"""The share of scores that are pushed a step up or down."""


@dataclass(frozen=True)
class Course:
    """One fruit's fate. Browning starts in storage or never, and goes on faster during shelf life."""

    onset_days: float
    vigour: float
    transpiration: float

    def brown_share(self, storage_days: int, shelf_days: int) -> float:
        exposure = max(storage_days - self.onset_days, 0) * self.vigour * (1 + shelf_days / 14)
        return float(LARGEST_SHARE * -np.expm1(-exposure / 130))

    def browning(self, fruit_ml: float, storage_days: int, shelf_days: int) -> Browning:
        share = self.brown_share(storage_days, shelf_days)
        if share == 0:
            return HEALTHY
        severity, dried = share / LARGEST_SHARE, float(-np.expm1(-shelf_days * self.vigour / 12))
        return Browning(
            lesion_ml=share * fruit_ml,
            density_loss=0.04 + 0.04 * severity + (0.07 + 0.06 * severity) * dried,
            cavity_ml=0.25 * max(severity * dried - 0.33, 0) * share * fruit_ml,
            rim_gain=0.015 + 0.025 * severity,
        )

    def scale(self, storage_days: int, shelf_days: int) -> float:
        """Length over the length at harvest."""
        return float(np.cbrt(1 - self.transpiration * (0.00015 * storage_days + 0.002 * shelf_days)))


def draw_course(rng: np.random.Generator, *, delay_days: float = 0.0, water_loss: float = 1.0) -> Course:
    """Draws how one fruit will brown and shrink. `delay_days` delays the onset."""
    onset_days = max(rng.normal(ONSET_DAYS + delay_days, ONSET_SPREAD_DAYS), EARLIEST_ONSET_DAYS)
    return Course(
        onset_days, vigour=rng.lognormal(0, 0.35), transpiration=water_loss * rng.lognormal(0, 0.25)
    )


def noisy_score(rng: np.random.Generator, brown_share: float) -> int:
    """Scores a fruit from 1 to 4, as someone would who misjudges the brown share and sometimes slips."""
    score = 1 + np.searchsorted(SCORE_STEPS, brown_share * rng.lognormal(0, 0.25))
    return int(np.clip(score + rng.choice([-1, 0, 1], p=[SLIPS / 2, 1 - SLIPS, SLIPS / 2]), 1, 4))
