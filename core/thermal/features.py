"""The features of the thermal paper's Table 2, measured inside the fruit's mask.

Histograms, texture and gradients count in levels of a fixed width, never stretched to an image's own range,
so that equal numbers mean equal temperatures in every image.
"""

import math

import cv2
import numpy as np

from core.thermal.outlines import outline_of
from core.thermal.surface import smooth_surface

ORIENTATIONS = 9
PATCH_C = 0.5
"""The least that bruises differ from sound tissue while a fruit warms or cools (Varith et al. 2003)."""


def interior_of(mask: np.ndarray) -> np.ndarray:
    """Takes the rim off a mask, since its pixels mix fruit and ground. A thin fruit loses less, or none."""
    for width in (2, 1):
        inner = cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8), iterations=width).view(bool)
        if np.count_nonzero(inner) > 0.4 * np.count_nonzero(mask):
            return inner
    return mask


def histogram_features(values: np.ndarray, *, level: float, unit: str) -> dict[str, float]:
    """Describes the histogram of the fruit's pixels, in bins `level` wide.

    Kurtosis is 0 for a normal distribution, and entropy is in bits.
    """
    # SciPy's skew and kurtosis take over ten times as long, on every image.
    mean = float(values.mean(dtype=float))
    deviations = values.astype(float) - mean
    squares = deviations * deviations
    variance = float(squares.mean())
    varies = variance > 1e-9
    levels = np.rint(values / level).astype(np.intp)
    counts = np.bincount(levels - levels.min())
    shares = counts[counts > 0] / len(values)
    return {
        f"mean_{unit}": mean,
        f"variance_{unit}2": variance,
        "skewness": float((squares * deviations).mean()) / variance**1.5 if varies else 0.0,
        "kurtosis": float((squares * squares).mean()) / variance**2 - 3 if varies else 0.0,
        "energy": float(shares @ shares),
        "entropy": _entropy(shares),
    }


def shape_features(mask: np.ndarray, *, scale: float, pixel_mm: float | None) -> dict[str, float]:
    """Measures the size, shape and position of the mask.

    `scale` is the number of the file's own pixels along one of the mask's, and `pixel_mm` their size.
    """
    # scikit-image's regionprops defines axes, perimeter and solidity differently, and is far slower.
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    area = moments["m00"]
    middle = (moments["mu20"] + moments["mu02"]) / (2 * area)
    spread = math.hypot((moments["mu20"] - moments["mu02"]) / 2, moments["mu11"]) / area
    # A pixel is a square, with a second moment of its own.
    major, minor = (4 * math.sqrt(middle + sign * spread + 1 / 12) for sign in (1, -1))
    # Straightened, so that pixel steps add no length, and moved out from the pixels' centres to their edges.
    outline = cv2.approxPolyDP(outline_of(mask), max(1, 1 / scale), True)
    perimeter = cv2.arcLength(outline, True) + math.pi
    hull_area = cv2.contourArea(cv2.convexHull(outline))
    features = {
        "area_px": area * scale**2,
        "perimeter_px": perimeter * scale,
        "diameter_share": major / max(mask.shape),
        "aspect_ratio": major / minor,
        "eccentricity": math.sqrt(1 - (minor / major) ** 2),
        "solidity": cv2.contourArea(outline) / hull_area if hull_area else 1.0,
        "circularity": min(4 * math.pi * area / perimeter**2, 1.0),
        "centroid_x_px": (moments["m10"] / area + 0.5) * scale - 0.5,
        "centroid_y_px": (moments["m01"] / area + 0.5) * scale - 0.5,
    }
    if pixel_mm:
        features["area_mm2"] = features["area_px"] * pixel_mm**2
        features["perimeter_mm"] = features["perimeter_px"] * pixel_mm
        features["diameter_mm"] = major * scale * pixel_mm
    return features


def texture_features(levels: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Measures texture by the symmetric co-occurrence of neighbours in four directions, both `inside`.

    Each property is an average over pairs, so the matrix itself, and a limit on its levels, are not needed.
    """
    # scikit-image's graycomatrix gives the same numbers in over ten times as long.
    # A margin lets the flattened image be shifted without pairing the ends of two rows.
    margin = (0, 1, 0, 1, cv2.BORDER_CONSTANT)
    flat = cv2.copyMakeBorder(np.rint(levels), *margin).ravel()
    counted = cv2.copyMakeBorder(inside.view(np.uint8), *margin).view(bool).ravel()
    row = inside.shape[1] + 1
    starts = [(step, np.flatnonzero(counted[:-step] & counted[step:])) for step in (1, row - 1, row, row + 1)]
    first = flat[np.concatenate([start for _, start in starts])]
    second = flat[np.concatenate([start + step for step, start in starts])]
    squares = (first - second) ** 2
    contrast = float(squares.mean(dtype=float))
    variance = float(np.concatenate([first, second]).var(dtype=float))
    return {
        "glcm_contrast": contrast,
        "glcm_homogeneity": float((1 / (1 + squares)).mean(dtype=float)),
        "glcm_correlation": 1 - contrast / (2 * variance) if variance else 1.0,
    }


def gradient_features(levels: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Makes one histogram of oriented gradients for the whole fruit, which may lie any way up.

    `hog_0` to `hog_8` are the shares of gradient in each 20° from the horizontal, clockwise on the screen.
    """
    across, down = (cv2.Sobel(levels, -1, *axis, ksize=1, scale=0.5)[inside] for axis in ((1, 0), (0, 1)))
    strength = np.sqrt(across * across + down * down)
    bins = np.floor(np.arctan2(down, across) * (ORIENTATIONS / np.pi)).astype(np.intp) % ORIENTATIONS
    sums = np.bincount(bins, strength, ORIENTATIONS)
    shares = sums / sums.sum() if sums.any() else np.full(ORIENTATIONS, 1 / ORIENTATIONS)
    return {
        "hog_strength": float(strength.mean()),
        "hog_spread": float(strength.std()),
        "hog_entropy": _entropy(shares[shares > 0]),
    } | {f"hog_{index}": float(share) for index, share in enumerate(shares)}


def patch_features(temperature_c: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Measures departures from the fruit's own smooth trend, however warm it is and from whichever side."""
    departure_c = (temperature_c - smooth_surface(temperature_c, inside))[inside]
    return {
        "unevenness_c": float(np.abs(departure_c).mean()),
        "cold_share": np.count_nonzero(departure_c < -PATCH_C) / len(departure_c),
        "warm_share": np.count_nonzero(departure_c > PATCH_C) / len(departure_c),
    }


def red_minus_green(temperature_c: np.ndarray, *, low_c: float, high_c: float) -> float:
    """Computes APRE's feature, from -255 to 255, on a palette from green through yellow to red."""
    return 255 * (2 * float(np.clip((temperature_c - low_c) / (high_c - low_c), 0, 1).mean()) - 1)


def _entropy(shares: np.ndarray) -> float:
    return float(shares @ np.log2(1 / shares))
