"""The classes into which a study grades its thermal images."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.errors import InputError
from core.thermal.grades import GRADE_NAMES, MOST_CLASSES

LONGEST_NAME = 60
HOW_TO_SET = "`pomescope classes set`"


@dataclass(frozen=True)
class ThermalClass:
    class_id: int
    """It lasts through new names and orders."""
    grade: int
    """Its place, from 1 for the best."""
    name: str
    order_assumed: bool = False
    """Its place is the alphabet's, since nothing has said which class is the best."""


PAPER_CLASSES = tuple(ThermalClass(grade, grade, name) for grade, name in GRADE_NAMES.items())
"""Those of a study that has none of its own."""


def spelling_of(name: str) -> str:
    """The same for `Very Poor` and `very_poor`, but not for `A` and `A+`."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def in_order(names: Iterable[str]) -> str:
    """Words classes from the best on, such as "1 = sound, 2 = bruised"."""
    return ", ".join(f"{grade} = {name}" for grade, name in enumerate(names, start=1))


def assumed_order_flag(names: Iterable[str]) -> str:
    return (
        f"The classes are only in alphabetical order: {in_order(names)}. Quality, kappa and the ANFIS take "
        f"the first for the best. Confirm or change the order with {HOW_TO_SET}."
    )


def spanned_by_quality(classes: Sequence[ThermalClass], grades: Iterable[int]) -> dict[int, str]:
    """All of a study's own classes. Of the paper's, those from the best to the worst of the `grades`."""
    given = set(grades)
    return {
        each.grade: each.name
        for each in classes
        if tuple(classes) != PAPER_CLASSES or min(given) <= each.grade <= max(given)
    }


def check_names(names: Sequence[str]) -> None:
    """Raises unless they can name a study's classes."""
    if not 2 <= len(names) <= MOST_CLASSES:
        raise InputError(f"A study has 2 to {MOST_CLASSES} classes, and this would give it {len(names)}.")
    uses = Counter(map(spelling_of, names))
    for name in names:
        if not spelling_of(name) or len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(
                f"{name[: 2 * LONGEST_NAME]!r} cannot name a class. Use 1 to {LONGEST_NAME} letters."
            )
        if uses[spelling_of(name)] > 1:
            raise InputError(
                f'Two classes would be called "{name}". Give each a name of its own, or merge them.'
            )
