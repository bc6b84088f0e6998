"""The two settings files that the FleX-ray scanner's control program writes."""

import re
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from core.errors import InputError
from core.formats.text import read_text

SCAN_SETTINGS = "scan settings.txt"
DATA_SETTINGS = "data settings XRE.txt"
MOTORS = ("tra_tube", "tra_obj", "tra_det", "ver_tube", "ver_det")
SCANNER_TIME_ZONE = "Europe/Amsterdam"

_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?)\s*(?:;.*|[^\d.,]*)")


@dataclass(frozen=True)
class FlexraySettings:
    """What a file states, in mm and degrees; `None` where it is silent."""

    path: Path
    source_to_axis_mm: float
    source_to_detector_mm: float
    pixel_mm: float
    shape: tuple[float, float] | None
    """The rows and columns that the images should have."""
    roi: tuple[int, ...] | None
    """Left, top, right and bottom, in unbinned pixels, inclusive."""
    voxel_mm: float | None
    centres: tuple[float, ...] | None
    """HC, VC and COR."""
    motors: tuple[float, ...] | None
    """In the order of `MOTORS`."""
    detector_error_mm: float | None
    """How much further from the source the detector stood than its motor, and SDD, say."""
    views: int | None
    first_angle_deg: float | None
    last_angle_deg: float | None
    scan_date: date | None
    scanner: str | None
    roll_deg: float | None = None
    step_deg: float | None = None
    """The stage's speed times a view's exposure: a hint, which is wrong once views have been thinned."""
    reversed_turn: bool | None = None
    unfinished: bool | None = None


def read_flexray_settings(paths: list[Path]) -> FlexraySettings:
    """Reads the first file's settings, with the gaps filled from the second."""
    first, *others = (_READERS[path.name.lower()](path) for path in paths)
    for other in others:
        if other.shape != first.shape:  # It describes the scan as it was before someone reduced it.
            other = replace(other, views=None, centres=None, voxel_mm=None, shape=None)
        gaps = [field.name for field in fields(first) if getattr(first, field.name) is None]
        first = replace(first, **{name: getattr(other, name) for name in gaps})
    return first


class _Entries:
    """The keys and values of a file or a section. The first of a repeated key counts."""

    def __init__(self, path: Path, text: str, separator: str) -> None:
        self.path = path
        self.values: dict[str, str] = {}
        for line in text.splitlines():
            key, _, value = line.partition(separator)
            if value := value.strip().strip('"').strip():
                self.values.setdefault(" ".join(key.lower().split()), value)

    def text(self, key: str) -> str | None:
        return self.values.get(key.lower())

    def number(self, key: str) -> float | None:
        if (text := self.text(key)) is None:
            return None
        if found := _NUMBER.fullmatch(text):
            return float(found[1].replace(",", "."))
        raise self.error(key, "a number")

    def positive(self, key: str) -> float:
        if (number := self.number(key)) is None:
            raise InputError(f"{self.path}: has no value for '{key}'. It may be cut short: copy it again.")
        if number <= 0:
            raise self.error(key, "above zero")
        return number

    def all_of(self, *keys: str) -> tuple[float, ...] | None:
        numbers = tuple(number for key in keys if (number := self.number(key)) is not None)
        return numbers if len(numbers) == len(keys) else None

    def corners(self, key: str) -> tuple[int, ...] | None:
        if (text := self.text(key)) is None:
            return None
        if not re.fullmatch(r"(\d{1,6}\s*[,;]\s*){3}\d{1,6}[,;\s]*", text):
            raise self.error(key, "four whole numbers")
        return tuple(map(int, re.findall(r"\d+", text)))

    def error(self, key: str, expected: str) -> InputError:
        return InputError(f"{self.path}: '{key}' is '{self.text(key)}', and must be {expected}. Correct it.")


def _text_of(path: Path) -> str:
    try:
        return "\n".join(read_text(path).splitlines())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Copy it again.") from error


def _read_scan_settings(path: Path) -> FlexraySettings:
    # What a cancelled script logged is no part of the settings.
    text, cancelled = re.subn(r"SCRIPT CANCELLED!.*?(?=Script summary:|\Z)", "", _text_of(path), flags=re.S)
    entries = _Entries(path, text, ":")
    source_to_axis_mm, source_to_detector_mm = _distances(entries)
    roi, voxel_um, views = (
        entries.corners("ROI (LTRB)"),
        entries.number("Voxel size"),
        entries.number("# projections"),
    )
    pixel_mm, binning = _pixel_and_binning(entries, "Binned pixel size", "Original pixel size")
    return FlexraySettings(
        path,
        source_to_axis_mm,
        source_to_detector_mm,
        pixel_mm,
        shape=_shape_of(roi, binning),
        roi=roi,
        voxel_mm=voxel_um / 1000 if voxel_um else None,
        centres=entries.all_of("HC", "VC", "COR"),
        motors=entries.all_of(*MOTORS),
        detector_error_mm=_detector_error_mm(entries),
        views=int(views) if views else None,
        first_angle_deg=entries.number("Start angle"),
        last_angle_deg=entries.number("Last angle"),
        scan_date=_local_date(entries),
        scanner=entries.text("Scanner name"),
        roll_deg=entries.number("Detector roll"),
        step_deg=_step_deg(entries),
        unfinished=bool(cancelled) or None,
    )


