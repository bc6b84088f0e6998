"""Two scans of a fruit on one grid and equally sharp, with the voxels in which they can be compared."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from core.ct.anatomy.changes.smoothing import MeanOver, blurred, blurred_in_slices
from core.ct.anatomy.measurements import on_anatomy_grid
from core.ct.anatomy.regions import Anatomy
from core.ct.morphology import distance_to, eroded
from core.ct.resampling import resample
from core.ct.rings import Circles, even_flesh, ring_axis
from core.ct.transform import Grid, Similarity
from core.ct.volume import Volume

AIR = 0.5
"""Of the flesh's level: a voxel under it is more air than flesh."""
SLIP_MM = 0.4
"""How far tissue may lie from where the registration puts it, since fruit do not shrink quite evenly."""
EDGE_BLURS = 2.0
"""At this many widths of the scans' blur, an edge against air has faded to 2% of the flesh's level."""
PROBE_WIDTHS = (0.6, 1.5)
"""In voxels. How much the skin's slope falls from the first blur to the second tells the scan's own blur."""
HARDENING_BLURS_MM = (6.0, 18.0)
"""Their mean falls off about as the inverse of the distance, as a voxel's share in another's rays does."""
RESOLVING_MM = (1.3, 1.7)
"""Voxels up to the first resolve a seed chamber, and those from the second do not."""
LEAST_SEEN = 0.1
"""Of the tissue. From less, the rest cannot be filled in."""
GREATEST_BLUR = 3.0
"""In voxels."""


@dataclass(frozen=True, eq=False)
class Frame:
    """Where each seen voxel lay in the scanner at one scan."""

    places_mm: np.ndarray
    """`[3, voxel]`: x and y from where the axis is likely to be, and z from the fruit's middle."""
    surrounded: np.ndarray
    """How much fruit lay around it in its slice, from 0 to 1. Beam hardening dims a voxel about as much."""
    circles: Circles
    """About the centre of that scan's rings."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Arrays on the later scan's label grid. Air is 0, and the first scan's flesh is about 1."""

    old: np.ndarray
    new: np.ndarray
    voxel_mm: float
    blur: float
    """That of both scans, in voxels."""
    same_scale: bool
    """Whether the two scans' values mean the same. If not, each has its own flesh at 1."""
    tissue: np.ndarray
    """All of the later fruit that is not air."""
    seen: np.ndarray
    """The tissue that is clear of the skin and of air, where the least movement looks like a large change."""
    detail: np.ndarray
    """How much more fine structure than usual the first scan has about each voxel, as it has in the core."""
    rind: np.ndarray
    """The outermost layer of what is seen."""
    frames: tuple[Frame, Frame]
    """The first scan's, then the later scan's."""


def paired(
    before: Volume, before_anatomy: Anatomy, later: Volume, later_anatomy: Anatomy, transform: Similarity
) -> Pair | None:
    """Returns None if the scans have too little flesh in common that is thick enough to compare."""
    first, second = _relative(before, before_anatomy), _relative(later, later_anatomy)
    back, grid = transform.inverse(), Grid.of(second)
    first_fruit, fruit = before_anatomy.labels.stored > 0, later_anatomy.labels.stored > 0
    old_fruit = resample(replace(first, stored=first_fruit.view(np.uint8)), back, grid).stored > 0.5
    old, new = resample(first, back, grid).stored, second.stored
    old_air, new_air = _air(old), _air(new) | later_anatomy.cavities

    old, new, blur = _equally_sharp(old, new, np.abs(blurred(fruit, 0.7) - 0.5) < 0.35)
    # Distances run to the centre of a voxel beyond the edge, so they are a little too long.
    band = EDGE_BLURS * blur + SLIP_MM / grid.voxel_mm + 0.3
    both = np.pad(fruit & old_fruit, 1)
    depth = distance_to(~both, band + 1)[1:-1, 1:-1, 1:-1]
    from_old_air = distance_to(old_air, band)
    # Air that both scans have nearly cancels if the voxels resolve it, so flesh is then seen closer to it.
    closer = np.interp(grid.voxel_mm, RESOLVING_MM, (0.5, 0))
    seen = (
        (depth > band)
        & (from_old_air > band - closer)
        & eroded(~new_air | (from_old_air <= 2 * closer), band)
        & ~new_air
    )
    if np.count_nonzero(seen) <= LEAST_SEEN * np.count_nonzero(fruit & ~new_air):
        return None

    same_scale = before.units == later.units != "grey"
    if same_scale:
        new = new * np.float32(_contrast(later_anatomy) / _contrast(before_anatomy))
    indices = np.array(np.nonzero(seen)[::-1], np.float32)
    return Pair(
        old=old,
        new=new,
        voxel_mm=grid.voxel_mm,
        blur=blur,
        same_scale=same_scale,
        tissue=fruit & ~new_air,
        seen=seen,
        detail=_detail(old, seen),
        rind=seen & (depth <= band + 1),
        frames=(
            _frame(before, first, first_fruit, _placed(indices, back @ grid.index_to_mm), grid.voxel_mm),
            _frame(later, second, fruit, _placed(indices, grid.index_to_mm), grid.voxel_mm),
        ),
    )


