"""Recognises views in which the object is brighter than air: negatives, or attenuation."""

import numpy as np

from core.formats.projections.air_level import block_transmissions, even_brightest

SIDE_SHARE = 1 / 16
"""Of the width, at either side, where a view shows air or else the thinnest part of the object."""
LEAST_CONTRAST = 0.1
"""How far the object must rise above the sides, as a share of its brightness."""
_SAMPLES_A_SIDE = 128


def is_inverted(signal: np.ndarray, beam: np.ndarray) -> bool:
    """Judges a view less its dark.

    The object must stand out bright both before and after division by the beam. Before, a beam that fades
    towards its sides does so too, and after, a shadow in the flat.
    """
    lit = beam > 0.1 * max(np.median(beam), 0)
    if not lit.any() or even_brightest(block_transmissions(signal, beam)):
        return False
    stride = max(min(beam.shape) // _SAMPLES_A_SIDE, 1)
    field = np.ix_(*(np.flatnonzero(lit.any(axis=axis))[::stride] for axis in (1, 0)))
    signal, beam = np.nan_to_num(signal[field]), beam[field]
    transmission = np.divide(signal, beam, out=np.zeros_like(beam), where=lit[field])
    return _rises_above_its_sides(signal) and _rises_above_its_sides(transmission)


def _rises_above_its_sides(image: np.ndarray) -> bool:
    width = max(round(SIDE_SHARE * image.shape[1]), 1)
    sides = max(np.median(image[:, :width]), np.median(image[:, -width:]))
    darkest, brightest = np.quantile(image, (0.02, 0.98))
    return bool(brightest - sides > max(2 * (sides - darkest), LEAST_CONTRAST * abs(brightest)))
