"""Grades as people write them, in a cell or as the names of folders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from core.formats.dates import find_date
from core.formats.sheets.header import words
from core.formats.sheets.reader import parse_number
from core.name_order import natural_order
from core.thermal.grades import GRADE_NAMES

_BY_NAME = {words(name).replace(" ", ""): grade for grade, name in GRADE_NAMES.items()}
_NUMBERED = re.compile(
    r"(?:(?:class|grade|quality|category|level|stage|score|klasse|classe|c|g) ?)?"
    r"(\d{1,3})(?: (?!days?\b|weeks?\b|months?\b|hours?\b)(\D.*))?"
)
_NO_CLASS = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|images?|photos?|data|raw|thermal|visible|ir|exports?|new|misc|"
    r"unsorted|unknown|unlabell?ed|ungraded|others?|dcim|flir|fluke|optris|csv|text|tiff?|jpe?g)"
    r"|.*\d.*"
)
_BEST_FIRST = (
    "excellent|premium|extra",
    "very good",
    "good|healthy|sound|fresh|intact|normal|control|ok|"
    "(un|non ?|not ?|no )(bruised?|damaged?)|young|unripe|immature",
    "(slight|mild|light|minor|low)(ly)?( .*)?",
    "(average|medium|moderate|fair)(ly)?( .*)?",
    "developed|ripe|mature",
    "poor|bad|bruised?|damaged|defect(ive)?|diseased|unhealthy|old|over ?(ripe|mature)",
    "very (poor|bad)|(severe|heavy|heavi|major|high)(ly)?( .*)?",
    "rotten|spoiled|decayed|reject(ed)?",
)


@dataclass(frozen=True)
class Classes:
    """Grades by file name. `names` are the user's own for them, and empty where they are the paper's."""

    grades: dict[str, int] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def parse_grade(text: str) -> int | None:
    """Parses `2`, `2.0`, `Class 2`, `Good`, `very_poor` or `2 - Good`. Returns None for all else."""
    if (number := parse_number(text)) is not None and not text.isdigit():
        return int(number) if number in GRADE_NAMES else None
    plain = words(text)
    if not (numbered := _NUMBERED.fullmatch(plain)):
        return _BY_NAME.get(plain.replace(" ", ""))
    grade = int(numbered[1])
    agrees = numbered[2] is None or _BY_NAME.get(numbered[2].replace(" ", "")) == grade
    # Three digits number an apple.
    return grade if grade in GRADE_NAMES and agrees and len(numbered[1]) < 3 else None


def classes_from_folders(files: Sequence[str], *, own_names: bool) -> Classes:
    """Looks for the level of folders that names grades or, with `own_names`, classes of any kind."""
    paths = {file: PurePosixPath(file).parent.parts for file in files}
    levels = [
        {file: parts[depth] for file, parts in paths.items() if depth < len(parts)}
        for depth in range(max(map(len, paths.values()), default=0))
    ]
    for read in (_paper_grades, _own_classes) if own_names else (_paper_grades,):
        for folder_of in levels:
            folders = sorted(set(folder_of.values()), key=natural_order)
            if found := read(folders):
                grades = {
                    file: found.grades[folder] for file, folder in folder_of.items() if folder in found.grades
                }
                return Classes(grades, found.names, found.notes)
    if own_names and levels:
        note = (
            f"The folders were not taken as classes, of which there can be 2 to {len(GRADE_NAMES)}. "
            f"To give grades, name them 1 to {len(GRADE_NAMES)} or use --labels."
        )
        return Classes(notes=(note,))
    return Classes()


def _paper_grades(folders: list[str]) -> Classes | None:
    """Other folders may lie beside the grades, unless they suggest another scale, or numbered apples."""
    grades = {folder: grade for folder in folders if (grade := parse_grade(folder))}
    others = [folder for folder in folders if folder not in grades]
    if not grades or any(_NUMBERED.fullmatch(words(folder)) for folder in others):
        return None
    if (
        len(folders) <= len(GRADE_NAMES)
        and len(grades) < 3
        and any(not _NO_CLASS.fullmatch(words(f)) for f in others)
    ):
        return None
    notes = [f'The folder "{folder}" names no grade, so it gives none to its images.' for folder in others]
    if all(words(folder).isdigit() for folder in grades):
        notes.append(f"The folders {', '.join(grades)} were taken as grades, with 1 the best.")
    return Classes(grades, {}, tuple(notes))


def _own_classes(folders: list[str]) -> Classes | None:
    numbered = {folder: _NUMBERED.fullmatch(words(folder)) for folder in folders if not find_date(folder)}
    numbers = {folder: int(match[1]) for folder, match in numbered.items() if match and len(match[1]) < 3}
    folders = list(numbers) or [folder for folder in folders if not _NO_CLASS.fullmatch(words(folder))]
    if not 2 <= len(folders) <= len(GRADE_NAMES) or any(
        number > len(GRADE_NAMES) for number in numbers.values()
    ):
        return None
    ranks = numbers or {
        folder: rank
        for folder in folders
        for rank, spelling in enumerate(_BEST_FIRST)
        if re.fullmatch(spelling, words(folder))
    }
    if is_ranked := len(set(ranks.values())) == len(folders):
        folders = sorted(folders, key=ranks.__getitem__)
    keeps_numbers = is_ranked and numbers and min(numbers.values()) > 0
    grades = numbers if keeps_numbers else {folder: grade for grade, folder in enumerate(folders, start=1)}
    order = (
        "in alphabetical order" if not is_ranked else "by their numbers" if numbers else "by their meaning"
    )
    listed = ", ".join(f"{grade} = {folder}" for folder, grade in grades.items())
    note = (
        f"Class folders became grades {order}: {listed}. Grade 1 counts as the best. "
        "For another order, start the folders' names with their grades, or use --labels."
    )
    return Classes(grades, {grade: folder for folder, grade in grades.items()}, (note,))
