"""Matching the name of a folder to an apple of the sheet."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Self

from core.errors import InputError


class KnownIds(frozenset[str]):
    """A study's ids, indexed so that every name of a large tree can be looked up."""

    former: Mapping[str, str | None] = {}
    """Those of them that were given up, with the present id, or None for a removed apple."""

    @classmethod
    def with_former(cls, present: Iterable[str], former: Mapping[str, str | None]) -> Self:
        known = cls([*present, *former])
        known.former = former
        return known

    def present_id(self, apple_id: str) -> str:
        """A removed or unknown apple keeps its id."""
        return self.former.get(apple_id) or apple_id

    def one_for_each_apple(self, ids: list[str]) -> list[str]:
        """Removed apples only count where there is no other."""
        by_apple = {self.former.get(each, each): each for each in sorted(ids)}
        return [each for apple, each in by_apple.items() if apple] or list(by_apple.values())

    def finds(self, name: str) -> bool:
        """Tells whether `match_apple_id` would take the name for one or more of them."""
        return name in self or id_parts(name) in self._spellings

    def most_like(self, name: str) -> str | None:
        by_lower_case = {known.casefold(): known for known in sorted(self.difference(self.former))}
        closest = get_close_matches(name.casefold(), by_lower_case, n=1, cutoff=0.1)
        return by_lower_case[closest[0]] if closest else None

    @cached_property
    def _spellings(self) -> set[tuple[str, ...]]:
        whole = set(map(id_parts, self)) - {()}
        return whole | {parts[1:] for parts in whole if parts[0].isalpha() and "".join(parts[1:]).isdecimal()}


def match_apple_id(name: str, known_ids: Collection[str]) -> str:
    """Finds the known id that `name` means, or `name` itself for a new apple.

    An exact match wins. Otherwise case, separators, leading zeros and the word `apple` are disregarded, and a
    bare number also finds that number behind a prefix: `12` finds `B012`, but `A12` never finds `B12`.
    """
    if name in known_ids:
        return name
    candidates = [known for known in known_ids if known.casefold() == name.casefold()]
    wanted = id_parts(name)
    is_bare = bool(wanted) and all(part.isdecimal() for part in wanted)
    candidates = candidates or [
        known
        for known in known_ids
        if (parts := id_parts(known))
        and (parts == wanted or (is_bare and parts[0].isalpha() and parts[1:] == wanted))
    ]
    if isinstance(known_ids, KnownIds):
        candidates = known_ids.one_for_each_apple(candidates)
    if len(candidates) > 1:
        raise InputError(
            f'"{name}" could be apple {" or ".join(sorted(candidates))}. '
            "Name the folder or file after the whole "
            "id, or import it alone with --apple."
        )
    return candidates[0] if candidates else name


@lru_cache(maxsize=2**17)
def id_parts(name: str) -> tuple[str, ...]:
    """Returns the words and numbers of an id, which are the same however it is spelled."""
    parts = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFC", name).casefold())
    if len(parts) > 1 and parts[0] in ("apple", "fruit", "sample"):
        parts = parts[1:]
    return tuple(part.lstrip("0") or "0" for part in parts)
