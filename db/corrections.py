"""What people have corrected in scans' outlines and lesions. Their masks lie in the study's masks folder."""

from dataclasses import dataclass
from typing import Literal

from db.changes import change, record_changes
from db.history import FreeIds
from db.records import Connection, insert, select
from db.scans import Scan

CorrectionKind = Literal[
    "imported mask", "imported outline", "rejected patch", "borrowed outline", "rejected outline"
]
IMPORTED = ("imported mask", "imported outline")
"""A mask gives the lesions too. Within an outline they are still looked for."""


@dataclass(frozen=True)
class Correction:
    correction_id: int
    scan_id: int
    fingerprint: str
    voxel_mm: float
    kind: CorrectionKind
    file: str | None
    """The mask or the patch, named by its contents."""

    def suits(self, scan: Scan) -> bool:
        """Whether the scan still has the files and the size that it had when this was made."""
        return (self.scan_id, self.fingerprint, self.voxel_mm) == (
            scan.scan_id,
            scan.fingerprint,
            scan.voxel_mm,
        )


def read_corrections(db: Connection) -> list[Correction]:
    """Oldest first."""
    return select(db, Correction, "scan_corrections ORDER BY correction_id")


def add_correction(
    db: Connection, scan: Scan, kind: CorrectionKind, file: str | None, *, detail: str = "", source: str
) -> None:
    number = FreeIds(db, "scan_corrections").take()
    insert(
        db,
        "scan_corrections",
        [Correction(number, scan.scan_id, scan.fingerprint, scan.voxel_mm, kind, file)],
    )
    record_changes(db, [change(scan.apple_id, _field(scan), None, f"{kind} {detail}".strip(), source)])


def delete_correction(db: Connection, scan: Scan, correction: Correction, *, source: str) -> None:
    """Its file stays, since the record of changes names it."""
    db.execute("DELETE FROM scan_corrections WHERE correction_id = ?", [correction.correction_id])
    undone = f"{correction.kind} {correction.file or ''}".strip()
    record_changes(db, [change(scan.apple_id, _field(scan), undone, None, source)])


def _field(scan: Scan) -> str:
    return f"correction of the scan of {scan.scan_date}"
