"""What an import did, or would do."""

from pydantic import ConfigDict

from core.wording import shortened
from jobs.planning.work import Summary

ADDED_SHOWN = 20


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

    def headline(self) -> str:
        counts = f"{len(self.added)} added, {len(self.updated)} updated, {self.unchanged} unchanged"
        ending = " This was a dry run: nothing was written." if self.dry_run else ""
        return f"{self.what.capitalize()}: {counts}.{ending}"

    def details(self) -> list[str]:
        """Every change to what the study held, and a sample of what is new."""
        added = self.added if self.dry_run else shortened(self.added, most=ADDED_SHOWN)
        return [f"added: {line}" for line in added] + [f"updated: {line}" for line in self.updated]

    def __str__(self) -> str:
        return self.headline()
