"""Which of a fruit's scans should correct which. Light to import, since the planner asks."""

from collections.abc import Sequence

from core.ct.anatomy.regions import OutlineQuality


def guides(qualities: Sequence[OutlineQuality], scales: Sequence[float]) -> list[int | None]:
    """Says for each scan of one fruit which other scan's outline it is to be checked against, if any.

    Two scans may be each other's guide. `finish_anatomy` then corrects or flags each, by its voxels.
    """
    return [None for _ in zip(qualities, scales, strict=True)]
