"""The study's thermal classes."""

from collections.abc import Sequence

from core.thermal.classes import PAPER_CLASSES, ThermalClass, in_order
from db.changes import change, record_changes
from db.history import FreeIds
from db.records import Connection, insert, select

FIRST_OWN_ID = len(PAPER_CLASSES) + 1
"""A new class never takes the id of one of the paper's, which an undo can bring back."""


def read_classes(db: Connection) -> tuple[ThermalClass, ...]:
    """The best first."""
    return tuple(select(db, ThermalClass, "classes ORDER BY grade")) or PAPER_CLASSES


def save_classes(
    db: Connection, classes: Sequence[tuple[int | None, str]], *, order_assumed: bool = False, source: str
) -> None:
    """Replaces them with these ids and names, the best first. A new class has no id yet."""
    old, ids = read_classes(db), FreeIds(db, "classes", least=FIRST_OWN_ID)
    new = tuple(
        ThermalClass(class_id or ids.take(), grade, name, order_assumed)
        for grade, (class_id, name) in enumerate(classes, start=1)
    )
    if new != old:
        db.execute("DELETE FROM classes")
        insert(db, "classes", () if new == PAPER_CLASSES else new)
        record_changes(db, [change(None, "thermal classes", _worded(old), _worded(new), source)])


def _worded(classes: Sequence[ThermalClass]) -> str:
    return in_order(each.name for each in classes) + (" (assumed)" if classes[0].order_assumed else "")
