"""What an import did, or would do."""

from datetime import date

from pydantic import BaseModel, ConfigDict

from core.wording import shortened
from jobs.planning.work import Summary

ADDED_SHOWN = 20


class PathReading(BaseModel):
    """The apple and the date that a path was taken to name, if any."""

    model_config = ConfigDict(frozen=True)

    path: str
    """From the imported folder on."""
    apple_id: str | None
    day: date | None = None
    is_new: bool = False
    """Whether the study lacks that apple."""

    def __str__(self) -> str:
        apple = f"{'NEW apple' if self.is_new else 'apple'} {self.apple_id}"
        return f"{self.path} as {apple}" + (f", {self.day}" if self.day else "")


class ImportPreview(BaseModel):
    """How the names of a tree are read. `problems` would stop the import, and `warnings` would not."""

    model_config = ConfigDict(frozen=True)

    readings: list[PathReading]
    problems: list[str] = []
    warnings: list[str] = []


class ImportReport(Summary):
    """What an import did or, in a dry run, would do. `added` and `updated` have a line for each item."""

    model_config = ConfigDict(frozen=False)

    what: str
    """The plural noun for what is imported."""
    dry_run: bool
    added: list[str] = []
    updated: list[str] = []
    unchanged: int = 0
    notes: list[str] = []
    readings: list[PathReading] = []
    """How each path was read. Only a dry run has them."""

    def headline(self) -> str:
        counts = f"{len(self.added)} added, {len(self.updated)} updated, {self.unchanged} unchanged"
        ending = " This was a dry run: nothing was written." if self.dry_run else ""
        return f"{self.what.capitalize()}: {counts}.{ending}"

    def details(self) -> list[str]:
        """Every change to what the study held, and a sample of what is new."""
        added = self.added if self.dry_run and not self.readings else shortened(self.added, most=ADDED_SHOWN)
        return [f"added: {line}" for line in added] + [f"updated: {line}" for line in self.updated]

    def __str__(self) -> str:
        return self.headline()
