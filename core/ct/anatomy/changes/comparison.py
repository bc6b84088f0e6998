"""Compares a scan with the fruit's first, and says how far the result can be trusted."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from core.ct.anatomy.changes.difference import Interpretation, read
from core.ct.anatomy.changes.pairing import Pair, paired
from core.ct.anatomy.changes.patches import FADE_IN
from core.ct.anatomy.changes.smoothing import MeanOver, blurred
from core.ct.anatomy.regions import Anatomy
from core.ct.transform import Similarity
from core.ct.volume import Volume

LARGE_WHOLE_CHANGE = 0.03
"""As much as the least change that counts as a lesion."""
TOO_NOISY_FROM = 0.07
"""Of the flesh's level: half of the usual browning, a loss of 0.12 in density."""
FAINT_LESION, SMALL_LESION_ML = 0.06, 0.3
"""The least that a scan should show: a loss of about 0.05 in density, and a ball 8 mm across."""
NEARLY = 0.7
"""Of the least change that counts."""
NEARLY_CHANGED_ML, NEARLY_CHANGED_SHARE = 2.0, 0.5
"""So much flesh that nearly counts is flagged, if it is also this share of the flesh that does."""
CLEAR_OF_RINGS, AMONG_RINGS_SHARE = 2.1, 0.15
"""The volumes are in doubt if this share of them is in patches under so many deviations of their rings."""
SURE_ODDS = 10.0
FILLING_BLURS = (0.7, 3.0)
"""In voxels."""

NOTHING_TO_COMPARE = (
    "The two scans have too little flesh in common to compare, so there is no darkened volume. Check the "
    "outlines and the registration, or scan with finer voxels."
)
TOO_NOISY = (
    "The scans are too noisy, or have too strong rings, to judge: only a change of {:.0%} could have been "
    "seen, so there is no darkened volume. Scan with a longer exposure and a fresh flat field."
)
INSENSITIVE = (
    "Noise or rings hide changes of less than {:.0%} of the flesh's level and patches under {:.1f} mL, so "
    "faint or small lesions may read too low. Scan with a longer exposure and a fresh flat field."
)
DIFFUSE = (
    "About {:.0f} mL of flesh has changed too faintly or too gradually to outline, so the darkened and "
    "brightened volumes are rough. Look at the slices, and compare the mean densities too."
)
WHOLE_FRUIT = (
    "The whole fruit is {:.0%} {} than in its first scan, which is not counted as a lesion. Check the "
    "scanner's calibration; if that is right, the fruit has changed throughout."
)
AMONG_RINGS = (
    "Some {:.1f} mL of the changed flesh lies among ring artefacts of like strength, so it may be the "
    "scanner's doing. Look at the slices, and take a fresh flat field before scanning again."
)
DOME = (
    "The fruit has darkened smoothly towards its middle, which may be diffuse browning or stronger beam "
    "hardening, so the darkened volume is in doubt. Check that both scans had the same voltage, filter and "
    "calibration."
)
TWO_READINGS = (
    "The flesh lies at two levels, {:.0%} apart, and the scans do not show which is the sound one, so "
    "darkened and sound flesh may be the wrong way round. Look at the slices, and correct the mask if need "
    "be."
)


@dataclass(frozen=True, eq=False)
class Changes:
    """Volumes are at the later scan's size, and changes are shares of the flesh's level."""

    darkened_ml: float | None
    """None if the scans cannot be judged, as is `brightened_ml`."""
    brightened_ml: float | None
    whole_fruit_change: float | None
    """Of the sound flesh: -0.05 if it is 5% dimmer. None if the two scans' scales are unrelated."""
    detectable_change: float
    """The least change that could have been seen. Noise and rings raise it."""
    detectable_ml: float
    """The smallest patch that could have been seen, if its change was twice that."""
    direction: Volume
    """int8 on the later scan's label grid: -1 darkened, 1 brightened. The volumes are its counts."""
    flags: tuple[str, ...] = ()
    reliable: bool = True
    """False when the volumes should not be used."""


def changes(
    before: Volume, before_anatomy: Anatomy, later: Volume, later_anatomy: Anatomy, transform: Similarity
) -> Changes:
    """`transform` takes a point of `before` to the same tissue in `later`."""
    # The matrices are small, and BLAS threads would make the last digits depend on the machine's cores.
    with threadpool_limits(1, "blas"):
        return _compared(paired(before, before_anatomy, later, later_anatomy, transform), later_anatomy)


