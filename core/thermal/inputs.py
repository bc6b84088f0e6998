"""Which features a model may use, and what a reader calls them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

Family = Literal["colour", "shape", "size", "texture", "gradient"]
"""The five inputs of the thermal paper's Table 3."""
FAMILIES: tuple[Family, ...] = get_args(Family)
Features = Mapping[str, float]
APRE_INPUT = "red_minus_green"


class Input(NamedTuple):
    label: str
    unit: str
    family: Family | None


# Where a fruit lies and which way it points say nothing about it, and could only leak the day of capture.
INPUTS = {
    "mean_c": Input("mean temperature", "°C", "colour"),
    "variance_c2": Input("variance of temperature", "°C²", "colour"),
    "mean_grey": Input("mean grey level", "", "colour"),
    "variance_grey2": Input("variance of grey level", "", "colour"),
    "skewness": Input("histogram skewness", "", "colour"),
    "kurtosis": Input("histogram kurtosis", "", "colour"),
    "energy": Input("histogram energy", "", "colour"),
    "entropy": Input("histogram entropy", "bits", "colour"),
    APRE_INPUT: Input("red minus green", "", "colour"),
    "aspect_ratio": Input("aspect ratio", "", "shape"),
    "eccentricity": Input("eccentricity", "", "shape"),
    "solidity": Input("solidity", "", "shape"),
    "circularity": Input("circularity", "", "shape"),
    "diameter_share": Input("diameter as a share of the frame", "", "size"),
    "diameter_mm": Input("diameter", "mm", "size"),
    "glcm_contrast": Input("texture contrast", "", "texture"),
    "glcm_homogeneity": Input("texture homogeneity", "", "texture"),
    "glcm_correlation": Input("texture correlation", "", "texture"),
    "hog_strength": Input("mean gradient", "levels/pixel", "gradient"),
    "hog_spread": Input("spread of gradients", "levels/pixel", "gradient"),
    "hog_entropy": Input("variety of gradient directions", "bits", "gradient"),
    "unevenness_c": Input("unevenness of temperature", "°C", None),
    "cold_share": Input("share of cold patches", "", None),
    "warm_share": Input("share of warm patches", "", None),
    "amplitude_mean_c": Input("mean cooling amplitude", "°C", None),
    "amplitude_sd_c": Input("spread of cooling amplitude", "°C", None),
    "amplitude_mean_grey": Input("mean cooling amplitude", "", None),
    "amplitude_sd_grey": Input("spread of cooling amplitude", "", None),
    "phase_mean_rad": Input("mean phase", "rad", None),
    "phase_sd_rad": Input("spread of phase", "rad", None),
}


def has_temperatures(features: Features) -> bool:
    """Tells whether the features are those of a fruit in a radiometric image."""
    return _is_measured(features, "mean_c")


def shows_fruit(features: Features) -> bool:
    """Tells whether a fruit was found in the image."""
    return _is_measured(features, "area_px")


def usable_inputs(images: Sequence[Features]) -> list[str]:
    """Lists the inputs that every image has, with one measure of size.

    Millimetres add something only if the camera moved, and a file's stored distance is often just a default.
    """
    names = [name for name in INPUTS if all(_is_measured(features, name) for features in images)]
    if "diameter_mm" in names:
        frame_mm = [features["diameter_mm"] / features["diameter_share"] for features in images]
        names.remove("diameter_share" if max(frame_mm) > 1.02 * min(frame_mm) else "diameter_mm")
    return names


def feature_matrix(images: Sequence[Features], names: Sequence[str]) -> np.ndarray:
    """Arranges the named features as [image, input], with NaN for what is missing."""
    return np.array([[features.get(name) for name in names] for features in images], float).reshape(
        -1, len(names)
    )


def with_unit(name: str, value: float) -> str:
    """Words a value of the named input, such as "21.5 °C"."""
    return f"{value:.3g} {INPUTS[name].unit}".strip()


def _is_measured(features: Features, name: str) -> bool:
    value = features.get(name)
    return value is not None and bool(np.isfinite(value))
