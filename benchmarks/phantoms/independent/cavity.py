"""A cavity that opens in storage."""

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.phantoms.independent.geometry import Ellipsoid, cylindrical

HEIGHT_MM = (-6.0, 6.0)
LOG_STRETCH = 0.15


def open_cavity(rng: np.random.Generator, radius_mm: float, from_axis_mm: float) -> Ellipsoid:
    """Slightly out of round, with the volume of a sphere of this radius."""
    centre_mm = cylindrical(from_axis_mm, rng.uniform(0, 2 * np.pi), rng.uniform(*HEIGHT_MM))
    stretch = rng.uniform(-LOG_STRETCH, LOG_STRETCH, 3)
    rotation = Rotation.from_quat(rng.standard_normal(4)).as_matrix()
    return Ellipsoid(centre_mm, radius_mm * np.exp(stretch - stretch.mean()), rotation)
