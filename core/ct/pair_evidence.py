"""The numbers by which two aligned scans are judged to show one fruit, or two.

Plans and tables read them, so they are kept apart from the registration, which is slow to import.
"""

import math
from dataclasses import dataclass
from typing import Literal

Recognition = Literal["texture", "shape", "nothing"]
"""What shows that two scans are of one fruit."""

SURE_LEAD = 12.0
"""A `texture_lead` that leaves no room for doubt: over twice what is needed to recognise a fruit."""
LUCKY_WRONG_TURN = 1.5
"""In deviations of chance: what the best of a few wrong turns matches by luck alone."""
FINEST_GAP_MM, FINEST_ANGLE_DEG = 0.05, 1.0
"""Smaller misfits say no more than these do."""


@dataclass(frozen=True)
class Evidence:
    """The measures are those of `registration.likeness` and `registration.texture`."""

    scale: float
    radius_mm: float
    voxel_mm: float
    """The coarser scan's."""
    noise: float
    """The noisier scan's, from voxel to voxel, with flesh at 1."""
    skin_gap_mm: float
    core_angle_deg: float
    texture_match: float
    wrong_turn_match: float
    """The best `texture_match` at another pose that fits, which shows what any such fruit would share."""
    chance_match: float
    texture_share: float
    """The `texture_match` that the two scans promise, each seen alone, should they show one fruit."""
    detail_found: float | None = None
    """It is not looked for where the texture leaves no doubt."""

    @property
    def texture_lead(self) -> float:
        """By how many deviations of chance the texture matches better than a wrong pair's would."""
        shared = max(self.wrong_turn_match - LUCKY_WRONG_TURN * self.chance_match, 0)
        return (self.texture_match - shared) / self.chance_match

    @property
    def shape_misfit(self) -> float:
        """Skin and core in one number, of which only ratios have a meaning."""
        return math.sqrt(max(self.skin_gap_mm, FINEST_GAP_MM) * max(self.core_angle_deg, FINEST_ANGLE_DEG))
