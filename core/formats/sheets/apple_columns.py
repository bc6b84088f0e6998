"""The columns of an apple sheet, and the headers under which people keep them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.formats.sheets.header import Column, split_brackets, words

SCORE = "browning_score"
RATER_PREFIX = "score_"
DATE_COLUMNS = ("harvest_date", "storage_start", "storage_end", "cut_date")

_FRUIT = "(apple|fruit|sample|specimen|appel|apfel|pomme)"
_NUMBER = "(id|code|no|nr|num|number|nummer|label|name|n)"
_STORAGE = "((ca|cold) )?(storage|store|ca)"
_GAS_UNIT = (
    "( (level|conc|concentration|partial pressure|pressure|setpoint))?( in)?( (k?pa|pct|percent|ppm|m?bar))?"
)
_DEGREES = r"(\s(in )?(deg |degrees |o)?(c|f|k|celsius|fahrenheit|kelvin))?"
_RATER = "(rater|scorer|assessor|observer|grader|judge|evaluator|panell?ist)"
_SCORE = (
    "(((internal|flesh) )?(browning|ib) (scores?|grade|rating|class|severity)|scores?|(internal )?browning)"
)
_NO_RATER = (
    r"date|(day|week|wk)s?\d*|time|notes?|comments?|remarks?|mean|average|avg|median|sd|max|min|sum|total|type|location|area|"
    "volume|index|incidence|percent|pct|cavity|cavities|firmness|colou?r|starch|rot|scald|taste|predicted|"
    "core|cortex|skin|peel|depth|present|presence|confidence|pit|watercore|bruis(e|ing)|shrivel|decay|aroma"
)


def _dated(event: str) -> str:
    return f"({event})( (date|on|at))?|date( of)? ({event})"


KNOWN_COLUMNS: dict[str, tuple[str, ...]] = {
    "apple_id": (
        "(apple|fruit) (id|code)",
        f"{_FRUIT} {_NUMBER}|{_NUMBER} {_FRUIT}",
        "id",
        f"{_FRUIT}",
        "code|label",
        "no|nr|number",
    ),
    "cultivar": ("(apple )?(variety|cultivar)( name)?", "cv|ras|sorte|variete"),
    "orchard": ("orchard (id|name|code)", "boomgaard|verger"),
    "harvest_date": (_dated("harvest(ed)?|pick(ed|ing)?"), "harvest day|oogstdatum|plukdatum|erntedatum"),
    "storage_start": (
        _dated(f"{_STORAGE} (start|begin|in|entry|from)|(start|begin)( of)? {_STORAGE}|in(to)? {_STORAGE}"),
        _dated("stored|stored from|start|in"),
        "storage date",
    ),
    "storage_end": (
        _dated(f"{_STORAGE} (end|out|exit|until|removal)|end( of)? {_STORAGE}|out( of)? {_STORAGE}"),
        _dated(f"remov(al|ed)( from {_STORAGE})?|stored until"),
        _dated("end|out"),
    ),
    "temperature_c": (
        f"storage (temperature|temp|t){_DEGREES}",
        f"(temperature|temperatuur|temperatur|temp|t){_DEGREES}|temp(erature)?[cf]",
    ),
    "o2_kpa": (f"(storage )?(p?o2|oxygen){_GAS_UNIT}",),
    "co2_kpa": (f"(storage )?(p?co2|carbon dioxide){_GAS_UNIT}",),
    "cut_date": (
        _dated("cut|cutting|cut open"),
        "(score|scoring|assessment) date|scored on|date (scored|of scoring)",
    ),
    "excluded": ("excluded?|exclusion|omit(ted)?",),
    "exclusion_reason": ("reason( (for|of))? (exclusion|excluded|excluding)|excluded? (reason|because)",),
    "rater": (f"{_RATER}( (name|id|initials))?|(scored|rated|assessed|graded) by",),
    SCORE: (rf"({_SCORE}|{_RATER})(\d+|\s(?!(.* )?({_NO_RATER})\b).+)?", rf"{_RATER} \w+ {_SCORE}"),
    "simulated": (),
}
"""What a header can be mapped to, besides `score_<rater>`, `extra` and `ignore`."""


def with_raters(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Renames the score columns of named raters to `score_<rater>`."""
    scores = [column for column in columns if column.name == SCORE]
    mapped = [column for column in scores if column.mapped_to == SCORE]

    def renamed(column: Column) -> Column:
        if column.name != SCORE:
            return column
        if column.mapped_to is None and _is_other_measure(column.header, alone=len(scores) == 1):
            return replace(column, name=None)
        several_mapped = column in mapped and len(mapped) > 1
        rater = _rater(column.header if several_mapped else column.mapped_to or column.header)
        exported = (column.mapped_to or column.header).startswith(RATER_PREFIX)
        return replace(column, name=RATER_PREFIX + rater if rater or exported else SCORE)

    return tuple(map(renamed, columns))


def rater_of(column: Column) -> str | None:
    """Names the rater whose scores the column holds, "" when unnamed, and None for other columns."""
    if column.name == SCORE:
        return ""
    is_raters = column.name is not None and column.name.startswith(RATER_PREFIX)
    return str(column.name).removeprefix(RATER_PREFIX) if is_raters else None


def surely_names_a_rater(column: Column) -> bool:
    """Tells whether a header is like `Rater Ben` or `Score 2`.

    `Score Ben` is not: it is like `Score russet`.
    """
    return bool(
        column.mapped_to
        or re.search(rf"\b({_RATER}\d*|by|browning score)\b|^{_SCORE} ?\d$", words(column.header))
    )


def stated_scale(header: str) -> tuple[int, int] | None:
    """Reads the range in a header such as `Score (1-4)`."""
    scale = re.search(r"(?<![\d-])([01]) ?(?:-|–|to|\.\.) ?(\d+)\s*[)\]]?$", header)
    return (int(scale[1]), int(scale[2])) if scale else None


def _is_other_measure(header: str, *, alone: bool) -> bool:
    """`Browning (%)` is no score, nor is plain `Browning` beside a column that says it is one."""
    outside, inside = split_brackets(header)
    if "%" in header or words(inside) in ("y n", "yes no", "mm", "mm2", "cm2", "ml"):
        return True
    return not alone and not inside and words(outside) in ("browning", "internal browning")


def _rater(header: str) -> str:
    if header.startswith(RATER_PREFIX) and not re.fullmatch(r"score_1[-_]4", header):
        return header.removeprefix(RATER_PREFIX)
    outside, inside = split_brackets(header)
    outside = re.sub(r"1 ?(-|–|_|to) ?4$", "", outside)
    score = _SCORE.replace(" ", r"[\W_]*")
    name = re.sub(rf"^[\W_]*{score}([\W_]+by\b)?|{score}$", "", outside, flags=re.IGNORECASE).strip(
        " _-–:.,/"
    )
    return name or ("" if stated_scale(header) or "=" in inside else inside)
