"""From one thermogram to its mask, features and flags."""

import math
from dataclasses import dataclass

import numpy as np

from core.thermal import features as measure
from core.thermal.pulsed import FEWEST_FRAMES, pulsed_features
from core.thermal.segmentation import ThermalOutline, enlarged, reduced, scene_of, segment, working_image
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Thermogram

LIKELY_C = (-5.0, 60.0)
"""Fruit freezes below this range and cooks above it."""
GREY_LEVEL = 2.0
NO_TEMPERATURES = "false colour: no temperatures"


@dataclass(frozen=True, eq=False)
class Analysis:
    """`mask` has the size of the frames. Without a fruit it is empty, and so are the features."""

    mask: np.ndarray
    features: dict[str, float]
    flags: tuple[str, ...]


def analyse(thermogram: Thermogram, settings: ImageSettings, *, drawn: np.ndarray | None = None) -> Analysis:
    """Finds the fruit, unless its mask was `drawn`, measures it, and flags what a person should check."""
    values = working_image(thermogram.still)
    colours = None if thermogram.colours is None else working_image(thermogram.colours)
    if drawn is None:
        found = segment(scene_of(thermogram))
        mask = enlarged(found.mask, thermogram.still.shape)
    else:
        found, mask = ThermalOutline(reduced(drawn), ()), drawn
    flags = [*found.flags, *_content_flags(thermogram, values[found.mask] if found.mask.any() else values)]
    if not found.mask.any():
        return Analysis(mask, {}, tuple(flags))

    inside = measure.interior_of(found.mask)
    level, unit = (settings.level_c, "c") if thermogram.has_temperatures else (GREY_LEVEL, "grey")
    scale = max(mask.shape) / max(values.shape)
    levels, fruit = values / level, values[inside]
    features = (
        measure.histogram_features(fruit, level=level, unit=unit)
        | measure.shape_features(found.mask, scale=scale, pixel_mm=pixel_mm(thermogram, settings))
        | measure.texture_features(levels, inside)
        | measure.gradient_features(levels, inside)
    )
    if thermogram.has_temperatures:
        features |= measure.patch_features(values, inside)
        features["red_minus_green"] = measure.red_minus_green(
            fruit, low_c=settings.palette_low_c, high_c=settings.palette_high_c
        )
    elif colours is not None:
        features["red_minus_green"] = float((colours[..., 0] - colours[..., 1])[inside].mean())
    else:
        features["red_minus_green"] = measure.red_minus_green(fruit, low_c=0, high_c=255)
    if len(thermogram.frames) >= FEWEST_FRAMES:
        features |= pulsed_features(thermogram, enlarged(inside, mask.shape), settings)
    return Analysis(mask, {name: float(value) for name, value in features.items()}, tuple(flags))


def pixel_mm(thermogram: Thermogram, settings: ImageSettings) -> float | None:
    """Returns the width of a file's pixel at the fruit, or None without distance and field of view."""
    distance_m = settings.distance_m or thermogram.distance_m
    field_of_view_deg = settings.field_of_view_deg or thermogram.field_of_view_deg
    if not distance_m or not field_of_view_deg:
        return None
    return 2000 * distance_m * math.tan(math.radians(field_of_view_deg) / 2) / max(thermogram.still.shape)


def _content_flags(thermogram: Thermogram, values: np.ndarray) -> list[str]:
    flags = list(thermogram.notes)
    if maker := thermogram.unread_maker:
        flags.append(
            f"radiometric, but only its colours can be read: export it as text with {maker}'s software"
        )
    elif not thermogram.has_temperatures:
        flags.append(NO_TEMPERATURES)
    elif not LIKELY_C[0] <= (mean_c := float(values.mean())) <= LIKELY_C[1]:
        flags.append(f"unlikely temperature for fruit: {mean_c:.1f} °C on average; check the unit")
    if 1 < len(thermogram.frames) < FEWEST_FRAMES:
        flags.append(f"too few frames for pulsed phase, which needs {FEWEST_FRAMES}")
    return flags
