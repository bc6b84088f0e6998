"""Whether a sheet corrects one that was imported before, or stands beside it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product
from typing import Literal

from core.errors import InputError
from core.wording import listed
from db.apples import rating_in
from db.sheets import ImportedSheet

NO_SHEET = "none"
"""What a sheet replaces if it stands beside the others."""

Values = Mapping[str, Mapping[str, object]]
"""By apple and field."""


@dataclass(frozen=True)
class Versions:
    """The imported sheets as they relate to a new one. Rows go by the apples' present ids."""

    earlier: list[ImportedSheet]
    """Oldest first, except that the last import of the very same file comes last."""
    others: list[ImportedSheet]
    """The latest versions of the study's other sheets."""


def scores_among(fields: Iterable[str]) -> set[str]:
    return {field for field in fields if rating_in(field)}


def outcomes_among(fields: Iterable[str]) -> set[str]:
    return {rating.outcome for rating in map(rating_in, fields) if rating}


def scores_of(outcomes: Collection[str], fields: Iterable[str]) -> set[str]:
    return {field for field in fields if (rating := rating_in(field)) and rating.outcome in outcomes}


def by_nobody(fields: Iterable[str]) -> set[str]:
    """The scores of the unnamed rater."""
    return {field for field in fields if (rating := rating_in(field)) and not rating.rater}


def find_versions(
    new: ImportedSheet, imported: Sequence[ImportedSheet], given: Values, held: Values, replaces: str | None
) -> Versions:
    """`given` is what the new sheet says, `held` what the study has, and `replaces` the user's answer."""
    if replaces == NO_SHEET:
        earlier = set()
    elif replaces:
        earlier = _with_predecessors(_named(new, imported, replaces) + _itself(new, imported))
    else:
        earlier = _recognised(new, imported, _renamed_columns(new, imported, given, held))
    unrelated = [each for each in imported if not earlier & {each.sheet_id, *each.replaces}]
    outdated = {sheet_id for each in unrelated for sheet_id in each.replaces}
    itself = [each.sheet_id for each in _itself(new, imported)]
    return Versions(
        sorted(
            (each for each in imported if each.sheet_id in earlier), key=lambda each: each.sheet_id in itself
        ),
        [each for each in unrelated if each.sheet_id not in outdated],
    )


def quoted(source: str) -> str:
    """As a shell takes it. The name of a worksheet comes in double quotes."""
    return f"'{source}'" if '"' in source else f'"{source}"'


def renamed_scores(new: ImportedSheet, earlier: Iterable[ImportedSheet]) -> dict[str, str]:
    """For each score column that is gone, the one that has taken its place since it was last there."""
    now = scores_among(new.columns)
    last_with = {gone: old for old in earlier for gone in scores_among(old.columns) - now}
    successors = {gone: _paired_scores(old, new).get(gone) for gone, old in last_with.items()}
    return {gone: come for gone, come in successors.items() if come}


def _paired_scores(old: ImportedSheet, new: ImportedSheet) -> dict[str, str]:
    """Each lost column to a new one of its outcome. Those most alike in scores and names pair first."""

    def likeness(pair: tuple[str, str]) -> float:
        one, other = (field.split(" by ", 1)[-1] for field in pair)
        return _agreement(old, new, *pair) + SequenceMatcher(None, one, other).ratio()

    before, now = scores_among(old.columns), scores_among(new.columns)
    pairs: dict[str, str] = {}
    for gone, come in sorted(product(sorted(before - now), sorted(now - before)), key=likeness, reverse=True):
        if gone not in pairs and come not in pairs.values() and len(outcomes_among([gone, come])) == 1:
            pairs[gone] = come
    return pairs


def _agreement(old: ImportedSheet, new: ImportedSheet, gone: str, come: str) -> float:
    """The share of equal scores among the apples that have both."""
    equal = [
        cells[come] == old.filled[apple_id][gone]
        for apple_id, cells in new.filled.items()
        if come in cells and gone in old.filled.get(apple_id, {})
    ]
    return sum(equal) / max(len(equal), 1)


def _named(new: ImportedSheet, imported: Sequence[ImportedSheet], name: str) -> list[ImportedSheet]:
    for matches in (
        [each for each in imported if each.source == name],
        [each for each in imported if each.source.startswith(f"{name}, worksheet")],
    ):
        if len({each.source for each in matches}) == 1:
            # Files in several folders can share a name, and the sheet's own versions need no naming.
            own = _with_predecessors(_itself(new, imported))
            return [each for each in matches if each.sheet_id not in own][-1:]
    choices = listed([NO_SHEET, *dict.fromkeys(each.source for each in reversed(imported))], most=10)
    raise InputError(
        f'"{name}" is no sheet that was imported, so it cannot be replaced. Choose from {choices}.'
    )


