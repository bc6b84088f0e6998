"""The cupping in a simulated juice scan, measured about the cup's known axis."""

import numpy as np

from core.ct.transform import Grid
from core.ct.volume import Volume
from core.simulation.scanner import cup_coordinates


def juice_cupping(reconstruction: Volume) -> float:
    """In a scan of `cup_of_juice`: the spread of 5 mm rings about its known axis, over their mean."""
    z, from_axis_mm = cup_coordinates(Grid.of(reconstruction))
    plane = reconstruction.values(np.flatnonzero(np.abs(z) < 20)).mean(axis=0)
    rings = [plane[from_axis_mm // 5 == ring].mean() for ring in range(6)]
    return float(np.ptp(rings) / np.mean(rings))
