"""Which apples train, validate and test. An apple is on one side in every task and modality."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import mode
from typing import Literal

from core.errors import InputError
from core.learning.tasks import Selection
from core.trial import Apple

PAPER_SHARES = {"test": 0.2, "validation": 0.2, "training": 0.6}
INNER_SHARES = {"validation": 0.2, "training": 0.8}
"""Of the apples that a fold does not test."""
FEWEST = {"training": 4, "validation": 1, "test": 1}
MOST_FOLDS = 50

_Stratum = tuple[tuple[str, ...], float, int]
"""The tasks that an apple is in, its score or band of scores, and its weeks of storage."""


@dataclass(frozen=True)
class Splitting:
    kind: Literal["holdout", "k-fold", "leave out"] = "k-fold"
    folds: int = 5
    """For "k-fold"."""
    column: str = "orchard"
    """For "leave out": a column of the apples' sheet, or "season" for the year of harvest."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in ("holdout", "k-fold", "leave out"):
            raise InputError(f"The split is {self.kind!r}. Choose from holdout, k-fold, leave out.")
        if not 2 <= self.folds <= MOST_FOLDS:
            raise InputError(f"folds is {self.folds}. Give a value from 2 to {MOST_FOLDS}.")


@dataclass(frozen=True)
class Fold:
    """Sorted apple ids. The name is the fold's number from 1, or the value that is left out."""

    name: str
    training: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]

    def within(self, selection: Selection) -> "Fold":
        sides = (self.training, self.validation, self.test)
        return Fold(
            self.name, *(tuple(apple for apple in side if apple in selection.scans) for side in sides)
        )

    def able_to_validate(self, selection: Selection) -> "Fold":
        """Where a small task was dealt no validation apple, one of its commonest score stops training."""
        own = self.within(selection)
        if own.validation or len(own.training) <= FEWEST["training"]:
            return self
        alike = Counter(selection.scores[apple] for apple in own.training)
        moved = max(own.training, key=lambda apple: alike[selection.scores[apple]])
        training = tuple(apple for apple in self.training if apple != moved)
        return Fold(self.name, training, tuple(sorted((*self.validation, moved))), self.test)


def make_folds(
    apples: Sequence[Apple],
    selections: Sequence[Selection],
    splitting: Splitting,
    *,
    preferred: Collection[str] = (),
    kept: Sequence[Fold] = (),
) -> list[Fold]:
    """Splits the apples of any selection, in proportion within each task, score and storage time.

    `preferred` apples, those with a scan before storage, are tested rather than others of the same kind.
    `kept` holds stored folds of the same `splitting`: their apples stay where they are, so that a new apple,
    a new task or a corrected score never moves a test apple into training.
    """
    bands = _bands_by_task(selections)
    strata = {apple.apple_id: _stratum(apple, own) for apple in apples if (own := bands.get(apple.apple_id))}
    order = sorted(strata, key=lambda apple: hashlib.sha256(f"{splitting.seed} {apple}".encode()).digest())
    strata = {apple: strata[apple] for apple in order}
    before = {fold.name: {apple: side for side in FEWEST for apple in getattr(fold, side)} for fold in kept}
    if splitting.kind == "holdout":
        return [_fold("1", _dealt(strata, PAPER_SHARES, before.get("1", {}), preferred))]
    if splitting.kind == "k-fold":
        names = [str(number + 1) for number in range(splitting.folds)]
        tested = {apple: fold.name for fold in kept for apple in fold.test}
        groups = _dealt(strata, dict.fromkeys(names, 1 / len(names)), tested)
    else:
        groups = _by_column([apple for apple in apples if apple.apple_id in strata], splitting.column)
        names = sorted(set(groups.values()))
    folds = []
    for name in names:
        rest = {apple: stratum for apple, stratum in strata.items() if groups[apple] != name}
        sides = _dealt(rest, INNER_SHARES, before.get(name, {}))
        folds.append(_fold(name, dict.fromkeys(strata, "test") | sides))
    return folds


