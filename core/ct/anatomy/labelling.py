"""A fruit's regions: first from one scan alone, and then with what the fruit's other scans show."""

from dataclasses import replace

import numpy as np

from core.ct.anatomy.agreement import NEGLIGIBLE
from core.ct.anatomy.axis import axis_of
from core.ct.anatomy.cavities import cavities_in
from core.ct.anatomy.cores import air_in, central_air, chambers_by_shape, core_around
from core.ct.anatomy.guidance import guided
from core.ct.anatomy.quality import OTHER_CORE, judged, uncertain_share
from core.ct.anatomy.rays import exits_mm, points_mm, rays_towards, sampled
from core.ct.anatomy.regions import CORE, INNER, OUTER, WHOLE, Anatomy, box_within
from core.ct.anatomy.segmentation import MARGIN, Segmentation, cropped_to, segment, working_scan
from core.ct.morphology import bounding_box, dilated, eroded, sealed
from core.ct.transform import Similarity
from core.ct.volume import Volume

OUTER_FLESH_MM = 12.0
"""As in the CT paper's published scripts."""
SEED_RADIUS_MM = 2.0
"""A seed belongs to its chamber, and leaves no cavity when it moves."""
WIDENING_MM = 1.5
"""A chamber may grow by this much as the fruit dries, or seem to, in a registration or on other voxels."""
SAME_CHAMBERS = 0.6
"""The share of the first scan's chambers that a later scan must have too."""

Other = tuple[Anatomy, Similarity]
"""Another scan's anatomy, and the transform that takes a point of that scan into this one."""


def find_anatomy(volume: Volume) -> Anatomy:
    """Works on any scale on which flesh is brighter than air. Raises InputError when there is no fruit."""
    return _labelled(segment(volume))


def finish_anatomy(
    volume: Volume, own: Anatomy, *, outline_from: Other | None, first: Other | None, rejected: bool = False
) -> Anatomy:
    """Improves the anatomy that `find_anatomy` gave for this scan, by the fruit's other scans.

    `outline_from` is the lone anatomy of the scan that `agreement.guides` chose. It corrects the skin
    that is hidden or at fault here, or all that differs if a person has `rejected` this scan's outline.
    `first` is the finished anatomy of the fruit's first scan, which gives the seed chambers and the axis.
    A scan that is cut off, or holds several fruit, is of no help as either.
    """
    anatomy = own
    if outline_from and outline_from[0].quality.is_one_whole_fruit and own.quality.fruit_count == 1:
        anatomy = _with_outline_from(volume, own, *outline_from, rejected=rejected)
    if first and first[0].quality.is_one_whole_fruit and own.quality.fruit_count == 1:
        anatomy = _with_core_from(volume, anatomy, *first)
    return anatomy


def _labelled(found: Segmentation) -> Anatomy:
    scan, fruit = found.relative, found.share > 0.5
    share = np.rint(WHOLE * found.share).astype(np.uint8)
    fruit_ml = float(share.sum() / WHOLE * scan.voxel_ml)
    centre_mm = np.array(_centre_mm(scan, fruit))
    air, empty = air_in(scan.stored, fruit)
    central = central_air(air, empty, fruit)
    skin_mm = exits_mm(replace(scan, stored=found.share), centre_mm)
    axis = axis_of(skin_mm, points_mm(scan, central) - centre_mm)
    chambers, wide = chambers_by_shape(central, empty, fruit, axis, scan.voxel_mm)
    core = core_around(chambers, scan.voxel_mm) & fruit & ~wide
    guessed, faded = (rays_towards(places - centre_mm) for places in (found.guessed_mm, found.faded_mm))
    x, y, z = axis.tolist()
    return Anatomy(
        labels=_regions(scan, fruit, core),
        share=share,
        core_centre_mm=_centre_mm(scan, core if core.any() else fruit),
        air=found.air,
        flesh=found.flesh,
        cavities=cavities_in(scan.stored, eroded(fruit, 1) & ~core, fruit),
        axis=(x, y, z),
        quality=judged(
            fruit_ml,
            fruit_count=found.fruit_count,
            cut_off=found.cut_off,
            uncertain_ml=fruit_ml * uncertain_share(guessed, faded),
        ),
        chambers_mm=points_mm(scan, air & core),
        unseen_mm=np.vstack([found.guessed_mm, found.faded_mm]),
    )


