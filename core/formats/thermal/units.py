"""The temperature units that thermal files state."""

import re
from typing import cast

import numpy as np

from core.thermal.thermogram import Unit

ZERO_C_IN_K = 273.15
_UNIT = re.compile(
    r"(?:[°º˚] ?|(?<![a-z])deg(?:rees?)?[ _.]?)([CFK])\b|\b(celsius|fahrenheit|kelvin)\b"
    r"|(?:temp\w*\.?|\bT|\bunits?)[\s:=;,]*[(\[]([CFK])[)\]]|\[([CFK])\]"
    r"|\b(?:in|en|(?:temp[a-z]*[_.-]?|t_?)?(?:units?|einheit|unit[éà]|unidad|eenheid))[\s:=;,'\"]+([CFK])\b(?!:)",
    re.IGNORECASE,
)


def unit_in(text: str) -> Unit | None:
    """Finds the unit that a title or description names. A lone `(c)` or `(F)` may mean anything."""
    found = _UNIT.search(text.replace("℃", "°C").replace("℉", "°F"))
    return cast(Unit, next(filter(None, found.groups()))[0].upper()) if found else None


def in_celsius(values: np.ndarray, unit: Unit | None) -> np.ndarray:
    """Converts temperatures to float32 °C. Those without a unit are taken to be in °C."""
    if unit == "F":
        values = (values - 32.0) / 1.8
    elif unit == "K":
        values = values - ZERO_C_IN_K
    return values.astype(np.float32, copy=False)
