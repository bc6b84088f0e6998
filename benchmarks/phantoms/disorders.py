"""What storage does inside a fruit, as fields on its grid that are above zero where it happens."""

import numpy as np
from scipy import ndimage

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.fruit import GRID_MM, Fruit, random_field

RAGGEDNESS = 0.16
"""By about this share a lesion reaches further in one place than in another."""
RAGGED_GRAIN_MM = 4.0


def nowhere(fruit: Fruit) -> np.ndarray:
    return np.full_like(fruit.density, -1)


def cavity(fruit: Fruit, conditions: Conditions) -> np.ndarray:
    """A ball at the equator, on the line between two locules."""
    if not conditions.cavity_mm:
        return nowhere(fruit)
    x, y, z = fruit.places_mm
    angle, out_mm = fruit.first_locule_rad + np.pi / 5, conditions.cavity_from_axis_mm
    apart_mm = np.sqrt((x - out_mm * np.cos(angle)) ** 2 + (y - out_mm * np.sin(angle)) ** 2 + z * z)
    return (conditions.cavity_mm - apart_mm).astype("f4")


def lesion(fruit: Fruit, seed: int, conditions: Conditions, scale: float) -> np.ndarray:
    """It spreads from one place in a fixed order, so a larger lesion holds every smaller one.

    It has the size asked for once the fruit has shrunk to `scale`, or else fills all that is not spared.
    """
    if not (conditions.lesion_ml or conditions.lesion_share):
        return nowhere(fruit)
    tissue = (fruit.under_skin > 0) & (fruit.in_air <= 0) & (cavity(fruit, conditions) <= 0)
    points = conditions.lesion_share * tissue.sum() or conditions.lesion_ml * 1000 / (GRID_MM * scale) ** 3
    allowed = np.full_like(fruit.density, np.inf)
    if conditions.spared_mm:
        # The nearest point outside lies about a third of a step beyond the skin.
        depth_mm = (ndimage.distance_transform_edt(fruit.under_skin > 0) - 1 / 3) * GRID_MM
        allowed = depth_mm - conditions.spared_mm
    order = _order_of_spread(fruit, np.random.default_rng([seed, 2]))
    candidates = order[tissue & (allowed > 0)]
    front = np.quantile(candidates, min(points / candidates.size, 1))
    return np.minimum(front - order, allowed).astype("f4")


def _order_of_spread(fruit: Fruit, rng: np.random.Generator) -> np.ndarray:
    """A distance from a place in the middle of the flesh, stretched and made ragged."""
    angle, out_mm = rng.uniform(0, 2 * np.pi), fruit.radius_mm * rng.uniform(0.55, 0.65)
    start_mm = out_mm * np.cos(angle), out_mm * np.sin(angle), rng.uniform(-8, 8)
    x, y, z = (
        (place - float(start)) * rng.uniform(0.8, 1.25)
        for place, start in zip(fruit.places_mm, start_mm, strict=True)
    )
    return np.sqrt(x * x + y * y + z * z) * np.exp(RAGGEDNESS * random_field(rng, x.size, RAGGED_GRAIN_MM))
