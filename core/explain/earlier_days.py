"""Which earlier scans an explanation compares with. Light to import, for planning."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.errors import InputError
from core.trial import StorageStage

MEND_FLAG = "Accept the scan, or move it to its apple."


@dataclass(frozen=True)
class Occasion:
    """One of an apple's scans. `stage` is None if the apple has no storage dates."""

    day: date
    stage: StorageStage | None
    flagged: bool = False
    """Whether its registration is flagged, and has not been accepted."""


def earlier_days(
    apple_id: str, occasions: Sequence[Occasion], scan_day: date, *, baseline_day: date | None = None
) -> list[date]:
    """Lists the baseline's day, and then those of the sound scans between it and `scan_day`.

    The baseline is the scan of `baseline_day`, or else the first sound one from before storage. Raises
    InputError with the reason when that cannot be had, and never takes another.
    """
    if any(scan.flagged for scan in occasions if scan.day == scan_day):
        raise InputError(
            f"Apple {apple_id}: the registration of its scan of {scan_day} is flagged. {MEND_FLAG}"
        )
    earlier = sorted((scan for scan in occasions if scan.day < scan_day), key=lambda scan: scan.day)
    if not earlier:
        raise InputError(f"Apple {apple_id} has no scan earlier than {scan_day} to compare with. Import one.")
    if baseline_day:
        wanted, which = [scan for scan in earlier if scan.day == baseline_day], f"of {baseline_day}"
    else:
        wanted, which = (
            [scan for scan in earlier if scan.stage in ("before storage", None)],
            "from before storage",
        )
    if not wanted:
        days = ", ".join(str(scan.day) for scan in earlier)
        raise InputError(f"Apple {apple_id} has no earlier scan {which}. Choose a baseline from {days}.")
    first = next((scan.day for scan in wanted if not scan.flagged), None)
    if first is None:
        raise InputError(f"Apple {apple_id}: the registration of its scan {which} is flagged. {MEND_FLAG}")
    return [scan.day for scan in earlier if scan.day >= first and not scan.flagged]
