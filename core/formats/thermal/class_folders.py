"""The classes that a tree's folders give to its images."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from core.formats.thermal.class_names import (
    as_original,
    best_first,
    could_be_class,
    is_number,
    number_in,
    paper_grade,
)
from core.name_order import natural_order
from core.thermal.classes import spelling_of
from core.thermal.grades import GRADE_NAMES, MOST_CLASSES

MOST_GUESSED = len(GRADE_NAMES)
"""More folders with bare numbers or unknown names are more likely fruit, trays or days."""
MOSTLY_THE_PAPERS = 3


def folders_above(file: str) -> tuple[str, ...]:
    """From the top. A copied folder goes by its original's name."""
    return tuple(map(as_original, PurePosixPath(file).parent.parts))


def levels_of(files: Collection[str]) -> Iterator[dict[str, str]]:
    """Each file's folder at every depth, from the top."""
    paths = {file: folders_above(file) for file in files}
    for depth in range(max(map(len, paths.values()), default=0)):
        yield {file: parts[depth] for file, parts in paths.items() if depth < len(parts)}


def own_class_folders(files: Collection[str]) -> dict[str, str]:
    """Each file's folder, at the level that most surely holds classes, unless those are the paper's.

    Folders such as `good` and `Good` are one.
    """
    candidates = []
    for level in levels_of(files):
        names = {spelling_of(name): name for name in sorted(set(level.values())) if could_be_class(name)}
        if (doubt := _doubt(list(names.values()))) is not None:
            spelt = {file: spelling_of(folder) for file, folder in level.items()}
            candidates.append((doubt, {file: names[name] for file, name in spelt.items() if name in names}))
    (_, are_own), folder_of = min(candidates, key=lambda each: each[0][0], default=((0, False), {}))
    return folder_of if are_own else {}


def _doubt(folders: Sequence[str]) -> tuple[int, bool] | None:
    """How doubtful these are as classes, from 0, and whether they are a lab's own. None if they are none."""
    of_paper = sum(paper_grade(folder) is not None for folder in folders)
    if not folders or any((number_in(folder) or 0) > MOST_GUESSED for folder in folders):
        return None
    if all(folder.isdigit() for folder in folders):
        return (1, of_paper < len(folders)) if of_paper else None
    if of_paper == len(folders):
        return 0, False
    if 2 <= len(folders) <= MOST_CLASSES and best_first(folders):
        return 0, True
    if of_paper >= MOSTLY_THE_PAPERS:
        return 0, False
    return (2, True) if 2 <= len(folders) <= MOST_GUESSED else None


def numbered_folders(files: Collection[str], numbers: Collection[int]) -> dict[str, str]:
    """Each file's folder, at the first level whose numbered folders all have one of the `numbers`."""
    for level in levels_of(files):
        numbered = {folder for folder in set(level.values()) if is_number(folder)}
        if numbered and all(number_in(folder) in numbers for folder in numbered):
            return {file: folder for file, folder in level.items() if folder in numbered}
    return {}


def strange_folders(files: Collection[str], class_folder: Mapping[str, str]) -> list[str]:
    """Those that look like classes and hold images without one, at a level that has class folders."""
    strange = set()
    for level in levels_of(files):
        if any(class_folder.get(file) == folder for file, folder in level.items()):
            strange |= {folder for file, folder in level.items() if file not in class_folder}
    if not class_folder:
        strange = set(own_class_folders(files).values())
    return sorted(filter(could_be_class, strange), key=natural_order)
