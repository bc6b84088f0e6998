"""Corrects a fruit's outline by another of its scans. What does not move with the fruit is not fruit."""

from dataclasses import dataclass, replace

import numpy as np

from core.ct.anatomy.quality import uncertain_share
from core.ct.anatomy.rays import (
    DIRECTIONS,
    NEIGHBOURS,
    RAYS,
    continued,
    enclosed_ml,
    exits_mm,
    patches_of,
    points_mm,
    rays_through,
    rays_towards,
    sampled,
    widened,
)
from core.ct.anatomy.regions import Anatomy
from core.ct.anatomy.smooth_skin import smooth_skin
from core.ct.morphology import filled, largest_part
from core.ct.transform import Similarity
from core.ct.volume import Volume

APART_MM = 0.7
"""Two scans place the same skin within this, or within half a voxel if that is more."""
SMALLEST_PATCH = 0.001
"""As a share of the volume."""
CLEARLY = 2.0
"""Of two skins, one is at fault if it strays this many times as far from the smooth shape around them."""
STEEP_BORDER = 0.25
"""The share of a holder's border that is a step."""
SOME_SIGNAL = 0.15
"""Of the flesh's level. Where a scan has less, flesh is not put back that it clearly shows to be missing."""
DISPUTED_PATCHES, DISPUTED_SIZE = 0.01, 0.02
"""Shares of the volume by which two outlines may still differ: in patches, and all over. The second allows
for each one's own error, and for that of the registration's scale."""


@dataclass(frozen=True, eq=False)
class Guided:
    share: np.ndarray
    """How much of each voxel is fruit, from 0 to 1."""
    changed: bool
    unseen_mm: np.ndarray
    """Points of the outline where neither scan shows the skin."""
    uncertain_ml: float
    disputed_ml: float
    """What is left of the difference between the two, if that is too much. Otherwise 0."""


def guided(
    scan: Volume, share: np.ndarray, own: Anatomy, guide: Anatomy, to_scan: Similarity, *, rejected: bool
) -> Guided:
    """Takes the guide's skin where this scan's is unseen or at fault, and leaves the rest as it was measured.

    `scan` has air at 0 and flesh at 1, and `share` is `own`'s on its voxels. The borrowed skin is moved
    to meet this scan's around it, so it has shrunk as that has. If `rejected`, the guide wins every dispute.
    """
    centre_mm, to_guide = to_scan.apply(guide.centre_mm), to_scan.inverse()
    mine = exits_mm(replace(scan, stored=share), centre_mm)
    theirs = to_scan.scale * exits_mm(
        guide.shares, guide.centre_mm, DIRECTIONS @ to_guide.matrix.T * to_scan.scale
    )
    my_unseen = rays_towards(own.unseen_mm - centre_mm)
    their_unseen = rays_towards(to_scan.apply(guide.unseen_mm) - centre_mm)
    # Skin next to an unseen patch is often a little off too.
    near_unseen = widened(widened(my_unseen))
    both_seen = ~near_unseen & ~widened(widened(their_unseen))

    apart_mm = max(APART_MM, scan.voxel_mm / 2, guide.labels.voxel_mm / 2)
    patches = _differing(mine, theirs, both_seen, apart_mm)
    differing = np.any([np.zeros(RAYS, bool), *patches], axis=0)
    agreed = both_seen & ~differing
    borrowed, disputed = near_unseen & ~their_unseen, np.zeros(RAYS, bool)
    smooth = smooth_skin(mine, agreed)
    expected = smooth + continued(mine - smooth, agreed)
    signal = sampled(scan, centre_mm + (mine + theirs)[:, None] / 2 * DIRECTIONS)
    for patch in patches:
        my_fault, their_fault = (np.abs(skin - expected)[patch].mean() for skin in (mine, theirs))
        if np.mean(mine[patch] - theirs[patch]) > 0:
            explained = _starts_abruptly(mine - theirs, patch, apart_mm)
        else:
            explained = bool(np.median(signal[patch]) > SOME_SIGNAL)
        if rejected or (explained and my_fault > CLEARLY * their_fault):
            borrowed |= patch
        elif their_fault < CLEARLY * my_fault:
            disputed |= patch

    offset = continued((mine - theirs).clip(-2 * apart_mm, 2 * apart_mm), agreed)
    # Skin that has shrunk unevenly is no fault, but the registration's scale must account for its volume.
    size_ml = abs(enclosed_ml(theirs + offset) - enclosed_ml(theirs))
    patches_ml = enclosed_ml(np.cbrt(np.abs(mine**3 - theirs**3)) * disputed)
    agrees = size_ml < DISPUTED_SIZE * own.fruit_ml and patches_ml < DISPUTED_PATCHES * own.fruit_ml
    if rejected and not agrees:
        borrowed, offset, agrees = ~their_unseen, np.zeros(RAYS), True
    if borrowed.any():
        offsets_mm = points_mm(scan, np.ones(scan.shape, bool)) - centre_mm
        rays = rays_through(offsets_mm)
        within = borrowed[rays]
        stretch = (theirs / np.maximum(theirs + offset, scan.voxel_mm))[rays[within], None]
        share = share.copy()
        share.ravel()[within] = sampled(
            guide.shares, to_guide.apply(centre_mm + offsets_mm[within] * stretch)
        )
        share = _in_one_piece(share)
    unseen = my_unseen & their_unseen
    return Guided(
        share=share,
        changed=bool(borrowed.any()),
        uncertain_ml=own.quality.uncertain_ml * uncertain_share(unseen) / (uncertain_share(my_unseen) or 1),
        unseen_mm=(centre_mm + mine[:, None] * DIRECTIONS)[unseen],
        disputed_ml=0.0 if agrees else size_ml + patches_ml,
    )


def _differing(mine: np.ndarray, theirs: np.ndarray, seen: np.ndarray, apart_mm: float) -> list[np.ndarray]:
    """The patches in which one skin lies outside the other, each with its border."""
    excess = mine - theirs
    excess -= np.median(excess[seen]) if seen.any() else 0
    shares = 3 * np.abs(excess) / theirs.mean() / RAYS
    found = [patch for sign in (1, -1) for patch in patches_of(seen & (sign * excess > apart_mm))]
    return [widened(patch) & seen for patch in found if shares[patch].sum() > SMALLEST_PATCH]


def _starts_abruptly(excess: np.ndarray, patch: np.ndarray, apart_mm: float) -> bool:
    """Whether the patch begins with a step, as a holder does and a dent in the other scan does not."""
    border = patch & widened(~patch)
    rise = excess[NEIGHBOURS[border]].max(axis=1) - excess[border]
    return bool(np.count_nonzero(rise > 2 * apart_mm) > STEEP_BORDER * border.sum())


def _in_one_piece(share: np.ndarray) -> np.ndarray:
    fruit = filled(largest_part(share > 0.5))
    return np.where(fruit == (share > 0.5), share, fruit).astype(np.float32)
