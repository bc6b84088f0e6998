"""What a person says when importing scans, and what looking at the files then finds."""

from datetime import date

from pydantic import BaseModel, ConfigDict

from core.ct.volume import Units
from core.formats.dates import DateOrder
from jobs.actions.action import GivenPath
from jobs.actions.importing.report import PathReading
from jobs.planning.raw_scan import RawScan
from jobs.planning.work import Summary


class ReadOptions(BaseModel):
    """For what the files do not say themselves."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    voxel_mm: float | None = None
    units: Units | None = None
    profile: str | None = None


class ScanImport(ReadOptions):
    path: GivenPath
    apple_id: str | None = None
    scan_date: date | None = None
    layout: str | None = None
    date_order: DateOrder | None = None
    skip_bad: bool = False
    dry_run: bool = False


class SurveyedScan(BaseModel):
    name: str
    """The apple, as the folder or the flag spells it."""
    scan_date: date
    label: str
    raw: RawScan


class ScanSurvey(Summary):
    scans: list[SurveyedScan] = []
    problems: list[str] = []
    notes: list[str] = []
    readings: list[PathReading] = []
