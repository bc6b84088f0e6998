"""The difference between two scans, without what the scanner put there."""

from dataclasses import dataclass

import numpy as np

from core.ct.anatomy.changes.pairing import Pair
from core.ct.anatomy.changes.patches import patches
from core.ct.anatomy.changes.sensitivity import Sensitivity, sensitivity
from core.ct.anatomy.changes.shading import Shading
from core.ct.anatomy.changes.smoothing import MeanOver
from core.ct.anatomy.changes.sound_level import SoundLevel, sound_level
from core.ct.morphology import dilated, eroded
from core.ct.rings import Ends

GREATEST_CHANGE = 0.4
"""Changes are capped at this, so that a speck of air or metal does not outshine the lesion around it."""
SHADING_BLUR_MM = 1.2
"""Little, so that few steps feel a lesion's edge."""
DIMMEST = 0.05
"""Of the flesh's level. It keeps ratios finite."""
LATTICE_MM = 2.0
"""The spacing of the voxels from which the sound level is chosen."""
THICK_MM = 2.5
"""A patch that holds a ball of this radius is more than a ring."""
EDGE_MM = 3.0
"""So far on either side of a patch's outline, the flesh is neither sound nor fully changed."""
DETAIL_LEAVES = 1.4
"""Fine structure never quite cancels between two scans, so a patch must pass this many times it as well."""
RINGS_LEAVE = 1.5
"""Where rings crowd together, this many times the deviation of what was removed can be left."""
NOTABLE_RINGS = 0.01
"""As a deviation. Below it, what is fitted as rings is mostly noise."""
FEWEST_SOUND_VOXELS = 500


@dataclass(frozen=True, eq=False)
class Interpretation:
    """What has changed among the seen voxels, and what was taken for the scanner's doing."""

    direction: np.ndarray
    """int8: -1 darkened, 1 brightened."""
    change: np.ndarray
    """Smoothed, as a share of the flesh's level."""
    ringing: np.ndarray
    """The deviation of the rings that were removed about each voxel."""
    gain: np.ndarray
    """The later scan over the first in sound flesh, for each seen voxel."""
    dome: float
    """As in `Shade`."""
    sensitivity: Sensitivity
    sound: SoundLevel


def read(pair: Pair) -> Interpretation:
    """Finds the changes.

    A lesion disturbs the fit of the scanner's part, so that is fitted again once the lesion is known.
    """
    difference = _Difference(pair)
    difference.fit_rings(outermost=False)
    difference.fit_shading()
    if difference.rings > NOTABLE_RINGS:
        # A slope hides part of each ring, and each scan's rings part of the other's.
        difference.fit_rings(outermost=False)
        difference.fit_shading()
    first = difference.reading()
    if not first.direction.any():
        return first
    difference.allow_for(first)
    difference.fit_shading()
    difference.fit_rings(outermost=True)
    return difference.reading()


class _Difference:
    """Models the later scan as gain × (first scan + rings + lesions). Lists hold the seen voxels."""

    def __init__(self, pair: Pair) -> None:
        self._pair, self._shading = pair, Shading(pair)
        self._old, self._new = pair.old[pair.seen], pair.new[pair.seen]
        self._mean = MeanOver(pair.seen, max(SHADING_BLUR_MM / pair.voxel_mm, 0.8))
        self._flesh = np.maximum(self._mean(pair.old)[pair.seen], DIMMEST)
        self._gain = np.full_like(self._old, np.median(self._new[::7]) / np.median(self._old[::7]))
        self._rings = np.zeros((len(pair.frames), len(self._old)), np.float32)
        self._lesions = np.zeros_like(self._old)
        self._clear, self._dome = pair.seen, 0.0
        self._sound: np.ndarray | None = None

    @property
    def rings(self) -> float:
        """Their standard deviation, as a share of the flesh's level."""
        return float(self._rings.sum(axis=0).std())

    def fit_rings(self, *, outermost: bool) -> None:
        usable = self._clear[self._pair.seen]
        # Only among many rings is a column on the axis more likely to be rings than a browned core.
        ends = Ends(inner=self.rings > NOTABLE_RINGS, outer=outermost)
        for rings, frame in zip(self._rings, self._pair.frames, strict=True):
            rings[:] = frame.circles.rings(self._listed() + rings - self._lesions, usable, ends)

    def fit_shading(self) -> None:
        seen = self._pair.seen
        new = self._mean(self._mapped(self._new - self._gain * self._rings.sum(axis=0)))[seen]
        shade = self._shading.fitted(
            np.log(np.maximum(new, DIMMEST) / self._flesh), self._clear[seen], self._sound
        )
        factor = np.exp(shade.logarithm)
        self._gain, self._dome = factor * (self._gain.mean() / factor.mean()), max(shade.dome, self._dome)

    def reading(self) -> Interpretation:
        """Also moves the gain to that of the sound flesh."""
        pair, change = self._pair, self._mapped(self._listed())
        sense = sensitivity(
            change,
            pair.seen,
            self._clear,
            rings=self.rings,
            lesions=float(np.sqrt(np.mean(self._lesions**2))),
            voxel_mm=pair.voxel_mm,
        )
        lattice = (slice(None, None, max(round(LATTICE_MM / pair.voxel_mm), 1)),) * 3
        sound = sound_level(
            sense.mean(change)[lattice],
            pair.seen[lattice],
            MeanOver(pair.rind, 1.5 * sense.mean.width)(change)[pair.rind],
            least=sense.least_change,
            drift=float(self._gain.mean()) - 1 if pair.same_scale else None,
        )
        self._gain *= (
            1 + self._refined(sound.level, change[pair.seen], sense.least_change) / self._flesh.mean()
        )
        change = self._mapped(self._listed())
        smooth = sense.mean(change)
        ringing = np.sqrt(sense.mean(self._mapped(self._rings.sum(axis=0) ** 2)))
        bar = np.maximum(sense.least_change + DETAIL_LEAVES * pair.detail, RINGS_LEAVE * ringing)
        darker, brighter = (patches(sign * change, sign * smooth, sense, bar, pair) for sign in (-1, 1))
        return Interpretation(
            brighter.astype(np.int8) - darker, smooth, ringing, self._gain.copy(), self._dome, sense, sound
        )

    def allow_for(self, reading: Interpretation) -> None:
        """Keeps a first reading's thick patches out of later fits. Thin ones may yet prove to be rings."""
        seen, voxel_mm, found = self._pair.seen, self._pair.voxel_mm, reading.direction != 0
        thick = found & dilated(found & eroded(found | ~seen, THICK_MM / voxel_mm), 2 * THICK_MM / voxel_mm)
        edge = dilated(thick, EDGE_MM / voxel_mm) & dilated(seen & ~thick, EDGE_MM / voxel_mm)
        self._clear, self._sound = seen & ~edge, ~(thick | edge)[seen]
        self._lesions = (reading.change * thick)[seen]

    def _refined(self, level: float, change: np.ndarray, least: float) -> float:
        """Blur drags a small remainder's level towards the lesion's, so flesh known to be sound sets it."""
        if self._sound is None or np.count_nonzero(self._sound) < FEWEST_SOUND_VOXELS:
            return level
        known = float(np.median(change[self._sound]))
        return known if abs(known - level) < least else level

    def _listed(self) -> np.ndarray:
        change = self._new / self._gain - self._old - self._rings.sum(axis=0)
        return np.clip(change, -GREATEST_CHANGE, GREATEST_CHANGE)

    def _mapped(self, listed: np.ndarray) -> np.ndarray:
        change = np.zeros(self._pair.seen.shape, np.float32)
        change[self._pair.seen] = listed
        return change
