"""How large a sheet may be."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError

MAX_FILE_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_CELLS = 5_000_000


def check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path.name}: the table reaches row {rows:,} and column {columns:,}; limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Delete stray cells, or split the file."
        )


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path.name}: unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:.0f} MB. "
            "Copy the table alone into a new workbook."
        )


@dataclass
class Tally:
    """What a workbook would take in memory. A few bytes of it can repeat a row or a long text without end."""

    path: Path
    rows: int = 0
    columns: int = 0
    earlier_cells: int = 0
    characters: int = 0

    def next_worksheet(self) -> None:
        self.earlier_cells += self.rows * self.columns
        self.rows = self.columns = 0

    def add(self, row: int, column: int, characters: int) -> None:
        """Counts filled cells that reach that row and column, from 1."""
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self.characters += characters
        check_size(self.path, self.rows, self.columns)
        check_unpacked(self.path, self.characters)
        if self.earlier_cells + self.rows * self.columns > MAX_CELLS:
            raise InputError(
                f"{self.path.name}: its worksheets together are over the limit of {MAX_CELLS:,} cells. "
                "Copy the table alone into a new workbook."
            )
