"""Brings a radiograph without flat or geometry to the scale of those that a network learned from."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core.ct.reconstruction.preprocessing import DEAD_SHARE, LEAST_TRANSMISSION
from core.errors import InputError
from core.learning.inputs.prepared import Detector, ViewFrame
from core.learning.inputs.radiographs import render_view
from core.learning.inputs.silhouette import NO_FRUIT, OUTLINE_LEVEL, coarse, find_silhouette
from core.learning.model import ModelCard
from core.statistics.robust import Fitter, clipping, linear_fit, robust_fit

SAME_EXPOSURE = 0.3
"""Air within this share of the training scanner's flat is taken for that scanner's raw counts."""
SAME_LEVEL = 1.2
"""Flesh within this factor of the training fruit's attenuation is taken to be on their scale."""
AIR_LEVEL = 0.1
"""Of the thickest part's line integral."""
MOST_FIELD_PIXELS = 12_000
"""The network's whole field is cut out at the radiograph's own resolution, so this bounds the memory."""
SHADOW_STEEPNESS, STEP_STEEPNESS = 3.3, 6.0
"""An outline's slope, in full depths per radius: 2 to 3 in a round fruit's shadow, far more at a step."""
NO_SHADOW = (
    "is no radiograph of a fruit: it shows something with a sharp edge, as a slice or a thermal "
    "image does. Check the file, and --kind."
)


@dataclass(frozen=True, eq=False)
class LoneRadiograph:
    image: np.ndarray
    """As the network takes it."""
    width_mm: float
    level: float
    flags: tuple[str, ...]


def prepare_lone(pixels: np.ndarray, card: ModelCard, *, pixel_mm: float | None = None) -> LoneRadiograph:
    """Makes a network's image of counts, transmission or line integrals, of `pixel_mm` at the fruit.

    Without that, an image of the training detector's shape is taken to have its pixels. Otherwise the
    fruit's size follows from how much its outer flesh absorbs.
    """
    if pixel_mm is not None and not 0 < pixel_mm < np.inf:
        raise InputError(f"The pixel size is {pixel_mm} mm. Give a size above zero.")
    detector = card.detector if card.detector and card.detector.shape == pixels.shape else None
    line_integrals = _line_integrals(_without_gaps(pixels), detector)
    found, flags = find_silhouette(line_integrals), []
    if _steepness(line_integrals) > STEP_STEEPNESS:
        raise InputError(NO_SHADOW)

    def on_scale(pixel_mm: float) -> bool:
        level = found.rim / (found.width * pixel_mm)
        return (
            "measured" in card.sources and card.level.low / SAME_LEVEL < level < card.level.high * SAME_LEVEL
        )

    if pixel_mm is None and detector and on_scale(detector.pixel_mm):
        pixel_mm = detector.pixel_mm
    keeps_level = pixel_mm is not None and on_scale(pixel_mm)
    if pixel_mm is None:
        pixel_mm = float(np.clip(found.rim / card.level.median, card.width_mm.low, card.width_mm.high))
        pixel_mm /= found.width
        flags.append("The pixel size is unknown, so the fruit was taken to be of the usual size and density.")
    elif not keeps_level:
        flags.append("The grey scale is not that of training, so the flesh was taken to be of usual density.")
    width_mm = found.width * pixel_mm
    if not 0.1 < width_mm / card.width_mm.median < 10 or card.framing.field_mm > MOST_FIELD_PIXELS * pixel_mm:
        raise InputError(
            f"Pixels of {pixel_mm:g} mm make the fruit {width_mm:.0f} mm wide. Check the pixel size."
        )
    level = found.rim / width_mm if keeps_level else card.level.median
    line_integrals *= np.float32(level * width_mm / found.rim)
    frame = ViewFrame(0, found.row, found.column, card.framing.pixel_mm / pixel_mm)
    return LoneRadiograph(render_view(line_integrals, frame, card.framing), width_mm, level, tuple(flags))


