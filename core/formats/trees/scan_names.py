"""Which name on a scan's path is its apple, by the study's ids and the manual's layouts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from core.formats.trees import name_words as words
from core.formats.trees.apple_ids import KnownIds, id_parts
from core.formats.trees.layout import ANY, APPLE, DATE, Layout, Names

ABOVE, BEFORE, AFTER, BELOW = -1, 0, 1, 2
"""The places of names, seen from the date. Folders further above or below count on from these."""


@dataclass(frozen=True)
class _NamedPath:
    """The names that could be the apple, by place, and the layout that would make each so."""

    day: str
    ids: dict[int, str]
    layouts: dict[int, Layout]


def possible_layouts(paths: Sequence[Names], known: KnownIds, *, outside: int) -> list[list[Layout]]:
    """Returns each path's one layout, or several if it is in doubt. `outside` names wrap them all."""
    # Six digits are as likely an id as a date, unless every scan has them.
    levels = [_date_level(names, known, six_digits=True) for names in paths]
    if None in levels:
        levels = [_date_level(names, known, six_digits=False) for names in paths]
    parsed = [_path(names, at, known, outside) for names, at in zip(paths, levels, strict=True)]
    by_shape = defaultdict(list)
    for path in parsed:
        by_shape[tuple(path.ids)].append(path)
    # Of several places, the one with the most different names is offered first.
    places = {
        shape: sorted(_apple_places(alike, known), key=lambda at: (-len({p.ids[at] for p in alike}), -at))
        for shape, alike in by_shape.items()
    }
    return [
        [path.layouts[place] for place in places[tuple(path.ids)]] or [_layout(at, at, DATE)]
        for path, at in zip(parsed, levels, strict=True)
    ]


def _date_level(names: Names, known: KnownIds, *, six_digits: bool) -> int | None:
    dated = [
        (name not in known, words.has_full_date(name), level)
        for level, name in enumerate(names)
        if (cut := words.split_at_date(name)) and (six_digits or not re.fullmatch(r"\d{6}", cut[1].text))
    ]
    return max(dated)[-1] if dated else None


def _path(names: Names, at: int | None, known: KnownIds, outside: int) -> _NamedPath:
    def could_be_apple(text: str) -> bool:
        name = words.split_id(text, known)[0]
        return known.finds(name) or not (
            words.is_generic(text) or words.is_label(name) or words.has_full_date(name)
        )

    # Without a date, above is outside the imported folder, and below is inside it.
    day, edge = "", min(outside, len(names) - 1) if at is None else at
    levels = [level for level, name in enumerate(names) if level != at and could_be_apple(name)]
    above, below = [n for n in levels if n < edge], [n for n in levels if n >= edge]
    texts = {
        place: (n, APPLE, names[n]) for place, n in (*enumerate(above, -len(above)), *enumerate(below, BELOW))
    }
    if at is not None and (cut := words.split_at_date(names[at])):
        before, day, after = cut[0], cut[1].text, cut[2]
        # Words after a date and a space are its label, as in `2023-01-30 CA storage`.
        is_label = f" {after}" in names[at] and not (known.finds(after) or words.is_numbered(after))
        if before and could_be_apple(before):
            texts[BEFORE] = at, f"{APPLE}_{DATE}", before
        if after and could_be_apple(after) and not is_label:
            texts[AFTER] = at, f"{DATE}_{APPLE}", after
    ids = {place: words.split_id(text, known)[0] for place, (_, _, text) in texts.items()}
    return _NamedPath(
        day, ids, {place: _layout(at, level, pattern) for place, (level, pattern, _) in texts.items()}
    )


def _layout(date_level: int | None, level: int | None, pattern: str) -> Layout:
    patterns = {at: text for at, text in ((date_level, DATE), (level, pattern)) if at is not None}
    return Layout(tuple(patterns.get(at, ANY) for at in range(max(patterns, default=0) + 1)))


def _apple_places(paths: list[_NamedPath], known: KnownIds) -> set[int]:
    """Paths of one shape have their apple in one place, so a few known ids settle it for new ones too."""
    # A place that only repeats an outer one, as in `12/12_Rec`, is none.
    spelled = {
        tuple(id_parts(path.ids[at]) for path in paths): at for at in sorted(paths[0].ids, reverse=True)
    }
    ids = {at: [path.ids[at] for path in paths] for at in spelled.values()}
    if len(ids) < 2:
        return set(ids)
    days = [path.day for path in paths]
    scans = len(set(zip(days, *ids.values(), strict=True)))
    named = {at for at in ids if any(map(known.finds, ids[at]))}
    numbered = {at for at in ids if all(map(words.is_numbered, ids[at]))}
    counters = {at for at in ids if all(map(words.is_counter, ids[at]))}
    # An apple and a day single out a scan. A tray and a day do not.
    distinct = {at for at in ids if len(set(zip(days, ids[at], strict=True))) == scans}

    if days[0] and ABOVE in (numbered | named) & distinct and max(ids) > ABOVE:
        folders, inner = len(set(ids[ABOVE])), len(set(ids[max(ids)]))
        pairs = len(set(zip(ids[ABOVE], ids[max(ids)], strict=True)))
        # Numbered folders with one scan a day, whose other names change or recur: `B12/02_<date>`.
        if folders > 1 and (pairs > folders or (pairs > inner and BELOW not in ids)):
            return {ABOVE} if ABOVE in named else {ABOVE} | (named & distinct)
        # With one folder, or one name to a folder, a counter could as well be an apple.
        if max(ids) in counters & {BEFORE, AFTER} and (inner > 1 or len(ids[max(ids)][0]) > 1):
            is_sure = named == {ABOVE} or (inner > 1 and (ABOVE in named or max(ids) == AFTER))
            return {ABOVE} if is_sure else {ABOVE, max(ids)}

    documented = {at for at in ids if at >= BELOW}
    if not documented:
        near = {at for at in ids if at >= ABOVE}
        near = near & distinct or near
        documented = near & numbered & {BEFORE} or near & (numbered | {BEFORE}) or near
    elif days[0] and not documented & numbered:
        documented |= numbered & distinct & {ABOVE, BEFORE}
    named = named & distinct or named
    # A tray called 1 is no reason to file a new apple inside it under apple 1.
    if (
        named
        and len(documented) == 1
        and min(documented) > max(named)
        and (documented <= numbered or not named <= distinct)
    ):
        return named | documented
    return named or documented
