"""Which apple a photograph shows: its name, or its folder's, starts with the id."""

import re
from pathlib import Path

from core.formats.trees.apple_ids import KnownIds
from core.formats.trees.name_words import is_label, split_at_date


def ids_in_photo(file: Path, known: KnownIds, *, pictures_in_folder: int) -> list[str]:
    """Returns the names that find an apple, the folder's first."""
    own = leading_id(file.stem, known)
    folder = None if is_label(file.parent.name) else leading_id(file.parent.name, known)
    if own and folder and own.isdecimal() and (int(own) <= pictures_in_folder or folder[0].isalpha()):
        own = None  # In B12/1.jpg the 1 only counts the pictures.
    if own and folder != file.parent.name:
        folder = None  # A folder such as `10 kPa` only happens to start with a number.
    return [name for name in (folder, own) if name]


def leading_id(name: str, known: KnownIds) -> str | None:
    """Returns the longest start of a name that finds an apple. The numbers of a date find none."""
    if (dated := split_at_date(name)) and not known & {name, dated[1].text}:
        name = name if re.fullmatch(r"\d{6}", dated[1].text) else dated[0] or dated[2]
    ends = [gap.start() for gap in re.finditer(r"[\s_.(-]+|$", name)]
    return next((name[:end] for end in reversed(ends) if known.finds(name[:end])), None)