def shows_shadow(pixels: np.ndarray) -> bool:
    """Whether a picture shows something that absorbs less and less towards its edge, as a fruit must."""
    try:
        line_integrals = _line_integrals(coarse(_without_gaps(pixels))[0], None)
        find_silhouette(line_integrals)
    except InputError:
        return False
    return _steepness(line_integrals) < SHADOW_STEEPNESS


def _steepness(line_integrals: np.ndarray) -> float:
    solid = ndimage.grey_opening(coarse(line_integrals)[0], size=5)  # without noise, or a cup's wall
    inside = ndimage.binary_fill_holes(solid > OUTLINE_LEVEL * solid.max())
    slopes = np.hypot(*np.gradient(solid))[inside & ~ndimage.binary_erosion(inside, border_value=1)]
    return float(np.median(slopes) / solid.max() * np.sqrt(inside.sum() / np.pi)) if len(slopes) else np.inf


def _without_gaps(pixels: np.ndarray) -> np.ndarray:
    finite = np.isfinite(pixels)
    if finite.mean() < 0.5:
        raise InputError(NO_FRUIT)
    return pixels if finite.all() else _filled(pixels, finite)


def _filled(pixels: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """Each faulty pixel takes the value of the last sound one before it."""
    index = np.where(sound.ravel(), np.arange(sound.size), sound.argmax())
    return pixels.ravel()[np.maximum.accumulate(index)].reshape(pixels.shape)


def _line_integrals(pixels: np.ndarray, detector: Detector | None) -> np.ndarray:
    small = ndimage.median_filter(coarse(pixels)[0], 3)
    darkest, brightest = np.percentile(small, [2, 98])
    # A holder may fill the bottom.
    around = np.median(np.concatenate([small[-1], small[:, 0], small[:, -1]]))
    if not darkest < brightest:
        raise InputError(NO_FRUIT)
    if around < (darkest + brightest) / 2:
        air = small < darkest + AIR_LEVEL * (brightest - darkest)
        return pixels - np.median(small[air])
    if brightest <= 0:
        raise InputError(NO_FRUIT)
    raw = detector and abs(brightest / detector.flat - 1) < SAME_EXPOSURE and detector.dark < darkest
    counts = pixels - np.float32(detector.dark if detector and raw else 0)
    alive = counts > max(DEAD_SHARE * darkest, LEAST_TRANSMISSION * brightest)
    counts = counts if alive.all() or not alive.any() else _filled(counts, alive)
    absorbed = -np.log(np.maximum(counts / np.float32(brightest), np.float32(LEAST_TRANSMISSION)))
    return absorbed - _air_surface(absorbed)


def _air_surface(absorbed: np.ndarray) -> np.ndarray:
    """What a flat would have taken out: a paraboloid through the pixels that see only air."""
    small, factor = coarse(absorbed)
    low, high = np.percentile(small, [2, 98])
    rows, columns = np.nonzero(ndimage.maximum_filter(small, 3) <= low + 2 * AIR_LEVEL * (high - low))
    if not len(rows):
        raise InputError(NO_FRUIT)
    up, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in absorbed.shape)
    y, x, values = (
        up[rows * factor + factor // 2],
        across[columns * factor + factor // 2],
        small[rows, columns],
    )
    terms = np.column_stack([np.ones_like(x), x, x * x, y, y * y]).astype(float)

    def fit(air: np.ndarray) -> Fitter:
        # The ridge keeps the surface level where air is seen in few places.
        return linear_fit(terms, values, air, ridge=0.002 * air.sum() * np.array([0, 1, 1, 1, 1]))

    c = robust_fit(fit, clipping(medians=3.5), np.zeros(len(x)), rounds=4).coefficients.astype(np.float32)
    return (c[0] + c[1] * across + c[2] * across**2) + (c[3] * up + c[4] * up**2)[:, None]