def _compared(pair: Pair | None, later_anatomy: Anatomy) -> Changes:
    labels = later_anatomy.labels
    nowhere = replace(labels, stored=np.zeros(labels.shape, np.int8))
    if pair is None:
        return Changes(None, None, None, 1.0, later_anatomy.fruit_ml, nowhere, (NOTHING_TO_COMPARE,), False)

    reading = read(pair)
    least, smallest_ml = (
        reading.sensitivity.least_change,
        reading.sensitivity.smallest_voxels * labels.voxel_ml,
    )
    whole = float(reading.gain.mean()) - 1 if pair.same_scale else None
    if reading.sensitivity.noise_limit > TOO_NOISY_FROM:
        return Changes(None, None, whole, least, smallest_ml, nowhere, (TOO_NOISY.format(least),), False)

    direction, doubts = _filled_in(reading.direction, pair), _doubts(reading, labels.voxel_ml)
    return Changes(
        darkened_ml=int(np.count_nonzero(direction < 0)) * labels.voxel_ml,
        brightened_ml=int(np.count_nonzero(direction > 0)) * labels.voxel_ml,
        whole_fruit_change=whole,
        detectable_change=least,
        detectable_ml=smallest_ml,
        direction=replace(labels, stored=direction),
        flags=(*doubts, *_cautions(reading, whole, labels.voxel_ml)),
        reliable=not doubts,
    )


def _filled_in(direction: np.ndarray, pair: Pair) -> np.ndarray:
    """Tissue that could not be seen goes with the nearest that could."""
    if not direction.any():
        return direction
    # The narrow blur heeds only the nearest voxels, and the wide one reaches those that it does not.
    near, far = (MeanOver(pair.seen, width) for width in FILLING_BLURS)
    votes = np.where(near.support > 1e-7, near(direction), far(direction))
    return np.where(pair.seen, direction, np.rint(votes).astype(np.int8) * pair.tissue)


def _doubts(reading: Interpretation, voxel_ml: float) -> list[str]:
    """Reasons not to use the volumes."""
    doubts, sound = [], reading.sound
    if sound.rival is not None and sound.odds < SURE_ODDS:
        doubts.append(TWO_READINGS.format(abs(sound.rival - sound.level)))
    if reading.dome > reading.sensitivity.least_change:
        doubts.append(DOME)
    ringed = _among_rings(reading)
    if ringed > max(SMALL_LESION_ML / voxel_ml, AMONG_RINGS_SHARE * np.count_nonzero(reading.direction)):
        doubts.append(AMONG_RINGS.format(ringed * voxel_ml))
    return doubts


def _among_rings(reading: Interpretation) -> int:
    """Counts the voxels of the patches that stand little above the rings removed from them."""
    changed = reading.direction != 0
    patch = ndimage.label(changed)[0][changed]
    change, ringing = (
        np.bincount(patch, np.abs(each[changed])) for each in (reading.change, reading.ringing)
    )
    return int(np.bincount(patch)[change < CLEAR_OF_RINGS * ringing].sum())


def _cautions(reading: Interpretation, whole: float | None, voxel_ml: float) -> list[str]:
    """What should be known about volumes that can be used."""
    sense = reading.sensitivity
    cautions = []
    if whole is not None and abs(whole) > LARGE_WHOLE_CHANGE:
        cautions.append(WHOLE_FRUIT.format(abs(whole), "darker" if whole < 0 else "brighter"))
    smallest_ml = sense.smallest_voxels * voxel_ml
    if FADE_IN * sense.noise_limit > FAINT_LESION or smallest_ml > SMALL_LESION_ML:
        cautions.append(INSENSITIVE.format(sense.noise_limit, smallest_ml))
    height = np.abs(reading.change) * sense.mean.mask / sense.least_change
    plain = (reading.direction != 0) & (height > FADE_IN)
    nearly_ml = np.count_nonzero((height > NEARLY) & (blurred(plain, sense.mean.width) < 0.02)) * voxel_ml
    if nearly_ml > max(NEARLY_CHANGED_ML, NEARLY_CHANGED_SHARE * np.count_nonzero(plain) * voxel_ml):
        cautions.append(DIFFUSE.format(nearly_ml))
    return cautions
