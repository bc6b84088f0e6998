"""The stored splits of apples."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from core.learning.splits import Fold, Splitting
from db.records import Connection, insert, select

SIDES = ("training", "validation", "test")


@dataclass(frozen=True)
class Place:
    splitting: str
    fold: str
    apple_id: str
    side: str


def read_folds(db: Connection, splitting: Splitting) -> list[Fold]:
    sides: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    query = """SELECT fold, side, list(apple_id) FROM splits WHERE splitting = ?
        GROUP BY fold, side ORDER BY min(rowid)"""
    for fold, side, apple_ids in db.execute(query, [_name(splitting)]).fetchall():
        sides[fold][side] = apple_ids
    return [Fold(name, *(tuple(sorted(apples[side])) for side in SIDES)) for name, apples in sides.items()]


def kept_to_holdout(db: Connection, seed: int) -> bool:
    """Whether the apples have been dealt for the paper's single split, and never into folds."""
    return bool(_places(db, Splitting("holdout", seed=seed))) and not _places(db, Splitting(seed=seed))


def remember_folds(db: Connection, splitting: Splitting, folds: Sequence[Fold]) -> None:
    """An apple that is out of the folds for now, say because it is excluded, keeps its place."""
    old = {(place.fold, place.apple_id): place for place in _places(db, splitting)}
    dealt = {
        (fold.name, apple): Place(_name(splitting), fold.name, apple, side)
        for fold in folds
        for side in SIDES
        for apple in getattr(fold, side)
    }
    if old | dealt != old:
        db.execute("DELETE FROM splits WHERE splitting = ?", [_name(splitting)])
        insert(db, "splits", (old | dealt).values())


def inherit_places(db: Connection, apple_id: str, heir: str) -> None:
    """Wherever the heir has not been dealt yet, it takes the apple's side."""
    db.execute(
        """INSERT INTO splits SELECT splitting, fold, $2, side FROM splits
        WHERE apple_id = $1 AND splitting NOT IN (SELECT splitting FROM splits WHERE apple_id = $2)""",
        [apple_id, heir],
    )


def _places(db: Connection, splitting: Splitting) -> list[Place]:
    return select(db, Place, "splits WHERE splitting = ?", [_name(splitting)])


def _name(splitting: Splitting) -> str:
    return json.dumps(asdict(splitting))