def _itself(new: ImportedSheet, imported: Sequence[ImportedSheet]) -> list[ImportedSheet]:
    """The last import of the very same file."""
    named = [each for each in imported if each.source == new.source]
    return [each for each in named if each.read_from == new.read_from or each.sheet_id == new.sheet_id][-1:]


def _with_predecessors(sheets: Iterable[ImportedSheet]) -> set[int]:
    return {sheet_id for each in sheets for sheet_id in (each.sheet_id, *each.replaces)}


def _recognised(
    new: ImportedSheet, imported: Sequence[ImportedSheet], renamed: Mapping[str, str]
) -> set[int]:
    verdicts = [(old, verdict) for old in imported if (verdict := _verdict(new, old, renamed)) != "other"]
    if itself := _itself(new, imported):
        # Going back to an old version also replaces those that came after it.
        later = {old.sheet_id for old, _ in verdicts if itself[0].sheet_id in old.replaces}
        return _with_predecessors(itself) | later
    alike = [old for old, verdict in verdicts if verdict == "same"]
    alike = [old for old in alike if old.source == new.source] or alike
    if scores_among(new.columns) <= {column for old in alike for column in old.columns}:
        return _with_predecessors(alike)  # The study knows these raters, so they are nobody's new name.
    sure = alike + [old for old, verdict in verdicts if verdict == "renamed"]
    settled = {*new.columns, *(column for old in sure for column in old.columns)}
    earlier = _with_predecessors(sure + [old for old, _ in verdicts if settled.issuperset(old.columns)])
    if doubted := [old for old, _ in verdicts if old.sheet_id not in earlier]:
        raise _question(new, doubted[-1])
    return earlier


def _verdict(
    new: ImportedSheet, old: ImportedSheet, renamed: Mapping[str, str]
) -> Literal["same", "renamed", "doubtful", "other"]:
    """A version keeps most apples and columns. One that loses columns and gains others is another sheet.

    Where one score column has made way for another, it is "renamed" if two more things speak for that.
    Raters fill in copies of one template, so a sheet of other named raters alone is theirs.
    """
    now = set(new.columns)
    before = {renamed.get(column, column) for column in old.columns}
    lost, gained, kept = before - now, now - before, before & now
    outcomes = outcomes_among(lost) & outcomes_among(gained)
    swapped = scores_of(outcomes, lost | gained)
    staying = len(kept) + min(len(swapped & lost), len(swapped & gained))
    shared = len(old.filled.keys() & new.filled.keys())
    same_name = old.source == new.source
    if not (shared and staying):
        return "other"
    if not same_name and (2 * shared < len(old.filled) or 2 * staying <= len(before)):
        return "other"
    mixed = not same_name and lost - swapped and gained - swapped
    if not swapped:
        return "other" if mixed else "same"
    if not by_nobody(swapped) and not scores_of(outcomes, kept):
        copied = all(_agreement(old, new, *pair) == 1 for pair in _paired_scores(old, new).items())
        return "doubtful" if copied and (same_name or kept) else "other"
    signs = same_name + bool(kept) + bool(by_nobody(swapped))
    return "other" if not signs else "doubtful" if signs == 1 or mixed else "renamed"


def _renamed_columns(
    new: ImportedSheet, imported: Sequence[ImportedSheet], given: Values, held: Values
) -> dict[str, str]:
    """New headers by old. Most values under the new one are those that the study holds under the old."""
    known = {column for each in imported for column in each.columns}
    gone, come = (
        columns - scores_among(columns) for columns in (known - set(new.columns), set(new.columns) - known)
    )
    equal: Counter[tuple[str, str]] = Counter()
    filled: Counter[str] = Counter()
    for apple_id in given.keys() & held.keys():
        before = _by_value(held[apple_id], gone)
        for column in come & given[apple_id].keys():
            filled[column] += 1
            equal.update((old, column) for old in before.get(given[apple_id][column], ()))
    return {old: column for (old, column), count in sorted(equal.items()) if 2 * count > filled[column]}


def _by_value(values: Mapping[str, object], columns: Collection[str]) -> dict[object, list[str]]:
    found: dict[object, list[str]] = {}
    for column in values.keys() & columns:
        found.setdefault(values[column], []).append(column)
    return found


def _question(new: ImportedSheet, old: ImportedSheet) -> InputError:
    now, before = scores_among(new.columns), scores_among(old.columns)
    return InputError(
        f"{new.source} has a {listed(sorted(now - before))} where {old.source} had a "
        f"{listed(sorted(before - now))}. If the column was renamed, give --replaces {quoted(old.source)}. "
        f"If these are another rater's scores, give --replaces {NO_SHEET}."
    )
