"""Finding a study's apples, scans and images by the names that people give them."""

from pathlib import Path, PureWindowsPath

from core.errors import InputError
from core.outcomes import Outcome
from core.trial import Apple
from core.wording import listed
from db.scans import Scan
from db.snapshot import Snapshot
from db.thermal import ThermalImage
from pomescope.arguments import Day, as_date

ImageName = int | str | Path


def find_apple(apples: dict[str, Apple], apple_id: str) -> Apple:
    if apple_id not in apples:
        raise InputError(f"The study has no apple {apple_id}. The `apples` table lists their ids.")
    return apples[apple_id]


def find_outcome(snapshot: Snapshot, name: str | None) -> Outcome:
    """Finds the study's usual one, unless another is named."""
    if name is not None and name not in snapshot.outcomes:
        raise InputError(
            f"The study has no outcome {name}. Choose from {', '.join(snapshot.outcomes)}, or declare it "
            "with `pomescope outcomes set`."
        )
    return snapshot.outcome if name is None else snapshot.outcomes[name]


def find_scan(snapshot: Snapshot, apple_id: str, date: Day, scan_id: int | None = None) -> Scan:
    """Finds the scan that counts on that day, unless `scan_id` names another of that day."""
    day = as_date(date)
    find_apple(snapshot.apples, apple_id)
    scans = snapshot.scans_by_apple.get(apple_id, [])
    that_day = [scan for scan in scans if scan.scan_date == day]
    if not that_day:
        days = ", ".join(dict.fromkeys(str(scan.scan_date) for scan in scans)) or "none"
        raise InputError(f"Apple {apple_id} has no scan on {day}. Its scans: {days}.")
    if matching := [scan for scan in that_day if scan_id in (None, scan.scan_id)]:
        return matching[-1]
    numbers = ", ".join(str(scan.scan_id) for scan in that_day)
    raise InputError(f"Scan {scan_id} is not of apple {apple_id} on {day}. Its scans that day: {numbers}.")


def find_image(snapshot: Snapshot, name: ImageName) -> ThermalImage:
    """Finds a thermal image by its `image_id`, or by as much of the end of its path as is unique."""
    images = snapshot.thermal_images
    found = [image for image in images if str(image.image_id) == str(name)]
    if not isinstance(name, int):
        wanted, paths = PureWindowsPath(name).parts, {image: PureWindowsPath(image.path) for image in images}
        found = (
            [image for image, path in paths.items() if path.parts[-len(wanted) :] == wanted]
            or [
                image for image, path in paths.items() if path.with_suffix("").parts[-len(wanted) :] == wanted
            ]
            or found
        )
    if len(found) > 1:
        choices = listed([image.path for image in found], separator=" or ")
        raise InputError(f"{name} could be {choices}. Give more of its path.")
    if not found:
        raise InputError(f"The study has no thermal image {name}. The thermal_images table lists them.")
    return found[0]
