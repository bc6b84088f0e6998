"""A layout such as `{date}/*/{apple}`, which says where the names on a path give the apple and the date."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.errors import InputError
from core.formats.dates import WrittenDate
from core.formats.trees.name_words import GAPS, is_generic, split_at_date, split_id

APPLE, DATE, ANY = "{apple}", "{date}", "*"
MOST_STARS = 3
"""In one name. Each more multiplies the ways in which a name can be tried."""

Names = tuple[str, ...]
"""The folders on a path and its last name, without a file's ending."""

_FILE_ENDING = re.compile(r"(\.[a-z][a-z0-9]{1,4}){1,2}$", re.IGNORECASE)


@dataclass(frozen=True)
class NameReading:
    """What a path says. `label` is the text beside the date, and whatever follows the apple."""

    apple_id: str | None = None
    written_date: WrittenDate | None = None
    label: str = ""
    doubt: str | None = None
    """Why it names no apple, and what to do."""


@dataclass(frozen=True)
class Layout:
    levels: Names

    @classmethod
    def parse(cls, text: str) -> "Layout":
        bare = _FILE_ENDING.sub("", text.strip().strip("\"'“”").replace("\\", "/"))
        levels = tuple(level for level in bare.split("/") if level not in ("", "."))
        counts = bare.count(APPLE), bare.count(DATE)
        if re.search("[{}]", bare.replace(APPLE, "").replace(DATE, "")) or max(counts) != 1:
            raise InputError(
                f'"{text}" is no layout. Write {APPLE} once, {DATE} once if the names have one, and {ANY} '
                f'for any other text, as in "{DATE}/{ANY}/{APPLE}".'
            )
        if any(level.count(ANY) > MOST_STARS for level in levels):
            raise InputError(f'The layout "{text}" has over {MOST_STARS} stars in one name. Use fewer.')
        return cls(levels)

    def __str__(self) -> str:
        return "/".join(self.levels)

    def from_level(self, level: int) -> "Layout":
        """Leaves out the folders before `level`, as far as they give neither apple nor date."""
        first = next(at for at, pattern in enumerate(self.levels) if pattern != ANY)
        return Layout(self.levels[min(first, level) :])

    def read_all(
        self, paths: Sequence[Names], known_ids: Collection[str], *, outside: int
    ) -> list[NameReading]:
        """Reads paths whose first `outside` names lead to the imported folder.

        The layout starts inside that folder or, if nothing fits there, further up: so a tree's layout also
        serves for one of its folders.
        """
        for start in range(outside, max(outside - len(self.levels), 0) - 1, -1):
            readings = [self.read(names[start:], known_ids) for names in paths]
            if any(readings):
                break
        misfit = NameReading(doubt=f'does not fit the layout "{self}". Correct the layout, or the name.')
        return [reading or misfit for reading in readings]

    def read(self, names: Names, known_ids: Collection[str]) -> NameReading | None:
        if len(names) < len(self.levels):
            return None
        apple_id, written, labels = None, None, []
        for level, name in zip(self.levels, names, strict=False):
            pieces = [(level, name)]
            if DATE in level:
                if not (dated := split_at_date(name)):
                    return None
                before, written, after = dated
                sides = (side.strip(GAPS + "()[]") or ANY for side in level.split(DATE))
                pieces = list(zip(sides, (before, after), strict=True))
                labels += [text for pattern, text in pieces if APPLE not in pattern]
            for pattern, text in pieces:
                if not (match := _expression(pattern).fullmatch(text)):
                    return None
                if APPLE in pattern:
                    apple_id, ending = split_id(match["apple"], known_ids)
                    labels.append(ending)
        deeper = (name for name in names[len(self.levels) :] if not is_generic(name))
        labels += [name for name in deeper if split_id(name, known_ids) != (apple_id, "")]
        return NameReading(apple_id, written, " ".join(filter(None, labels)))


@lru_cache
def _expression(pattern: str) -> re.Pattern[str]:
    wildcards = {APPLE: "(?P<apple>.+?)", ANY: ".*"}
    parts = re.split(f"({re.escape(APPLE)}|{re.escape(ANY)})", pattern)
    return re.compile("".join(wildcards.get(part, re.escape(part)) for part in parts), re.IGNORECASE)
