"""A thermal image's raw file, as a job refers to it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from core.thermal.thermogram import Unit
from jobs.planning.fingerprint import require_present, require_unchanged

if TYPE_CHECKING:
    from core.thermal.thermogram import Thermogram


class RawImage(BaseModel):
    """Build it from a `ThermalImage` with `model_validate`."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    image_id: int
    path: str
    fingerprint: str
    unit: Unit | None
    scale: float | None = None
    offset: float | None = None
    pixels: int

    def read(self) -> "Thermogram":
        from core.formats.thermal.reader import read_thermal

        self.verify()
        return read_thermal(Path(self.path), unit=self.unit, scale=self.scale, offset=self.offset)

    def verify(self) -> bool:
        """Raises unless the file is there as it was imported. Returns whether it was read whole."""
        from core.formats.thermal.reader import source_files

        path = Path(self.path)
        require_present(path)
        return require_unchanged(path, source_files(path), self.fingerprint)
