"""The columns of a sheet of observations, and the name, unit and date that a header gives."""

import re
import unicodedata

from core.formats.dates import WrittenDate, find_date
from core.formats.sheets.apple_columns import KNOWN_COLUMNS
from core.formats.sheets.header import split_brackets, words
from core.formats.sheets.own_numbers import names_an_id

_TAKEN = "measure(ment|d)?|observ(ation|ed)|sampl(e|ing|ed)|assess(ment|ed)|weigh(ing|ed)|test(ed)?|scan"

OBSERVATION_COLUMNS: dict[str, tuple[str, ...]] = {
    "apple_id": KNOWN_COLUMNS["apple_id"],
    "date": (f"({_TAKEN}) (date|on)|date( of)? ({_TAKEN})", "(meet|mess)?datum|fecha|date time|timestamp"),
    "variable": (
        "(variable|observation) name",
        "name|parameter|trait|quantity|attribute|property",
        "measure(ment)?|observation|metric",
    ),
    "value": ("waarde|wert|valeur", "result|reading"),
    "unit": ("units|eenheid|einheit|unite",),
    "simulated": (),
}

_PLAIN_UNITS = "[mk]?g|n|kgf|lbf?|[mc]m|m[lL]|kpa|mpa|ppm|ppb|%|[°º] ?(?:brix|bx|c)"
_BOOKKEEPING = re.compile(
    r"(rep|replicate|repetition|side|tray|crate|box|container|block|row|treatment|group|year|time|rater)s?"
    r"|((storage|shelf( life)?) )?(day|week|month)s?( (in|of|after|since) .+)?|notes?|comments?|remarks?"
    r"|orchard|cultivar|variety|unnamed \d+|column [a-z]+"
)


def name_and_unit(header: str) -> tuple[str, str]:
    """Splits `Weight (g)` or `Weight, g`. A name such as `weight_g` stays whole, as scripts spell it so."""
    header = unicodedata.normalize("NFC", header).replace("\uff08", "(").replace("\uff09", ")")
    if found := re.fullmatch(r"(.*?)[(\[]((?:[^()\[\]]|\([^()]*\))+)[)\]]([^()\[\]]*)", header):
        name, unit = f"{found[1]} {found[3]}", found[2]
    elif found := re.fullmatch(rf"(.+?)(?:(?: in |, ?| ?/ ?| )({_PLAIN_UNITS})|(%))", header, re.IGNORECASE):
        name, unit = found[1], found[2] or found[3]
    else:
        found = re.fullmatch(rf".+[_.]({_PLAIN_UNITS})", header, re.IGNORECASE)
        name, unit = header, found[1] if found else ""
    return " ".join(name.split()).strip(" _:,/.").removesuffix(" -"), unit.strip()


def same_unit(one: str, other: str) -> bool:
    """Disregards case, spaces and degree signs, so that °Brix is brix."""
    first, second = (re.sub(r"[\s°º˚]", "", unit).casefold() for unit in (one, other))
    return first == second


def dated_header(header: str) -> tuple[WrittenDate, str] | None:
    """Finds the date in the header of a wide sheet's column, and returns it with the rest of the header."""
    if not (found := find_date(header)):
        return None
    day, before, after = found
    # R puts X before a name that starts with a digit. A time or a copy's number may follow the date.
    before = re.sub(r"^X$|\b(on|at) $", "", before)
    after = re.sub(r"^([T ]\d\d:[\d:]+)?([ .]\d+$)?", "", after)
    return day, re.sub(r"\(\s*\)|\[\s*\]", "", f"{before.rstrip(' _-–:,/.')} {after.lstrip('_')}").strip()


def is_bookkeeping(header: str) -> bool:
    """Whether a column says where or when a reading was taken, such as `Tray` or `Week`, and is none."""
    plain = words(split_brackets(header)[0])
    return bool(_BOOKKEEPING.fullmatch(plain)) or names_an_id(header)