def why_untrainable(selection: Selection, fold: Fold) -> str | None:
    """Tells the user why a task cannot be trained and tested in this fold. Returns None if it can."""
    name, own = selection.task.name, fold.within(selection)
    scores = {selection.scores[apple] for apple in own.training}
    if not selection.scans:
        problem = f"No scored apple has a scan {selection.task.when} that fits the {name} task."
    elif any(len(getattr(own, side)) < fewest for side, fewest in FEWEST.items()):
        problem = (
            f"The {name} task has too few apples: {len(own.training)} to train on, {len(own.validation)} to "
            f"validate and {len(own.test)} to test, and it needs at least {FEWEST['training']}, "
            f"{FEWEST['validation']} and {FEWEST['test']}. Scan and score more."
        )
    elif len(scores) == 1:
        problem = (
            f"All training apples of the {name} task have one score, {scores.pop():g}, so there is "
            "nothing to learn. Add apples with other scores."
        )
    else:
        return None
    return f"{problem} {selection.exclusions}".strip()


def _bands_by_task(selections: Sequence[Selection]) -> dict[str, dict[str, float]]:
    """By apple, then by task in order of name."""
    bands: dict[str, dict[str, float]] = defaultdict(dict)
    for each in sorted(selections, key=lambda each: each.task.name):
        own = each.outcome.band_of([each.scores[apple] for apple in each.scans])
        for apple, band in zip(each.scans, own.tolist(), strict=True):
            bands[apple][each.task.name] = float(band)
    return bands


def _stratum(apple: Apple, bands: Mapping[str, float]) -> _Stratum:
    # Of several outcomes, the one that most of its tasks learn.
    band, weeks = mode(bands.values()), apple.storage_weeks
    return tuple(bands), band, -1 if weeks is None else weeks


def _fold(name: str, sides: Mapping[str, str]) -> Fold:
    return Fold(name, *(tuple(sorted(apple for apple in sides if sides[apple] == side)) for side in FEWEST))


def _dealt(
    strata: Mapping[str, _Stratum],
    shares: Mapping[str, float],
    kept: Mapping[str, str],
    preferred: Collection[str] = (),
) -> dict[str, str]:
    """Each apple in turn goes to the side that is furthest short of apples like it."""
    sides = {apple: kept[apple] for apple in strata if kept.get(apple) in shares}
    if len(sides) == len(strata):
        return sides
    owed: dict[object, list[float]] = defaultdict(lambda: [0.0] * len(shares))
    names, portions = list(shares), list(shares.values())

    def deal(stratum: _Stratum, side: int | None) -> str:
        tasks, score, weeks = stratum
        weights = (
            {"all": 4, (score, weeks): 1} | {(task,): 8 for task in tasks} | {(t, score): 4 for t in tasks}
        )
        needs = [0.0] * len(names)
        for kind, weight in weights.items():
            debts = owed[kind]
            for index, portion in enumerate(portions):
                debts[index] += portion
                needs[index] += weight * debts[index]
        side = needs.index(max(needs)) if side is None else side
        for kind in weights:
            owed[kind][side] -= 1
        return names[side]

    alike, wanted = defaultdict(list), set(preferred)
    for apple, stratum in strata.items():
        if apple in sides:
            deal(stratum, names.index(sides[apple]))
        else:
            alike[stratum].append(apple)
    for stratum in sorted(alike, key=lambda stratum: (-len(stratum[0]), stratum)):
        places = [deal(stratum, None) for _ in alike[stratum]]
        tested = set(sorted(alike[stratum], key=lambda apple: apple not in wanted)[: places.count("test")])
        others = iter(place for place in places if place != "test")
        sides |= {apple: "test" if apple in tested else next(others) for apple in alike[stratum]}
    return sides


def _by_column(apples: Sequence[Apple], column: str) -> dict[str, str]:
    values = {apple.apple_id: _value(apple, column) for apple in apples}
    blank = sorted(apple for apple, value in values.items() if not value)
    if blank:
        raise InputError(
            f"To leave out by {column}, every apple needs a value in that column, and {len(blank)} of "
            f"{len(values)} have none (such as {blank[0]}). Fill it in, or choose another column."
        )
    counts = Counter(values.values())
    if values and not 2 <= len(counts) <= MOST_FOLDS:
        raise InputError(
            f"To leave out by {column}, it must have from 2 to {MOST_FOLDS} different values, and it has "
            f"{len(counts)}. Choose another column."
        )
    return values


def _value(apple: Apple, column: str) -> str:
    if column in apple.extra:
        return apple.extra[column].strip()
    if column == "season":
        day = apple.harvest_date or apple.storage_start
        return str(day.year) if day else ""
    value = getattr(apple, column) if column in _COLUMNS else None
    return "" if value is None else str(value)


_COLUMNS = {column.name for column in fields(Apple)} - {"scores", "extra"}
