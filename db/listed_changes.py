"""The study's changes as people see them listed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from core.wording import listed
from db.changes import Change, read_changes
from db.history import Event, read_events
from db.records import Connection

SHOWN = 2
"""Of a change's values, or else of its apples."""
LONGEST = 30
"""Characters of a value. It is the end of a path that tells."""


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
    values = list(dict.fromkeys(map(_in_words, entries)))
    whose = [f"apple{'s' if len(apples) > 1 else ''} {listed(apples, most=SHOWN)}"] if apples else []
    details = whose + (values if len(values) <= SHOWN else [f"{len(entries)} values"])
    return f"{event.action}: {', '.join(details)}" if details else event.action


def _in_words(entry: Change) -> str:
    values = (value for value in (entry.old_value, entry.new_value) if value is not None)
    short = (value if len(value) <= LONGEST else f"…{value[-LONGEST:]}" for value in values)
    return f"{entry.field} {' to '.join(short)}"
