"""Which of the levels in a map of change is the sound flesh's.

The data cannot tell a darkened fruit with a sound remainder from a dimmer scanner and a bright patch. So
each level at which much flesh lies is tried as the sound one, and the likeliest reading is taken. Costs are
minus the logarithm of a probability. They are judgements of what is usual, not measurements.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal, stats

STEADY_SCANNER, STEADY_DRIFT, OTHER_DRIFT = 0.6, 0.02, 0.08
"""So often a calibrated scanner keeps within the first deviation, and otherwise within the second."""
DARKENING_COST, BRIGHTENING_COST = 1.0, 6.0
"""For each share of the flesh. Browning may take most of a fruit, whereas watercore and bruises are local, so
brightening also costs more the further it goes."""
HOLLOWNESS_COST = 15.0
"""A lesion grows from a focus, so it is compact. What it leaves is a crescent or a shell."""
MOST_HOLLOWNESS = 0.35
"""A shell is no less likely than a crescent, since some disorders do lie under the skin."""
SCARCITY_COST = 2.0
"""The less flesh a reading leaves sound, the less likely it is."""
RIND_SAY = 0.7
"""The weight of the outermost flesh in that, since most disorders reach it last."""
LEVEL_STEP = 0.001
LEAST_PROMINENCE = 0.02
"""Of the commonest level's count."""


@dataclass(frozen=True)
class SoundLevel:
    level: float
    rival: float | None
    """The next likeliest level, if there is one."""
    odds: float
    """For `level` against `rival`."""


def sound_level(
    change: np.ndarray, seen: np.ndarray, rind: np.ndarray, *, least: float, drift: float | None
) -> SoundLevel:
    """Takes a smoothed change on a lattice of about 2 mm, and the change in the outermost flesh as a list.

    Levels under `least` apart are one. `drift` is the change of the whole fruit that level 0 would mean, or
    None if the scans' scales are unrelated.
    """
    levels: list[float] = []
    for level in [*_common_levels(change[seen], least), *_common_levels(rind, least)]:
        if all(abs(level - other) > least for other in levels):
            levels.append(level)
    if len(levels) == 1:
        return SoundLevel(levels[0], None, np.inf)
    costs = []
    for level in levels:
        # Flesh belongs to the nearest level.
        low = max([(level + other) / 2 for other in levels if other < level], default=level - least)
        high = min([(level + other) / 2 for other in levels if other > level], default=level + least)
        cost = _reading_cost(
            seen & (change < low), seen & (change > high), seen, (rind >= low) & (rind <= high)
        )
        costs.append(cost if drift is None else cost + _drift_cost((1 + drift) * (1 + level) - 1))
    best, second = np.argsort(costs)[:2]
    return SoundLevel(levels[best], levels[second], float(np.exp(min(costs[second] - costs[best], 50))))


def _common_levels(values: np.ndarray, least: float) -> list[float]:
    """The peaks of the histogram, highest first."""
    if not len(values):
        return []
    counts = np.bincount(
        np.rint((np.clip(values, -1, 1) + 2) / LEVEL_STEP).astype(int), minlength=round(4 / LEVEL_STEP)
    )
    counts = ndimage.gaussian_filter1d(counts.astype(float), least / 5 / LEVEL_STEP)
    peaks = signal.find_peaks(counts, prominence=LEAST_PROMINENCE * counts.max())[0]
    return (peaks[np.argsort(-counts[peaks])] * LEVEL_STEP - 2).tolist()


def _reading_cost(
    darker: np.ndarray, brighter: np.ndarray, seen: np.ndarray, sound_rind: np.ndarray
) -> float:
    darkened, brightened = darker.sum() / seen.sum(), brighter.sum() / seen.sum()
    sound = RIND_SAY * sound_rind.sum() / max(len(sound_rind), 1) + (1 - RIND_SAY) * (
        1 - darkened - brightened
    )
    hollowness = (darkened * _hollowness(darker, seen) + brightened * _hollowness(brighter, seen)) / (
        darkened + brightened + 0.02
    )
    extent = DARKENING_COST * darkened + BRIGHTENING_COST * brightened * (1 + 2 * brightened)
    return float(extent + HOLLOWNESS_COST * hollowness - SCARCITY_COST * np.log(sound + 1e-3))


def _hollowness(mask: np.ndarray, seen: np.ndarray) -> float:
    """How often other flesh lies half way between two voxels of one part of the mask."""
    if not mask.any():
        return 0.0
    part, places = ndimage.label(mask)[0][mask], np.argwhere(mask)
    shuffled = np.lexsort((np.random.default_rng(0).random(len(part)), part))
    half_way = (places[np.argsort(part, kind="stable")] + places[shuffled]) // 2
    return min(float((seen & ~mask)[tuple(half_way.T)].mean()), MOST_HOLLOWNESS)


def _drift_cost(drift: float) -> float:
    steady, other = stats.norm.pdf(drift, scale=STEADY_DRIFT), stats.t.pdf(drift, df=4, scale=OTHER_DRIFT)
    return float(-np.log(STEADY_SCANNER * steady + (1 - STEADY_SCANNER) * other))
