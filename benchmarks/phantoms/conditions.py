"""What a generator of phantoms is asked for, and what it gives."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

Holder = Literal["foam", "cup", "o-ring", "v-block", "plate"]


@dataclass(frozen=True)
class Conditions:
    """How a fruit's second scan differs from its first. The defaults are an ordinary pair with no lesion."""

    lesion_ml: float = 0.0
    lesion_share: float = 0.0
    """Of the flesh, in place of `lesion_ml`."""
    spared_mm: float = 0.0
    """The lesion keeps this far from the skin."""
    contrast: float = 0.12
    """The density that the lesion loses. Below zero it brightens."""
    cavity_mm: float = 0.0
    """The radius of a new cavity, which lies `cavity_from_axis_mm` from the fruit's axis."""
    cavity_from_axis_mm: float = 11.0
    gain: float = 1.0
    tilt_deg: float = 0.0
    """Between the stem-calyx axis and the scanner's. The fruit is also turned about its axis at random."""
    noise: float = 0.012
    """The standard deviation of a voxel's density, in both scans."""
    rings: float = 0.0
    """Their height in density. Each scan has its own, about the scanner's axis."""
    cupping: float = 0.0
    """The share of density that is lost at the scanner's axis, in both scans."""
    voxel_mm: float = 1.2
    holder: Holder = "foam"
    first_holder: Holder = "foam"
    cut_off_mm: float = 0.0
    """How much of the fruit's top lies outside the second scan."""
    neighbour_gap_mm: float | None = None
    """A second fruit lies this far away in both scans. At 0 they touch."""
    alike: bool = False
    """Fruit of all seeds have nearly one size and shape, as a graded lot has, and differ inside."""


@dataclass(frozen=True, eq=False)
class PhantomScan:
    density: np.ndarray
    """float32 `[z, y, x]`, right-handed with z up. Air is 0, and juice 1."""
    voxel_mm: float
    fruit_ml: float
    """All inside the skin, also what the scan cuts off."""
    lesion_ml: float
    """Changed tissue, without any air."""
    cavity_ml: float
    axis: tuple[float, float, float]
    """A unit vector (x, y, z) from calyx to stem."""


Pair = tuple[PhantomScan, PhantomScan]


class Generator(Protocol):
    """A module that makes phantoms."""

    def pair(self, seed: int, conditions: Conditions) -> Pair:
        """A fruit's first and second scan. The same seed gives the same fruit under any conditions."""
