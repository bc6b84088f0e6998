"""Matching the name of a folder to an apple of the sheet."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from core.errors import InputError


def match_apple_id(name: str, known_ids: Collection[str]) -> str:
    """Finds the known id that `name` means, or `name` itself for a new apple.

    An exact match wins. Otherwise case, separators, leading zeros and the word `apple` are disregarded, and a
    bare number also finds that number behind a prefix: `12` finds `B012`, but `A12` never finds `B12`.
    """
    if name in known_ids:
        return name
    candidates = [known for known in known_ids if known.casefold() == name.casefold()]
    wanted = _parts(name)
    is_bare = bool(wanted) and all(part.isdecimal() for part in wanted)
    candidates = candidates or [
        known
        for known in known_ids
        if (parts := _parts(known))
        and (parts == wanted or (is_bare and parts[0].isalpha() and parts[1:] == wanted))
    ]
    if len(candidates) > 1:
        raise InputError(
            f'"{name}" could be apple {" or ".join(sorted(candidates))}. '
            "Name the folder or file after the whole "
            "id, or import it alone with --apple."
        )
    return candidates[0] if candidates else name


@lru_cache(maxsize=2**17)
def _parts(name: str) -> tuple[str, ...]:
    parts = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFC", name).casefold())
    if len(parts) > 1 and parts[0] in ("apple", "fruit", "sample"):
        parts = parts[1:]
    return tuple(part.lstrip("0") or "0" for part in parts)