def _contrast(anatomy: Anatomy) -> float:
    return anatomy.flesh - anatomy.air


def _relative(volume: Volume, anatomy: Anatomy) -> Volume:
    scan = on_anatomy_grid(volume, anatomy)
    values = (np.nan_to_num(scan.stored, posinf=0, neginf=0) - anatomy.air) / _contrast(anatomy)
    return replace(scan, stored=values, units="density")


def _air(values: np.ndarray) -> np.ndarray:
    """Noise alone can take one voxel of flesh under the limit, but hardly its neighbourhood near to it."""
    return (values < AIR) & (blurred(values, 0.7) < 1.3 * AIR)


def _detail(old: np.ndarray, seen: np.ndarray) -> np.ndarray:
    detail = MeanOver(seen, 1.0)(np.abs(blurred(old, 0.6) - blurred(old, 1.2)))
    return np.maximum(detail - 2 * np.median(detail[seen][::7]), 0)


def _equally_sharp(
    old: np.ndarray, new: np.ndarray, skin: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Blurs the sharper scan to match the other. Also returns the blur that both then have, in voxels."""
    old_blur, new_blur = _blur(old, skin), _blur(new, skin)
    width = _width_of_variance(abs(old_blur**2 - new_blur**2))
    if old_blur < new_blur:
        return blurred(old, width), new, new_blur
    return old, blurred(new, width), old_blur


def _width_of_variance(variance: float) -> float:
    """Sampled on voxels, a narrow Gaussian has less variance than its width squared."""
    offsets = np.arange(-12, 13)

    def excess(width: float) -> float:
        return float(np.average(offsets**2, weights=np.exp(-0.5 * (offsets / width) ** 2)) - variance)

    return optimize.brentq(excess, 0.1, 2 * GREATEST_BLUR) if excess(0.1) < 0 else 0.1


def _blur(values: np.ndarray, skin: np.ndarray) -> float:
    """The width of the Gaussian that would make a sharp skin look as it does."""
    inner = np.zeros_like(skin)
    inner[1:-1, 1:-1, 1:-1] = skin[1:-1, 1:-1, 1:-1]
    at = np.flatnonzero(inner)[::3]
    steps = np.array([[values[0].size], [values.shape[2]], [1]])
    probes = (blurred(values, width).ravel() for width in PROBE_WIDTHS)
    fine, coarse = (probe[at + steps] - probe[at - steps] for probe in probes)
    steepness = np.linalg.norm(coarse, axis=0)
    steep = steepness >= np.median(steepness)
    fall = np.median((fine * coarse).sum(axis=0)[steep] / (steepness[steep] ** 2 + 1e-9))

    # The slope of a blurred step is inversely as its width. A difference over two voxels adds a third.
    narrow, wide = (width**2 + 1 / 3 for width in PROBE_WIDTHS)
    variance = (wide - fall**2 * narrow) / max(fall**2 - 1, 1e-3)
    return float(np.sqrt(np.clip(variance, 1 / 12, GREATEST_BLUR**2)))


def _placed(indices: np.ndarray, to_mm: Similarity) -> np.ndarray:
    """Both have rows of x, y and z."""
    return to_mm.matrix.astype(np.float32) @ indices + to_mm.shift_mm.astype(np.float32)[:, None]


def _frame(whole: Volume, scan: Volume, fruit: np.ndarray, places_mm: np.ndarray, voxel_mm: float) -> Frame:
    """`scan` is the part of `whole` on which `fruit` lies, and `voxel_mm` the spacing of the places."""
    x, y, z = places_mm
    flesh = even_flesh(scan.stored[::2], fruit[::2])
    centre = ring_axis(scan.stored[::2], flesh)
    ring_x, ring_y = (np.array(scan.origin_mm[:2]) + scan.voxel_mm * np.array(centre)).tolist()
    axis_x, axis_y = _likely_axis_mm(whole)
    around = np.mean(
        [blurred_in_slices(fruit, blur_mm / scan.voxel_mm) for blur_mm in HARDENING_BLURS_MM], axis=0
    )
    nearest = [
        np.rint((along - start) / scan.voxel_mm).astype(int)
        for along, start in zip((z, y, x), scan.origin_mm[::-1], strict=True)
    ]
    return Frame(
        places_mm=np.stack([x - axis_x, y - axis_y, z - z.mean()]),
        surrounded=around.ravel()[np.ravel_multi_index(nearest, around.shape, mode="clip")],
        circles=Circles(np.hypot(x - ring_x, y - ring_y), z, voxel_mm),
    )


def _likely_axis_mm(scan: Volume) -> list[float]:
    """A reconstruction has its axis at x = y = 0. A ready volume far from there has it in its middle."""
    half_mm = scan.voxel_mm * (np.array(scan.shape[:0:-1]) - 1) / 2
    middle_mm = np.array(scan.origin_mm[:2]) + half_mm
    return [0.0, 0.0] if (np.abs(middle_mm) < half_mm / 2).all() else middle_mm.tolist()
