"""The columns of an apple sheet, and the headers under which people keep them."""

from core.outcomes import BROWNING

SCORE = BROWNING.name
DATE_COLUMNS = ("harvest_date", "storage_start", "storage_end", "cut_date")

_FRUIT = "(apple|fruit|sample|specimen|appel|apfel|pomme)"
_NUMBER = "(id|code|no|nr|num|number|nummer|label|name|n)"
_STORAGE = "((ca|cold) )?(storage|store|ca)"
_GAS_UNIT = (
    "( (level|conc|concentration|partial pressure|pressure|setpoint))?( in)?( (k?pa|pct|percent|ppm|m?bar))?"
)
_DEGREES = r"(\s(in )?(deg |degrees |o)?(c|f|k|celsius|fahrenheit|kelvin))?"
RATER = "(rater|scorer|assessor|observer|grader|judge|evaluator|panell?ist)"
SCORE_HEADER = (
    "(((internal|flesh) )?(browning|ib) (scores?|grade|rating|class|severity)|scores?|(internal )?browning)"
)
NO_RATER = (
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
    "rater": (f"{RATER}( (name|id|initials))?|(scored|rated|assessed|graded) by",),
    SCORE: (rf"({SCORE_HEADER}|{RATER})(\d+|\s(?!(.* )?({NO_RATER})\b).+)?", rf"{RATER} \w+ {SCORE_HEADER}"),
    "simulated": (),
}
"""What a header can be mapped to, besides other outcomes, raters, `extra` and `ignore`."""
