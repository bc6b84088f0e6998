"""Telling which of the study's scans or images a file is, by its contents and wherever it now lies."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import MENDABLE


@dataclass(frozen=True)
class Sighting:
    path: str
    fingerprint: str
    filing: Hashable
    """What its place says of it, such as its apple and date."""


@dataclass(frozen=True)
class Recognised:
    """By the position of each file that was found: the number of the study's scan or image."""

    same: dict[int, int]
    """It lies where it lay, or has moved."""
    copies: dict[int, int]
    """The study's own file is still in its place."""
    rewritten: dict[int, int]
    """New contents have taken the place of the study's file."""
    repeated: set[int]
    """New, but identical to another new file that is filed alike."""


def recognise(
    found: Sequence[Sighting], held: Mapping[int, Sighting], verify: Callable[[int], object]
) -> Recognised:
    """`verify` raises unless the study's file is as it was imported. It reads, so it is asked last."""
    by_contents = defaultdict(list)
    for number, file in held.items():
        by_contents[file.fingerprint].append(number)
    paths = {file.path for file in found}

    def has_left(number: int, file: Sighting) -> bool:
        if held[number].path in paths or not Path(held[number].path).exists():
            return True
        try:
            if held[number].filing != file.filing:
                verify(number)
        except MENDABLE:
            return True
        return False

    surest_first: tuple[Callable[[int, Sighting], bool], ...] = (
        lambda number, file: (held[number].path, held[number].filing) == (file.path, file.filing),
        lambda number, file: held[number].path == file.path,
        lambda number, file: held[number].filing == file.filing and has_left(number, file),
        has_left,
    )
    known, free = Recognised({}, {}, {}, set()), set(held)
    for fits in surest_first:
        for position, file in enumerate(found):
            for number in by_contents.get(file.fingerprint, ()):
                if position not in known.same and number in free and fits(number, file):
                    known.same[position] = number
                    free.remove(number)
    vacated, seen = {held[number].path: number for number in sorted(free)}, set()
    for position, file in enumerate(found):
        if position in known.same:
            continue
        if twins := by_contents.get(file.fingerprint):
            known.copies[position] = min(twins, key=lambda number: held[number].filing != file.filing)
        elif file.path in vacated:
            known.rewritten[position] = vacated.pop(file.path)
        elif (file.fingerprint, file.filing) in seen:
            known.repeated.add(position)
        seen.add((file.fingerprint, file.filing))
    return known
