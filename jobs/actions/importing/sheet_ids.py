"""Which apple of the study an id in a sheet means."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from core.errors import InputError
from core.formats.trees.apple_ids import match_apple_id
from core.trial import Apple
from core.wording import listed


@dataclass(frozen=True)
class MatchedIds:
    meant: Mapping[str, str | None]
    """By id in the sheet: the apple's id after the import, or None if a person has removed it."""
    renamed: Mapping[str, str]
    """By id in the study: the fuller id that the sheet has for it."""
    notes: tuple[str, ...]
    problems: tuple[str, ...]


def match_ids(
    written: Collection[str],
    stored: Mapping[str, Apple],
    current: Mapping[str, str | None],
    in_sheets: Collection[str],
) -> MatchedIds:
    """`current` has the ids that people have since changed, and `in_sheets` those of earlier sheets."""
    known = {*stored, *current}
    new = [apple_id for apple_id in written if apple_id not in known]
    absent = known.difference(written)
    bare = [each for each in absent - {*in_sheets, *current} if stored[each] == Apple(each)]
    renamed = _named_after_folders(bare, new)
    new = [apple_id for apple_id in new if apple_id not in renamed.values()]
    absent -= renamed.keys()
    pairs, problems = _paired(new, absent, _without_leading_zeros)
    # Fruit 1.1 of a new batch is not fruit 1.10 of the last, so the sheet must otherwise be a known one.
    if 2 * (len(new) - len(pairs)) <= len(written):
        padded = [each for each in absent if re.fullmatch(r"\d+\.\d*0", each)]
        pairs |= _paired([each for each in new if each not in pairs], padded, _without_trailing_zeros)[0]
    renamed |= {held: now for now, held in pairs.items() if len(now) > len(held) and held not in current}
    shorn = {now: held for now, held in pairs.items() if held not in renamed}
    spelled = {apple_id: shorn.get(apple_id, apple_id) for apple_id in written}
    meant = {apple_id: current.get(known_as, known_as) for apple_id, known_as in spelled.items()}
    followed = {apple_id: meant[apple_id] for apple_id in written if meant[apple_id] != spelled[apple_id]}
    remarks = {
        "Ids that differ from the study's only in their zeros are taken for those": [
            f"{now} is {held}" for now, held in shorn.items()
        ],
        "Apples that were renamed or merged in the study keep their new ids": [
            f"{apple_id} is {now}" for apple_id, now in followed.items() if now
        ],
        "Apples that were removed from the study stay out of it": [
            apple_id for apple_id, now in followed.items() if now is None
        ],
    }
    notes = tuple(f"{remark}: {listed(ids)}." for remark, ids in remarks.items() if ids)
    return MatchedIds(meant, renamed, notes, tuple(problems))


def _named_after_folders(bare: Iterable[str], new: list[str]) -> dict[str, str]:
    """Scans that were imported before the sheet made apples such as 12, which the sheet calls B12."""
    candidates = defaultdict(list)
    for apple_id in bare if new else ():
        with suppress(InputError):  # Several match, so it stays an apple of its own.
            candidates[match_apple_id(apple_id, new)].append(apple_id)
    return {held[0]: now for now, held in candidates.items() if now in new and len(held) == 1}


def _paired(
    new: Iterable[str], absent: Iterable[str], shorten: Callable[[str], str]
) -> tuple[dict[str, str], list[str]]:
    """Pairs new ids with those of the study that the sheet lacks, and lists where several would do."""
    alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, ids in enumerate((new, sorted(absent))):
        for apple_id in ids:
            alike[shorten(apple_id)][side].append(apple_id)
    both = [(now, held) for now, held in alike.values() if now and held]
    return {now[0]: held[0] for now, held in both if len(now) == len(held) == 1}, [
        f"{' and '.join(now)} could be the study's apple {' or '.join(held)}. "
        "Format the column of ids as text, and write them with their zeros."
        for now, held in both
        if len(now) + len(held) > 2
    ]


def _without_leading_zeros(apple_id: str) -> str:
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", apple_id)


def _without_trailing_zeros(apple_id: str) -> str:
    return re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", _without_leading_zeros(apple_id))
