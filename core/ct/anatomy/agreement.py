"""Which of a fruit's scans should correct which. Light to import, since the planner asks."""

from collections.abc import Sequence

from core.ct.anatomy.regions import OutlineQuality

AGREEING = 0.01
"""Sound outlines differ by less than this share of their volume, at the same scale."""
NEGLIGIBLE = 0.005
"""A share of the volume that is not worth another scan's help."""


def guides(qualities: Sequence[OutlineQuality], scales: Sequence[float]) -> list[int | None]:
    """Says for each scan of one fruit which other scan's outline it is to be checked against, if any.

    The scans are in date order, and `scales` are their registrations' against any one scan. A scan needs a
    guide if some of its skin was guessed, or if its volume is at odds with that of most others. Two scans
    may be each other's guide: `finish_anatomy` then tells by their voxels which is at fault, or flags both.
    """
    sizes = [quality.fruit_ml / scale**3 for quality, scale in zip(qualities, scales, strict=True)]
    whole = [scan for scan, quality in enumerate(qualities) if quality.is_one_whole_fruit]
    guessed = {scan: qualities[scan].uncertain_ml / qualities[scan].fruit_ml for scan in whole}
    support = {
        scan: sum(abs(sizes[other] / sizes[scan] - 1) < AGREEING + guessed[other] for other in whole)
        for scan in whole
    }

    chosen: list[int | None] = [None] * len(qualities)
    for scan in whole:
        others = [other for other in whole if other != scan]
        if others and (guessed[scan] > NEGLIGIBLE or 2 * support[scan] <= len(whole)):
            # The earliest of equals, so that a later scan seldom changes the choice.
            chosen[scan] = min(others, key=lambda other: (-support[other], max(guessed[other], NEGLIGIBLE)))
    return chosen
