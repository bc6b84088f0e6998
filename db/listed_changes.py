"""The study's changes as people see them listed."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath

from core.headings import within_a_sentence
from core.wording import listed
from db.apples import PLAIN_FIELDS
from db.changes import Change, read_changes
from db.history import Event, read_events
from db.records import Connection

SHOWN = 2
"""Of a change's values, or else of its apples."""
LONGEST = 45
"""Characters of a value. It is the end of a path that tells."""
STATUS = {"True": "excluded", "False": "included"}
_KEPT_MASK = re.compile(r" [0-9a-f]{32}\.npz$")
"""The study's own name for a correction's file, which tells a person nothing."""


@dataclass(frozen=True)
class ListedChange:
    """All that one command or import did."""

    change_id: int
    changed_at: datetime
    what: str
    source: str
    apples: tuple[str, ...]
    undoes: int | None
    """For an undo: the change that it took back or made again."""
    undone_by: int | None

    @property
    def stands(self) -> bool:
        """Whether it is a change of its own, as against an undo, and is in force."""
        return not self.undoes and not self.undone_by


def list_changes(db: Connection) -> dict[int, ListedChange]:
    """By number, oldest first."""
    entries, chains = defaultdict(list), defaultdict(list)
    for entry in read_changes(db):
        entries[entry.change_id].append(entry)
    for event in read_events(db).values():
        chains[event.undoes or event.change_id].append(event)
    changes = {}
    for first, chain in chains.items():
        what = _described(chain[0], entries[first])
        apples = tuple(dict.fromkeys(entry.apple_id for entry in entries[first] if entry.apple_id))
        for turn, event in enumerate(chain):
            prefix = f"{'undo' if turn % 2 else 'redo'} of {first}, " if turn else ""
            undone_by = chain[-1].change_id if (len(chain) - turn) % 2 == 0 else None
            changes[event.change_id] = ListedChange(
                event.change_id,
                event.changed_at,
                prefix + what,
                event.source,
                apples,
                event.undoes,
                undone_by,
            )
    return dict(sorted(changes.items()))


def _described(event: Event, entries: list[Change]) -> str:
    if ":" in event.action:  # It names its subject itself.
        return event.action
    apples = list(dict.fromkeys(entry.apple_id for entry in entries if entry.apple_id))
    distinct = {(entry.field, entry.old_value, entry.new_value): entry for entry in entries}.values()
    whose = [f"apple{'s' if len(apples) > 1 else ''} {listed(apples, most=SHOWN)}"] if apples else []
    values = map(_in_words, map(plainly, distinct)) if len(distinct) <= SHOWN else [f"{len(entries)} values"]
    details = [*whose, *values]
    return f"{event.action}: {', '.join(details)}" if details else event.action


def plainly(entry: Change) -> Change:
    """The entry without the names that only the database needs. A sheet's own columns stay as typed."""
    field, values = entry.field, [entry.old_value, entry.new_value]
    column = field.partition(" ")[0]
    if field == "excluded":
        field, values = "status", [value and STATUS[value] for value in values]
    elif field in PLAIN_FIELDS or column == "voxel_mm":
        field = field.replace(column, within_a_sentence(column), 1)
    old, new = (value and _KEPT_MASK.sub("", value) for value in values)
    return replace(entry, field=field, old_value=old, new_value=new)


def _in_words(entry: Change) -> str:
    old, new = (value and _short(value) for value in (entry.old_value, entry.new_value))
    if old is None:
        return f"{entry.field} ({new})"
    return f"{entry.field} removed ({old})" if new is None else f"{entry.field} changed from {old} to {new}"


def _short(value: str) -> str:
    if len(value) <= LONGEST:
        return value
    return f"…{value[-LONGEST:]}" if PurePath(value).is_absolute() else f"{value[:LONGEST]}…"
