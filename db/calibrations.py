"""The study's calibrations, of which at most one is in use."""

from dataclasses import dataclass
from functools import cached_property

from core.ct.density import Calibration
from db.changes import change, record_changes
from db.history import FreeIds, recorded
from db.records import Connection, insert, select


@dataclass(frozen=True)
class StoredCalibration:
    calibration_id: int
    name: str
    beam_hardening: list[float]
    juice_per_mm: float
    air_per_mm: float
    active: bool = True

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(tuple(self.beam_hardening), self.juice_per_mm, self.air_per_mm)

    def __str__(self) -> str:
        powers = ("", " p", " p²", " p³")
        terms = (f"{c:+.5f}{power}" for c, power in zip(self.beam_hardening, powers, strict=False))
        levels = f"juice {self.juice_per_mm:.6f} per mm, air {self.air_per_mm:.6f} per mm"
        return f"{self.name}: beam hardening {' '.join(terms)}; {levels}"


def read_active_calibration(db: Connection) -> StoredCalibration | None:
    return next(iter(select(db, StoredCalibration, "calibrations WHERE active")), None)


def use_calibration(db: Connection, name: str, calibration: Calibration | None, *, source: str) -> None:
    """Stores a calibration, and makes it the one in use. None leaves the study uncalibrated."""
    old = read_active_calibration(db)
    if calibration == (old.calibration if old else None):
        return
    with recorded(db, "calibrate", source):
        db.execute("UPDATE calibrations SET active = false")
        if calibration:
            number = FreeIds(db, "calibrations").take()
            values = list(calibration.beam_hardening), calibration.juice_per_mm, calibration.air_per_mm
            insert(db, "calibrations", [StoredCalibration(number, name, *values)])
        record_changes(db, [change(None, "calibration", old.name if old else None, name, source)])
