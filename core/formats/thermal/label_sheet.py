"""The sheet that gives images their grades, apples and dates."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePosixPath

from core.errors import InputError
from core.formats.dates import DateOrder
from core.formats.sheets.apple_columns import KNOWN_COLUMNS
from core.formats.sheets.cells import DateCell
from core.formats.sheets.reader import parse_number, read_sheet
from core.formats.sheets.refusal import counted_by_column
from core.thermal.classes import spelling_of
from core.wording import listed

COLUMNS = {
    "file": (
        "(image )?file ?(name|path)?s?",
        "(thermal )?(image|picture|photo|thermogram)( name| path)?",
        "path|name",
    ),
    "grade": ("(quality|thermal|true) (grade|class)", "class|quality|grading|category", "label"),
    "apple_id": KNOWN_COLUMNS["apple_id"][:4],
    "date": ("(capture|image|imaging|photo|scan) date|date taken|captured|datum",),
}


@dataclass(frozen=True)
class Label:
    grade: str | None = None
    """A name as written, or a whole number in digits alone."""
    apple_id: str | None = None
    day: date | None = None


def read_labels(
    path: Path,
    files: Sequence[str],
    *,
    root: Path,
    mapping: Mapping[str, str],
    date_order: DateOrder | None,
    worksheet: str | None,
) -> tuple[dict[str, Label], tuple[str, ...]]:
    """Reads labels and notes for `files`, which are relative to `root`. Raises with every problem."""
    sheet = read_sheet(path, COLUMNS, mapping=mapping, worksheet=worksheet)
    present = {column.name for column in sheet.columns}
    problems = sheet.column_problems(required=["file"] if "apple_id" in present else ["file", "grade"])
    if "file" not in present:
        raise InputError(*problems)
    dates, date_problems = sheet.dates(["date"], date_order)
    index = _by_ending(files, root)
    labels: dict[str, tuple[int, Label]] = {}
    for row in sheet.rows:
        written, apple_id = row.cells.get("grade"), row.cells.get("apple_id")
        number = parse_number(written) if written else None
        label = Label(
            written if number is None or number % 1 else f"{number:.0f}",
            " ".join(apple_id.split()) if apple_id else None,
            dates.get((row.number, "date")),
        )
        if isinstance(written, DateCell) or (number is not None and (number < 0 or number % 1)):
            problems.append(
                f'{sheet.place(row, "grade")}: "{written}" is not a grade. Give a whole number, or the name '
                "of a class."
            )
        if isinstance(apple_id, DateCell):
            problems.append(
                f'{sheet.place(row, "apple_id")}: Excel has made the id the date "{apple_id}". '
                "Retype it as text."
            )
        name = row.cells.get("file", "")
        matches = _matches(name, index)
        if len({PurePosixPath(match).with_suffix("") for match in matches}) != 1:
            problems.append(f"{sheet.place(row, 'file')}: {_mismatch(name, matches, root)}")
            continue
        for match in matches:
            first, earlier = labels.setdefault(match, (row.number, label))
            if _meaning(earlier) != _meaning(label):
                problems.append(
                    f"{sheet.source}, rows {first} and {row.number}: they disagree about {match}. Keep one."
                )
    if problems or date_problems:
        raise InputError(*counted_by_column([*problems, *date_problems]))
    notes = () if "grade" in present else (f'{sheet.source} has no column headed "grade".',)
    return {name: label for name, (_, label) in labels.items()}, sheet.notes + notes


def _meaning(label: Label) -> Label:
    return replace(label, grade=label.grade and spelling_of(label.grade))


def _endings(name: str) -> Iterator[str]:
    """The whole path first, and then with ever fewer of its folders."""
    parts = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _by_ending(files: Sequence[str], root: Path) -> dict[str, list[str]]:
    """Files by each ending of their path, with and without the suffix. A file's own name means it alone."""
    index = defaultdict(list)
    for file in files:
        for form in dict.fromkeys([PurePosixPath(file), PurePosixPath(file).with_suffix("")]):
            for ending in _endings(f"{root.name}/{form}"):
                index[ending].append(file)
    return dict(index) | {next(_endings(file)): [file] for file in files}


def _matches(name: str, index: Mapping[str, list[str]]) -> list[str]:
    """A path from another computer may start differently, but must name the file's own folder."""
    endings = list(_endings(name))
    matches = next((index[ending] for ending in endings if ending in index), [])
    by_name_alone = len(endings) > 1 and endings[-2] not in index
    return [] if by_name_alone and any("/" in match for match in matches) else matches


def _mismatch(name: str, matches: list[str], root: Path) -> str:
    if not name:
        return "the row names no file. Add its name, or delete the row."
    if matches:
        return f'"{name}" could be any of {listed(matches, most=3)}. Add its folder.'
    return f'there is no image "{name}" in {root}. Correct the name, or delete the row.'
