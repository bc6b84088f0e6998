"""What an import did, or would do."""

from pydantic import BaseModel

ADDED_SHOWN = 20


class ImportReport(BaseModel):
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
        more = [f"and {len(self.added) - ADDED_SHOWN} more"] * (
            len(self.added) > ADDED_SHOWN and not self.dry_run
        )
        added = self.added[:ADDED_SHOWN] + more if more else self.added
        return [f"added: {line}" for line in added] + [f"updated: {line}" for line in self.updated]
