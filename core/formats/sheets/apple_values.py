"""The cells of an apple sheet as switches and storage conditions in our units."""

import re
import unicodedata
from dataclasses import dataclass

from core.formats.sheets.header import split_brackets, words
from core.formats.sheets.reader import parse_number

_LONGEST_VALUE = 100

_YES = frozenset(
    (
        "yes",
        "y",
        "true",
        "t",
        "1",
        "x",
        "✓",
        "✔",
        "excluded",
        "exclude",
        "ja",
        "j",
        "waar",
        "wahr",
        "oui",
        "vrai",
        "si",
        "sí",
    )
)
_NO = frozenset(
    ("no", "n", "false", "f", "0", "included", "include", "nee", "nein", "onwaar", "falsch", "non", "faux")
)


class CellError(ValueError):
    """What is wrong with a cell and what to do, worded to follow the cell's text."""


@dataclass(frozen=True)
class Quantity:
    """`units` gives (offset, factor): our value = (value + offset) * factor."""

    unit: str
    units: dict[str, tuple[float, float]]
    low: float
    high: float
    high_without_unit: float


_CELSIUS, _FAHRENHEIT, _KELVIN, _SAME = (0.0, 1.0), (-32.0, 5 / 9), (-273.15, 1.0), (0.0, 1.0)
# A bare 33 is far more likely a cold store in Fahrenheit than a heat treatment.
_TEMPERATURE = Quantity(
    "°C",
    {
        "c": _CELSIUS,
        "celsius": _CELSIUS,
        "f": _FAHRENHEIT,
        "fahrenheit": _FAHRENHEIT,
        "k": _KELVIN,
        "kelvin": _KELVIN,
    },
    low=-30,
    high=60,
    high_without_unit=28,
)
# Postharvest practice equates 1% with 1 kPa; at sea level they differ by 1.3%.
_GAS = Quantity(
    "kPa",
    dict.fromkeys(("kpa", "percent", "pct"), _SAME)
    | {"pa": (0, 1e-3), "ppm": (0, 1e-4), "mbar": (0, 0.1), "hpa": (0, 0.1), "bar": (0, 100)},
    low=0,
    high=102,
    high_without_unit=102,
)
QUANTITIES = {"temperature_c": _TEMPERATURE, "o2_kpa": _GAS, "co2_kpa": _GAS}


def parse_switch(text: str) -> bool:
    """Parses a cell that says yes or no."""
    if text.casefold() not in _YES | _NO:
        raise CellError("is neither yes nor no. Write one of those, and any reason under exclusion_reason.")
    return text.casefold() in _YES


def header_unit(header: str, quantity: Quantity) -> str | None:
    """Finds the unit that a header states, in brackets or as its last word."""
    outside, inside = split_brackets(header)
    last = re.sub(r"^temp(erature)?|^p?c?o2", "", words(outside.replace("%", " percent"))).split()
    unit = (
        _unit(inside, quantity) or _unit("".join(last[-2:]), quantity) or _unit("".join(last[-1:]), quantity)
    )
    if inside and not unit:
        raise CellError(
            f'has the unit "{inside}", which cannot be converted to {quantity.unit}. Correct it, or keep the '
            f'column as your own: --map "{header}=extra".'
        )
    return unit


def parse_quantity(text: str, quantity: Quantity, unit: str | None) -> float:
    """Parses a number in the cell's own unit, else in the header's `unit`, else in ours."""
    parts = re.fullmatch(r"(.*[\d.]) *([^\d.]*)", unicodedata.normalize("NFKC", text[:_LONGEST_VALUE]))
    number = parse_number(parts[1]) if parts else None
    suffix = parts[2].strip("°º ") if parts else ""
    if number is None or (suffix and not _unit(suffix, quantity)):
        raise CellError(f"is not a number in {quantity.unit}. Give one number, or leave the cell empty.")
    unit = _unit(suffix, quantity) or unit
    offset, factor = quantity.units[unit] if unit else _SAME
    value = number if (offset, factor) == _SAME else round((number + offset) * factor, 4)
    high = quantity.high if unit else quantity.high_without_unit
    if not quantity.low <= value <= high:
        raise CellError(
            f"is outside {quantity.low:g} to {high:g} {quantity.unit}. Correct it, "
            "or state its unit in the header."
        )
    return value


def _unit(text: str, quantity: Quantity) -> str | None:
    """The text as a whole must be a unit, or `k Pa` would be read as pascals."""
    spelled = "".join(words(text.replace("%", " percent ")).split())
    unit = re.sub("^(in)?(degrees?|deg|o|vol)?|(vv|vol)$", "", spelled)
    return unit if unit in quantity.units else None
