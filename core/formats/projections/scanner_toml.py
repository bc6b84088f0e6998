"""A folder of TIFFs from any cone-beam scanner, described by a `scanner.toml` beside them."""

import tomllib
from collections.abc import Sequence
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from core.ct.geometry import ConeGeometry
from core.ct.projection_scan import ProjectionScan
from core.errors import InputError
from core.formats.projections.checks import check_geometry, checked_images, without_repeat
from core.formats.projections.detector_images import MOST_VIEWS, number_of, numbering_problems
from core.formats.projections.raw_images import RawImages


class ScannerDescription(BaseModel):
    """The keys of the file; docs/formats/projections.md explains them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    source_to_axis_mm: PositiveFloat
    source_to_detector_mm: PositiveFloat
    pixel_mm: PositiveFloat
    views: int = Field(gt=1, le=MOST_VIEWS)
    object_turns: Literal["clockwise", "anticlockwise"]
    first_angle_deg: float = 0.0
    step_deg: PositiveFloat | None = None
    last_angle_deg: float | None = None
    view_files: str
    dark_files: str | None = None
    flat_files: str | None = None
    white_level: PositiveFloat | None = None
    first_row: Literal["top", "bottom"] = "top"
    axis_offset_mm: float = 0.0
    detector_x_mm: float = 0.0
    detector_z_mm: float = 0.0
    roll_deg: float = 0.0
    scan_date: date | None = None
    simulated: bool = False


def read_described_scan(path: Path, files: Sequence[Path]) -> ProjectionScan:
    scanner = _description(path)
    images = _images(path, scanner, files)
    geometry = ConeGeometry(
        *images.shape,
        angles_deg=_angles(scanner),
        **scanner.model_dump(include=set(ConeGeometry.__dataclass_fields__)),
    )
    check_geometry(geometry, path)
    return ProjectionScan(
        path.parent, geometry, images, (path,), scanner.scan_date, simulated=scanner.simulated
    )


def _description(path: Path) -> ScannerDescription:
    try:
        scanner = ScannerDescription(**tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace")))
    except (OSError, tomllib.TOMLDecodeError) as error:
        advice = "Save it as UTF-8, with text in straight quotes and numbers with a decimal point."
        raise InputError(f"{path}: cannot be read as TOML: {error}. {advice}") from error
    except ValidationError as error:
        causes = {
            "missing": "is missing. Add it",
            "extra_forbidden": "is not a known key. Check its spelling",
        }
        raise InputError(
            *(
                f"{path}: '{fault['loc'][0]}' "
                + causes.get(fault["type"], f"is {fault['input']!r}. {fault['msg']}")
                + "."
                for fault in error.errors()
            )
        ) from error
    problems = [
        f"{path}: give either '{one}' or '{other}', and not both."
        for one, other in (("step_deg", "last_angle_deg"), ("flat_files", "white_level"))
        if (getattr(scanner, one) is None) == (getattr(scanner, other) is None)
    ]
    if scanner.source_to_axis_mm > scanner.source_to_detector_mm:
        problems.append(f"{path}: 'source_to_axis_mm' is more than 'source_to_detector_mm'. Correct them.")
    if scanner.last_angle_deg is not None and scanner.last_angle_deg <= scanner.first_angle_deg:
        problems.append(
            f"{path}: 'last_angle_deg' must be above 'first_angle_deg'; 'object_turns' gives the way."
        )
    if problems:
        raise InputError(*problems)
    return scanner


def _images(path: Path, scanner: ScannerDescription, files: Sequence[Path]) -> RawImages:
    problems = []

    def matching(key: str) -> list[Path]:
        if (pattern := getattr(scanner, key)) is None:
            return []
        found = [file for file in files if file != path and fnmatchcase(file.name.lower(), pattern.lower())]
        if not found:
            problems.append(
                f"{path}: no file beside it matches {key} = '{pattern}'. Copy them, or correct it."
            )
        return found

    darks, flats = matching("dark_files"), matching("flat_files")
    views = sorted(set(matching("view_files")) - {*darks, *flats}, key=lambda view: (number_of(view), view))
    if views:
        problems += numbering_problems(views, first=None, count=scanner.views)
    if not problems and len(views) != scanner.views:
        problems.append(
            f"{path}: gives {scanner.views} views, but {len(views)} files match 'view_files'. Correct one."
        )
    top_first = scanner.first_row == "top"
    return checked_images(
        views, darks, flats, top_first=top_first, white_level=scanner.white_level, problems=problems
    )


def _angles(scanner: ScannerDescription) -> tuple[float, ...]:
    last = scanner.last_angle_deg
    if last is None:
        last = scanner.first_angle_deg + (scanner.step_deg or 0) * (scanner.views - 1)
    angles = np.linspace(scanner.first_angle_deg, last, scanner.views)
    return without_repeat(angles if scanner.object_turns == "clockwise" else -angles)
