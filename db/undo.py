"""Taking a change back by restoring its rows, unless a later change rests on them."""

from pathlib import Path
from typing import Any

from core.errors import InputError
from db.apples import exchange_ids
from db.changes import Change, change, entries_of, read_changes, record_changes
from db.format_1_changes import rows_before
from db.history import Event, read_events, read_row_changes, recorded
from db.listed_changes import ListedChange, list_changes
from db.locations import read_home
from db.records import Connection
from db.rows import Row, RowChange, Rows, differences, read_rows, rows_in, write_rows
from db.undo_obstacles import contradictions, overwritten, refusal


def undo(db: Connection, number: int | None, *, source: str) -> ListedChange:
    """Takes back that change, or the latest that still stands, and returns it. Undoing an undo redoes."""
    listing, events = list_changes(db), read_events(db)
    asked = _chosen(listing, events, number)
    first = asked.undoes or asked.change_id
    # A change and its undos alternate between the same two states, so the last of them holds both.
    last = [event for event in events.values() if first in (event.change_id, event.undoes)][-1]
    journal, entries = read_row_changes(db, since=first), entries_of(db, last.change_id)
    present, made = read_rows(db), journal.get(last.change_id, [])
    later = {each: rows for each, rows in journal.items() if each > last.change_id}
    if last.home is None:
        made = differences(rows_before(db, present, entries), present)
    restored = _restored(present, made, _moves_since(db, last))
    standing = [row for each, rows in later.items() if listing[each].stands for row in rows]
    if obstacles := overwritten(made, present, standing) or contradictions(present, restored):
        raise refusal(asked, obstacles, later, listing)
    with recorded(db, "undo", source, undoes=first):
        write_rows(db, differences(present, restored))
        record_changes(db, [_reversed(entry, source) for entry in reversed(entries)])
        for entry in reversed(entries):
            if entry.is_renaming:
                exchange_ids(db, str(entry.old_value), str(entry.new_value))
    return asked


def _chosen(listing: dict[int, ListedChange], events: dict[int, Event], number: int | None) -> ListedChange:
    if number is None:
        latest_first = (listing[event.undoes or event.change_id] for event in reversed(events.values()))
        if standing := next((each for each in latest_first if each.stands), None):
            return standing
        raise InputError("There is no change to undo.")
    if number not in listing:
        raise InputError(f"The study has no change {number}. `pomescope changes list` shows their numbers.")
    if undone_by := listing[number].undone_by:
        raise InputError(
            f"Change {number} has been undone already, by change {undone_by}. To make it again, use "
            f"`pomescope undo {undone_by}`."
        )
    return listing[number]


def _restored(present: Rows, made: list[RowChange], moves: list[tuple[Path, Path]]) -> Rows:
    rows = dict(present)
    for each in made:
        if each.old is None:
            rows.pop(each.name, None)
        elif each.new is None:
            rows[each.name] = _followed(each.old, moves)
        elif each.name in rows:
            rows[each.name] = _cells_restored(rows[each.name], each.old, each.new)
    renamed = {row["former_id"]: row["present_id"] for _, row in rows_in(rows, "former_apples")}
    for each in made:
        returns = each.old and each.new is None and each.name[0] in ("scans", "thermal_images")
        if returns and (present_id := renamed.get(rows[each.name]["apple_id"])):
            rows[each.name] = rows[each.name] | {"apple_id": present_id}
    return rows


def _cells_restored(held: Row, old: Row, new: Row) -> Row:
    """Leaves the cells that the change did not touch, and a path that has moved on."""
    row: dict[str, Any] = {}
    for column in old | held:
        now, before, after = held.get(column), old.get(column), new.get(column)
        if any(isinstance(cell, dict) for cell in (now, before, after)):
            row[column] = _cells_restored(now or {}, before or {}, after or {})
        elif column in (source := old if now == after else held):
            row[column] = source[column]
    return row


def _moves_since(db: Connection, event: Event) -> list[tuple[Path, Path]]:
    relinked = [
        entry
        for entry in read_changes(db)
        if entry.field == "raw data" and (entry.change_id or 0) > event.change_id
    ]
    moves = [*((entry.old_value, entry.new_value) for entry in relinked), (event.home, read_home(db))]
    return [(Path(old), Path(new)) for old, new in moves if old and new]


def _followed(row: Row, moves: list[tuple[Path, Path]]) -> Row:
    """A file that was out of the study while its folder moved has moved with it."""
    if not row.get("path"):
        return row
    path = Path(row["path"])
    for old, new in moves:
        if path.is_relative_to(old):
            path = new / path.relative_to(old)
    return row | {"path": str(path)} if path.exists() else row


def _reversed(entry: Change, source: str) -> Change:
    return change(entry.apple_id, entry.field, entry.new_value, entry.old_value, source)
