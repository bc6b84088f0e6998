"""The scans of a study. Their raw files stay where they lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal

from pydantic import TypeAdapter

from core.ct.trays.place import TrayPlace
from core.ct.volume import Units
from db.changes import Change, change, record_changes
from db.records import Connection, select, upsert
from db.removals import ANY_APPLE, remember_removal

_POSITION_MARK = "#"
_PLACES = TypeAdapter(TrayPlace)


@dataclass(frozen=True)
class Scan:
    scan_id: int
    apple_id: str
    scan_date: date
    label: str
    kind: Literal["projections", "volume"]
    path: str
    fingerprint: str
    voxel_mm: float
    stated_voxel_mm: float | None
    """As given at import, for files that do not say."""
    voxel_overrules: bool
    """It was given for this scan alone, so it also stands against what the files say."""
    voxels: int
    """Before cropping; it sizes the scan's jobs."""
    units: Units
    profile: str | None
    simulated: bool
    chosen: bool
    """Picked by hand over a later scan of the same day."""
    filed_as: str
    """The apple that it was imported under, so that importing again does not undo a corrected label."""
    apple_given: bool = False
    date_given: bool = False
    """By a person at import, which then stands against what the scan's path says."""
    in_tray: str | None = None
    """As `tray_columns` writes it."""

    def __hash__(self) -> int:
        return self.scan_id

    @cached_property
    def place(self) -> TrayPlace | None:
        """Where it lies in its files, if they hold several fruit."""
        return _PLACES.validate_json(self.in_tray) if self.in_tray else None

    @property
    def files_fingerprint(self) -> str:
        """The fruit of a tray share it, while each has a `fingerprint` of its own."""
        return self.fingerprint.partition(_POSITION_MARK)[0]

    @property
    def has_own_views(self) -> bool:
        """Whether it came with radiographs that show no other fruit."""
        return self.kind == "projections" and not self.in_tray

    @property
    def origin(self) -> str:
        return f"{self.path}, position {self.place.position}" if self.place else self.path

    @property
    def title(self) -> str:
        return f"apple {self.apple_id}, {self.scan_date}"


def tray_columns(files_fingerprint: str, place: TrayPlace) -> dict[str, Any]:
    """The fields that make a scan one fruit of a tray."""
    fingerprint = f"{files_fingerprint}{_POSITION_MARK}{place.position}"
    return {"fingerprint": fingerprint, "in_tray": _PLACES.dump_json(place).decode()}


def read_scans(db: Connection) -> list[Scan]:
    """By date; within a day, the one that counts comes last."""
    return select(db, Scan, "scans ORDER BY scan_date, chosen, scan_id")


def save_scans(db: Connection, scans: Iterable[Scan]) -> None:
    upsert(db, "scans", scans)


def delete_scan(db: Connection, scan: Scan, *, only_as: Iterable[str] = (ANY_APPLE,), source: str) -> None:
    db.execute("DELETE FROM scans WHERE scan_id = ?", [scan.scan_id])
    db.execute("DELETE FROM scan_corrections WHERE scan_id = ?", [scan.scan_id])
    remember_removal(db, scan.fingerprint, only_as)
    record_changes(db, [change(scan.apple_id, f"scan of {scan.scan_date}", scan.path, None, source)])


def changes_of_scan(old: Scan | None, new: Scan, source: str) -> list[Change]:
    """A scan that goes to another apple is in the record of both."""
    if old is None:
        return [change(new.apple_id, f"scan of {new.scan_date}", None, new.path, source)]
    name = f"scan {new.scan_id} ({new.scan_date})"
    columns = {
        "date": "scan_date",
        "place": "path",
        "files": "fingerprint",
        "units": "units",
        "voxel_mm": "voxel_mm",
        "profile": "profile",
    }
    changes = [
        change(new.apple_id, f"{word} of {name}", getattr(old, column), getattr(new, column), source)
        for word, column in columns.items()
    ]
    owners = old.apple_id, new.apple_id
    changes += [change(owner, f"apple of {name}", *owners, source) for owner in owners]
    return [entry for entry in changes if entry.old_value != entry.new_value]