def _with_outline_from(
    volume: Volume, own: Anatomy, guide: Anatomy, to_scan: Similarity, *, rejected: bool
) -> Anatomy:
    scan = _relative(volume, own)
    share = np.zeros(scan.shape, np.float32)
    share[box_within(scan, own.labels)] = own.shares.stored
    found = guided(scan, share, own, guide, to_scan, rejected=rejected)
    anatomy, before = own, own.quality
    if found.changed:
        fruit = found.share > 0.5
        anatomy = _labelled(
            Segmentation(
                relative=cropped_to(scan, fruit),
                share=found.share[bounding_box(fruit, MARGIN)],
                air=own.air,
                flesh=own.flesh,
                fruit_count=1,
                cut_off=before.cut_off,
                guessed_mm=found.unseen_mm,
                faded_mm=np.zeros((0, 3)),
            )
        )
    change_ml = anatomy.fruit_ml - own.fruit_ml
    worth_saying = rejected or not before.reliable or abs(change_ml) > NEGLIGIBLE * own.fruit_ml
    quality = judged(
        anatomy.fruit_ml,
        fruit_count=1,
        cut_off=before.cut_off,
        uncertain_ml=found.uncertain_ml,
        disputed_ml=found.disputed_ml,
        corrected_by_ml=change_ml if found.changed and worth_saying else None,
    )
    return replace(anatomy, quality=quality)


def _with_core_from(volume: Volume, anatomy: Anatomy, first: Anatomy, to_scan: Similarity) -> Anatomy:
    """Air that the first scan's chambers do not account for is a cavity, however near the axis it lies."""
    labels, voxel_mm = anatomy.labels, anatomy.labels.voxel_mm
    if first.quality.reliable or not anatomy.quality.reliable:
        x, y, z = (to_scan.matrix @ first.axis / to_scan.scale).tolist()
        anatomy = replace(anatomy, axis=(x, y, z))
    if not len(anatomy.chambers_mm) and not len(first.chambers_mm):
        return anatomy
    chambers, former = _marked(labels, anatomy.chambers_mm), _former_chambers(labels, first, to_scan)
    widening = max(WIDENING_MM, voxel_mm, first.labels.voxel_mm) / voxel_mm
    kept = np.count_nonzero(former & dilated(chambers | anatomy.cavities, widening))
    if kept <= SAME_CHAMBERS * np.count_nonzero(former):
        return replace(anatomy, quality=replace(anatomy.quality, flags=(*anatomy.quality.flags, OTHER_CORE)))
    old = dilated(former, widening)
    has_new_air = (eroded(chambers, 1) & ~old).any() or (anatomy.cavities & dilated(old, 2)).any()
    if not has_new_air:
        return anatomy
    scan = _relative(volume, anatomy)
    values, fruit = scan.stored[box_within(scan, labels)], labels.stored > 0
    with_seeds = sealed(former, SEED_RADIUS_MM / voxel_mm)
    cavities = cavities_in(values, eroded(fruit, 1) & ~with_seeds, ~old)
    chambers = air_in(values, fruit)[0] & old & (former | ~dilated(cavities, 1))
    core = core_around(chambers, voxel_mm) & fruit & ~cavities
    return replace(
        anatomy,
        labels=_regions(labels, fruit, core),
        core_centre_mm=_centre_mm(labels, core if core.any() else fruit),
        cavities=cavities,
        chambers_mm=points_mm(labels, chambers),
    )


def _former_chambers(labels: Volume, first: Anatomy, to_scan: Similarity) -> np.ndarray:
    """The first scan's chambers, on these voxels."""
    former = np.zeros(labels.shape, bool)
    near = dilated(
        _marked(labels, to_scan.apply(first.chambers_mm)), first.labels.voxel_mm / labels.voxel_mm + 1
    )
    # A person may have redrawn the core since its chambers were found.
    chambers = _marked(first.labels, first.chambers_mm) & (first.labels.stored == CORE) & ~first.cavities
    theirs = replace(first.labels, stored=chambers.view(np.uint8))
    former[near] = sampled(theirs, to_scan.inverse().apply(points_mm(labels, near))) > 0.5
    return former


def _marked(grid: Volume, places_mm: np.ndarray) -> np.ndarray:
    indices = np.rint((places_mm - grid.origin_mm) / grid.voxel_mm).astype(int)[:, ::-1]
    mask = np.zeros(grid.shape, bool)
    mask[tuple(indices[((indices >= 0) & (indices < grid.shape)).all(axis=1)].T)] = True
    return mask


def _relative(volume: Volume, anatomy: Anatomy) -> Volume:
    """The whole scan on the anatomy's voxels, with its air at 0 and its flesh at 1."""
    working = working_scan(volume)
    gain = np.float32((working.flesh - working.air) / (anatomy.flesh - anatomy.air))
    return replace(working.relative, stored=working.relative.stored * gain)


def _regions(scan: Volume, fruit: np.ndarray, core: np.ndarray) -> Volume:
    labels = np.where(fruit, OUTER, 0).astype(np.uint8)
    labels[eroded(fruit, OUTER_FLESH_MM / scan.voxel_mm + 0.25)] = INNER
    labels[core] = CORE
    return replace(scan, stored=labels)


def _centre_mm(scan: Volume, mask: np.ndarray) -> tuple[float, float, float]:
    x, y, z = points_mm(scan, mask).mean(axis=0).tolist()
    return x, y, z
