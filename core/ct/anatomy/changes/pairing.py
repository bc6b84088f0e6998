"""Two scans of a fruit on one grid and equally sharp, with the voxels in which they can be compared."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from core.ct.anatomy.changes.smoothing import blurred
from core.ct.anatomy.measurements import on_anatomy_grid
from core.ct.anatomy.regions import Anatomy
from core.ct.morphology import dilated, eroded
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
GREATEST_BLUR = 3.0
"""In voxels."""


@dataclass(frozen=True, eq=False)
class Frame:
    """Where each seen voxel lay in the scanner at one scan."""

    places_mm: np.ndarray
    """`[3, voxel]`: x, y and z from the middle of the seen voxels."""
    circles: Circles
    """About the centre of that scan's rings."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Arrays on the later scan's label grid. Air is 0, and the first scan's flesh is about 1."""

    old: np.ndarray
    new: np.ndarray
    voxel_mm: float
    same_scale: bool
    """Whether the two scans' values mean the same. If not, each has its own flesh at 1."""
    tissue: np.ndarray
    """All of the later fruit that is not air."""
    seen: np.ndarray
    """The tissue that is clear of the skin and of air, where the least movement looks like a large change."""
    rind: np.ndarray
    """The outermost layer of what is seen."""
    frames: tuple[Frame, Frame]
    """The first scan's, then the later scan's."""


def paired(
    before: Volume, before_anatomy: Anatomy, later: Volume, later_anatomy: Anatomy, transform: Similarity
) -> Pair | None:
    """Returns None if the scans have no flesh in common that is thick enough to compare."""
    first, second = _relative(before, before_anatomy), _relative(later, later_anatomy)
    back, grid = transform.inverse(), Grid.of(second)
    first_fruit, fruit = before_anatomy.labels.stored > 0, later_anatomy.labels.stored > 0
    old_fruit = resample(replace(first, stored=first_fruit.view(np.uint8)), back, grid).stored > 0.5
    old, new = resample(first, back, grid).stored, second.stored
    old_air, new_air = _air(old), _air(new) | later_anatomy.cavities

    old, new, blur = _equally_sharp(old, new, dilated(fruit, 1) & ~eroded(fruit, 1))
    # Distances run between voxels' centres, and the edge lies about half a voxel short of the first beyond it.
    band = EDGE_BLURS * blur + SLIP_MM / grid.voxel_mm + 0.3
    both = np.pad(fruit & old_fruit, 1)
    seen = eroded(both & ~np.pad(old_air | new_air, 1), band)[1:-1, 1:-1, 1:-1]
    if not seen.any():
        return None

    same_scale = before.units == later.units != "grey"
    if same_scale:
        new = new * np.float32(_contrast(later_anatomy) / _contrast(before_anatomy))
    places_mm = grid.index_to_mm.apply(np.argwhere(seen)[:, ::-1])
    return Pair(
        old=old,
        new=new,
        voxel_mm=grid.voxel_mm,
        same_scale=same_scale,
        tissue=fruit & ~new_air,
        seen=seen,
        rind=seen & ~eroded(both, band + 1)[1:-1, 1:-1, 1:-1],
        frames=(
            _frame(first, first_fruit, back.apply(places_mm), grid.voxel_mm),
            _frame(second, fruit, places_mm, grid.voxel_mm),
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


def _frame(scan: Volume, fruit: np.ndarray, places_mm: np.ndarray, voxel_mm: float) -> Frame:
    flesh = even_flesh(scan.stored, fruit)
    axis = ring_axis(scan.stored, flesh if flesh.any() else fruit)
    axis_x, axis_y = np.array(scan.origin_mm[:2]) + scan.voxel_mm * np.array(axis)
    x, y, z = places = np.ascontiguousarray(places_mm.T, np.float32)
    return Frame(
        places - places.mean(axis=1, keepdims=True),
        Circles(np.hypot(x - float(axis_x), y - float(axis_y)), z, voxel_mm),
    )