def _read_data_settings(path: Path) -> FlexraySettings:
    parts = re.split(r"^[ \t]*\[(.+)\][ \t]*$", _text_of(path), flags=re.M)
    sections = {name.strip().lower(): body for name, body in zip(parts[1::2], parts[2::2], strict=True)}
    info, camera, planned, data_set, ct, actual = (
        _Entries(path, sections.get(name, ""), "=")
        for name in (
            "scan info",
            "camera settings",
            "acquisition settings",
            "data set settings",
            "ct-parameters in",
            "motor positions",
        )
    )
    source_to_axis_mm, source_to_detector_mm = _distances(ct)
    if camera.text("Binned pixelsize (mm)"):
        pixel_mm, binning = _pixel_and_binning(camera, "Binned pixelsize (mm)", "Unbinned pixelsize (mm)")
    else:
        pixel_mm, binning = ct.positive("Pixel size"), camera.number("Binning value")
    roi = camera.corners("ROI")
    shape = _shape_of(roi, binning)
    if size := camera.all_of("Rows", "Columns"):
        shape = shape or (size[0], size[1])
    if shape is None and (old := data_set.corners("import ROI")):
        shape = (old[3] - old[1], old[2] - old[0])
    first, last = (
        ct.all_of("Start angle", "Last angle")
        or planned.all_of("CT start angle", "CT stop angle")
        or (None, None)
    )
    # The planned counts can be left over from another scan; only the camera's is of this one.
    views = camera.number("Nr. of frames")
    return FlexraySettings(
        path,
        source_to_axis_mm,
        source_to_detector_mm,
        pixel_mm,
        shape=shape,
        roi=roi,
        voxel_mm=ct.number("Voxel size") or None,
        centres=ct.all_of("HC", "VC", "COR"),
        motors=actual.all_of(*MOTORS) or planned.all_of(*MOTORS),
        detector_error_mm=_detector_error_mm(actual),
        views=int(views) if views and views > 1 else None,
        first_angle_deg=first,
        last_angle_deg=last,
        scan_date=_date_from_utc(info),
        scanner=info.text("Scanner name"),
        reversed_turn=(ct.number("Direction") or 1) < 0,
        unfinished=(info.text("Succeeded") or "").upper() == "FALSE",
    )


def _distances(entries: _Entries) -> tuple[float, float]:
    to_axis, to_detector = entries.positive("SOD"), entries.positive("SDD")
    if to_axis > to_detector:
        raise entries.error("SOD", f"less than SDD ({to_detector:g})")
    return to_axis, to_detector


def _pixel_and_binning(entries: _Entries, binned_key: str, unbinned_key: str) -> tuple[float, float | None]:
    pixel_mm, unbinned_mm = entries.positive(binned_key), entries.number(unbinned_key)
    binning = entries.number("Binning value")
    if unbinned_mm and binning and abs(unbinned_mm * binning / pixel_mm - 1) > 0.005:
        raise entries.error(binned_key, f"'{unbinned_key}' times 'Binning value' ({unbinned_mm * binning:g})")
    return pixel_mm, binning or (round(pixel_mm / unbinned_mm) if unbinned_mm else None)


def _shape_of(roi: tuple[int, ...] | None, binning: float | None) -> tuple[float, float] | None:
    if roi is None or not binning:
        return None
    left, top, right, bottom = roi
    return (bottom - top + 1) / binning, (right - left + 1) / binning


def _detector_error_mm(entries: _Entries) -> float | None:
    positions = entries.all_of("mag_det_phys", "mag_det")
    return positions[0] - positions[1] if positions else None


def _step_deg(entries: _Entries) -> float | None:
    speed = re.search(r"speed\s*:\s*(\d+\.?\d*)", entries.text("rot_obj") or "")
    timing = entries.all_of("Exposure time (ms)", "Number of averages")
    return float(speed[1]) * timing[0] * timing[1] / 1000 if speed and timing else None


def _local_date(entries: _Entries) -> date | None:
    if (text := entries.text("date")) is None:
        return None
    day = re.sub(r"[-.]", "/", re.split(r"[;\s]", text)[0])
    try:
        return datetime.strptime(day, "%Y/%m/%d" if day[:4].isdigit() else "%d/%m/%Y").date()
    except ValueError:
        raise entries.error("date", "day/month/year") from None


def _date_from_utc(info: _Entries) -> date | None:
    if (text := info.text("Start")) is None:
        return None
    try:
        start = datetime.fromisoformat(text.removesuffix("UTC").strip()).replace(tzinfo=UTC)
    except ValueError:
        raise info.error("Start", "a time such as 2021-04-21 08:22:39 UTC") from None
    return start.astimezone(ZoneInfo(SCANNER_TIME_ZONE)).date()


_READERS = {SCAN_SETTINGS.lower(): _read_scan_settings, DATA_SETTINGS.lower(): _read_data_settings}
