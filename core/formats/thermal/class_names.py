"""What the name of a folder, or a cell of a sheet, says about a class before any study is asked."""

import re
from collections.abc import Sequence

from core.formats.dates import find_date
from core.formats.sheets.header import words
from core.thermal.classes import spelling_of
from core.thermal.grades import GRADE_NAMES

_PAPER_GRADES = {spelling_of(name): grade for grade, name in GRADE_NAMES.items()}
_KIND = "class|grade|quality|category|cat|level|stage|score|klasse|classe"
# Three digits number an apple.
_NUMBERED = re.compile(
    rf"(?:(?:{_KIND}|c|g) ?)?(\d{{1,2}})(?: (?!days?\b|weeks?\b|months?\b|hours?\b)(\D.*))?"
)
_ROMAN = ("i", "ii", "iii", "iv", "v")
_IN_ROMAN = re.compile(rf"(?:(?:{_KIND}) ?)?({'|'.join(_ROMAN)})")
_NO_CLASS = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|images?|photos?|data|raw|thermal|visible|ir|exports?|new|misc|"
    r"unsorted|unknown|unlabell?ed|ungraded|others?|dcim|flir|fluke|optris|csv|text|tiff?|jpe?g|copy|backup|"
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening|"
    r"january|february|march|april|may|june|july|august|september|october|november|december)"
    r"|.*\d.*"
)
_COPY = re.compile(r"^copy of |[ _-]+\(?(copy|kopie|copie)( \(?\d+)?\)?$| \(\d+\)$", re.IGNORECASE)
_BEST_FIRST = (
    rf"(({_KIND}) )?(excellent|premium|extra)( ({_KIND}))?",
    "very good",
    "good|healthy|sound|fresh|intact|normal|control|ok|"
    "(un|non ?|not ?|no )(bruised?|damaged?)|young|unripe|immature",
    "(slight|mild|light|minor)(ly)?( .*)?|low(?! (quality|grade)) .*",
    "(average|medium|moderate|fair)(ly)?( .*)?",
    "developed|ripe|mature",
    "poor|bad|bruised?|damaged|defect(ive)?|diseased|unhealthy|old|over ?(ripe|mature)",
    "very (poor|bad)|(severe|heavy|heavi|major)(ly)?( .*)?|high(ly)?(?! (quality|grade)) .*",
    "rotten|spoiled|decayed|reject(ed|s)?|waste|culls?",
)
"""`high` and `low` alone may tell of damage or of quality, so they have no place."""


def as_original(folder: str) -> str:
    """`good` for `good - Copy`, `good copy 2` or `good (1)`, as file managers name their copies."""
    return _COPY.sub("", folder) or folder


def number_in(name: str) -> int | None:
    """That of `2`, `Class 2`, `Class II` or `2 yellow`."""
    if numbered := _numbered(name):
        return int(numbered[1])
    return _ROMAN.index(roman[1]) + 1 if (roman := _IN_ROMAN.fullmatch(words(name))) else None


def is_number(name: str) -> bool:
    """Whether it is a number and no more, as `2` and `Class 2` are."""
    return bool((numbered := _numbered(name)) and not numbered[2])


def without_number(name: str) -> str:
    """`yellow` for `2 yellow`."""
    return numbered[2] if (numbered := _numbered(name)) and numbered[2] else name


def paper_grade(name: str) -> int | None:
    """That of `2`, `Class 2`, `Good`, `very_poor` or `2 - Good`."""
    number, named = number_in(name), _PAPER_GRADES.get(spelling_of(without_number(name)))
    if is_number(name):
        return number if number in GRADE_NAMES else None
    return named if number in (None, named) else None


def could_be_class(folder: str) -> bool:
    return number_in(folder) is not None or not _NO_CLASS.fullmatch(words(folder))


def best_first(names: Sequence[str]) -> list[str] | None:
    """Orders classes by their numbers or their meaning. Returns None if those do not settle it."""
    numbers = {name: number for name in names if (number := number_in(name)) is not None}
    ranks = {
        name: rank
        for name in names
        for rank, spelling in enumerate(_BEST_FIRST)
        if name not in numbers and re.fullmatch(spelling, words(name))
    }
    if numbers and any(0 < rank < len(_BEST_FIRST) - 1 for rank in ranks.values()):
        return None
    # Numbered classes lie between such as "Extra" and "rejected".
    places = {name: (rank, 0) for name, rank in ranks.items()} | {name: (1, n) for name, n in numbers.items()}
    return sorted(names, key=places.__getitem__) if len(set(places.values())) == len(names) else None


def _numbered(name: str) -> re.Match[str] | None:
    return None if find_date(name) else _NUMBERED.fullmatch(words(name))
