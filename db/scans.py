"""The scans of a study. Their raw files stay where they lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from core.ct.volume import Units
from db.records import Connection, next_id, select, upsert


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

    @property
    def title(self) -> str:
        return f"apple {self.apple_id}, {self.scan_date}"


def read_scans(db: Connection) -> list[Scan]:
    """By date; within a day, the one that counts comes last."""
    return select(db, Scan, "scans ORDER BY scan_date, chosen, scan_id")


def save_scans(db: Connection, scans: Iterable[Scan]) -> None:
    upsert(db, "scans", scans)


def delete_scan(db: Connection, scan_id: int) -> None:
    db.execute("DELETE FROM scans WHERE scan_id = ?", [scan_id])
    db.execute("DELETE FROM scan_corrections WHERE scan_id = ?", [scan_id])


def next_scan_id(db: Connection) -> int:
    return next_id(db, "scans", "scan_id")
