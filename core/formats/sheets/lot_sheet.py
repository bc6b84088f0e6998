"""A sheet that says of new fruit which lot each belongs to, and how long it was stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from core.errors import InputError
from core.formats.sheets.apple_columns import KNOWN_COLUMNS
from core.formats.sheets.header import loosely
from core.formats.sheets.reader import parse_number, read_sheet
from core.formats.sheets.refusal import counted_by_column
from core.formats.trees.apple_ids import id_parts
from core.formats.volumes.folder import VOLUME_SUFFIX
from core.trial import LONGEST_STORAGE_WEEKS

_FRUIT = ("file", "apple id", "file name|scan|path", *KNOWN_COLUMNS["apple_id"])
_LOT = ("lot", "(lot|batch|bin|pallet|partij|folder)( (id|no|nr|name|number|code))?")
_WEEKS = ("(storage|stored) weeks|weeks (stored|(in|of) storage)",)

_Name = tuple[str, ...]


@dataclass(frozen=True)
class LotEntry:
    lot: str | None
    weeks: float | None


@dataclass(frozen=True)
class LotSheet:
    source: str
    entries: Mapping[tuple[_Name, ...], LotEntry]
    """By the end of a fruit's path, or else by a lot's folder."""

    def entry_for(self, file: str) -> LotEntry | None:
        """The row that names most of the fruit's path, or else that of the nearest folder around it."""
        parts = _parts(file)
        ends = (parts[start:end] for end in range(len(parts), 0, -1) for start in range(end))
        return next((self.entries[end] for end in ends if end in self.entries), None)


def read_lot_sheet(path: Path) -> LotSheet:
    """Reads a row for each fruit, or for each lot that has a folder of its own, with `lot` or `weeks`."""
    sheet = read_sheet(path, {"lot": _LOT, "file": _FRUIT, "weeks": _WEEKS})
    names = {column.name for column in sheet.columns}
    if len(names & {"file", "lot", "weeks"}) < 2:
        raise InputError(
            f'{sheet.source}: needs two of the columns "file", "lot" and "weeks"; the headers are '
            f"{sheet.listed_headers}. Rename them."
        )
    problems, entries = list(sheet.faults), dict[tuple[_Name, ...], LotEntry]()
    spellings: dict[str, str] = {}
    for row in sheet.rows:
        name, text = row.cells.get("file") or row.cells.get("lot"), row.cells.get("weeks")
        weeks = parse_number(text) if text else None
        lot = row.cells.get("lot")
        entry = LotEntry(lot and spellings.setdefault(loosely(lot).rstrip("."), lot), weeks)
        if text and (weeks is None or not 0 <= weeks <= LONGEST_STORAGE_WEEKS):
            problems.append(
                f'{sheet.place(row, "weeks")}: "{text}" is not a number of weeks from 0 to '
                f"{LONGEST_STORAGE_WEEKS}. Correct it."
            )
        elif not name:
            problems.append(f"{sheet.place(row)}: names no fruit and no lot. Fill it in, or delete the row.")
        elif entries.setdefault(_parts(name), entry) != entry:
            problems.append(
                f'{sheet.place(row)}: an earlier row says otherwise of "{name}". Correct one, or put its '
                "folder before each name."
            )
    if problems:
        raise InputError(*counted_by_column(problems))
    return LotSheet(sheet.source, entries)


def _parts(file: str) -> tuple[_Name, ...]:
    """A path as it is compared: without a volume's ending, and whatever its case and leading zeros."""
    return tuple(id_parts(part) or (part,) for part in PureWindowsPath(VOLUME_SUFFIX.sub("", file)).parts)
