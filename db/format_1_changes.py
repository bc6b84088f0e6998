"""Format 1 kept only each changed value as text. Where that is enough, it gives the rows as they were."""

import copy
import re

from core.errors import InputError
from db.apples import PLAIN_FIELDS
from db.changes import IN_FORCE, Change
from db.records import Connection, select
from db.rows import Row, Rows, name_of, rows_in

NUMBERS = ("temperature_c", "o2_kpa", "co2_kpa")
NOT_AN_APPLES_OWN = r"(scan of|scan in use on|registration of) [\d-]+|thermal image|photograph|raw data"


def rows_before(db: Connection, present: Rows, entries: list[Change]) -> Rows:
    rows = copy.deepcopy(present)
    # An apple comes or is renamed before its values are set, and a moved scan is entered under both apples.
    distinct = {(None if _scan_in(each) else each.apple_id, each.field): each for each in entries}
    for entry in sorted(distinct.values(), key=lambda entry: entry.field == "apple_id"):
        if later := _later_change(db, entry):
            raise InputError(
                f"Change {entry.change_id} cannot be undone, because change {later.change_id} has set the "
                f"{later.field} of {f'apple {later.apple_id}' if later.apple_id else 'the study'} since. "
                "First undo that."
            )
        if not _take_back(rows, entry):
            raise InputError(
                f"Change {entry.change_id} was recorded by an earlier Pomescope, which kept too little to "
                f"undo it ({entry.field}: {entry.old_value or 'nothing'} to {entry.new_value or 'nothing'}). "
                "Set that back yourself, or import the file again."
            )
    return rows


def _later_change(db: Connection, entry: Change) -> Change | None:
    """The latest that changed the same value. All of an apple's values rest on its id."""
    standing = (
        f"changes WHERE change_id > ? AND apple_id IS NOT DISTINCT FROM ? AND change_id IN ({IN_FORCE})"
    )
    for later in reversed(
        select(db, Change, f"{standing} ORDER BY rowid", [entry.change_id, entry.apple_id])
    ):
        is_another_photo = later.field == "photograph" and later.old_value != entry.new_value
        if "apple_id" in (entry.field, later.field) or (later.field == entry.field and not is_another_photo):
            return later
    return None


def _take_back(rows: Rows, entry: Change) -> bool:
    """Returns whether the entry says enough."""
    field, old, new = entry.field, entry.old_value, entry.new_value
    if scan_id := _scan_in(entry):
        return _set(rows.get(("scans", scan_id)), "apple_id", old, new)
    if field.startswith("grade of "):
        images = _matching(rows, "thermal_images", file=field.removeprefix("grade of "))
        return len(images) == 1 and _set(images[0], "grade", old and int(old), new)
    if field.startswith("scan of ") and new is None:  # The next import then takes it again.
        return _delete(rows, "removed_files", _matching(rows, "removed_files", contents=old))
    if field == "calibration":
        return _use_calibration(rows, old)
    if field == "photograph" and old is None:
        return _delete(rows, "photos", _matching(rows, "photos", apple_id=entry.apple_id, name=new))
    if field.startswith("scan in use on "):
        scans = _matching(rows, "scans", apple_id=entry.apple_id, scan_date=field.split()[-1])
        for scan in scans:
            scan["chosen"] = str(scan["scan_id"]) == old
        return any(scan["chosen"] for scan in scans)
    if field.startswith("registration of ") and new == "accepted":
        scans = _matching(rows, "scans", apple_id=entry.apple_id, scan_date=field.split()[-1])
        keys = tuple(f"registration {scan['scan_id']} " for scan in scans)
        checks = [row for _, row in rows_in(rows, "accepted_checks") if row["check_key"].startswith(keys)]
        return _delete(rows, "accepted_checks", checks)
    apple = rows.get(("apples", entry.apple_id))
    if apple is None or entry.is_renaming or re.fullmatch(NOT_AN_APPLES_OWN, field):
        return False
    if field == "apple_id":
        return _delete(rows, "apples", [apple])
    if field in PLAIN_FIELDS:
        value = old == "True" if field == "excluded" else float(old) if old and field in NUMBERS else old
        return _set(apple, field, value, new)
    before: object
    if scored := re.fullmatch("score(?: by (.+))?", field):
        cells, name, before = apple["scores"], scored[1] or "", old and int(old)
    else:
        cells, name, before = apple["extra"], field, old
    restored = _set(cells, name, before, new)
    if old is None:
        cells.pop(name, None)
    return restored


def _scan_in(entry: Change) -> int | None:
    moved = re.match(r"apple of scan (\d+) ", entry.field)
    return int(moved[1]) if moved else None


def _set(row: Row | None, column: str, value: object, expected: str | None) -> bool:
    if row is None or str(row.get(column)) != str(expected):
        return False
    row[column] = value
    return True


def _matching(rows: Rows, table: str, **wanted: object) -> list[Row]:
    return [row for _, row in rows_in(rows, table) if all(row[column] == wanted[column] for column in wanted)]


def _delete(rows: Rows, table: str, found: list[Row]) -> bool:
    if len(found) == 1:
        del rows[name_of(table, found[0])]
    return len(found) == 1


def _use_calibration(rows: Rows, name: str | None) -> bool:
    named = _matching(rows, "calibrations", name=name, active=False)
    for _, row in rows_in(rows, "calibrations"):
        row["active"] = row in named
    return name is None or len(named) == 1
