"""The calibration and unit that ImageJ writes into a TIFF's description, as its FileOpener reads them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from core.formats.thermal.units import unit_in
from core.formats.thermal.unreadable import UnreadableError
from core.thermal.thermogram import Unit

_POLYNOMIALS, _UNCALIBRATED = range(4), 20
"""ImageJ's numbers for its functions: a straight line, and the second to fourth degree."""
_SIGNED = [-32768, 1]
"""ImageJ holds signed 16-bit values as unsigned ones with this calibration."""


def imagej_unit(described: Mapping[str, Any]) -> Unit | None:
    return unit_in("unit: " + str(described.get("vunit")).replace("\\u00B0", "°").replace("\\u00b0", "°"))


def imagej_calibrated(counts: np.ndarray, described: Mapping[str, Any]) -> tuple[np.ndarray, bool]:
    """Returns the values that ImageJ shows, and whether a calibration has made temperatures of them."""
    function = described.get("cf", _UNCALIBRATED)
    if function == _UNCALIBRATED or counts.dtype.kind == "f":
        return counts, False
    terms = [described.get(f"c{power}") for power in range(function + 2)] if function in _POLYNOMIALS else []
    if not terms or not all(isinstance(term, int | float) for term in terms):
        raise UnreadableError(
            "has an ImageJ calibration that is no straight line or polynomial. In ImageJ, apply it with "
            "Image > Type > 32-bit, and save again."
        )
    if counts.dtype == np.int16:
        counts = counts.astype(np.int32) - _SIGNED[0]
    if terms == _SIGNED:
        return counts.astype(np.int32) + _SIGNED[0], False
    return np.polynomial.polynomial.polyval(counts, np.array(terms, float)), True
