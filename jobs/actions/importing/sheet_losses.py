"""What a study holds from the earlier versions of a sheet, and the sheet no longer does."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from core.trial import Apple, Rating
from core.wording import listed
from db.apples import PLAIN_FIELDS, score_field
from db.sheets import ImportedSheet
from jobs.actions.importing.sheet_versions import Versions

_EMPTY = vars(Apple(""))


@dataclass(frozen=True)
class Loss:
    apple_id: str
    values: Mapping[str, object]
    row_deleted: bool
    whole: bool
    """Nothing else speaks of the apple, so it goes with its values."""


def values_of(
    fields: Mapping[str, Any], ratings: Mapping[Rating, float], extra: Mapping[str, str]
) -> dict[str, object]:
    """By their names in the record of changes."""
    return {**extra, **fields, **{score_field(rating): score for rating, score in ratings.items()}}


def held_values(apple: Apple) -> dict[str, object]:
    fields = {name: value for name in PLAIN_FIELDS[1:] if (value := getattr(apple, name)) != _EMPTY[name]}
    return values_of(fields, apple.ratings, apple.extra)


def without(apple: Apple, fields: Collection[str]) -> Apple:
    kept = {rating: score for rating, score in apple.ratings.items() if score_field(rating) not in fields}
    return replace(
        apple.with_ratings(kept),
        extra={name: text for name, text in apple.extra.items() if name not in fields},
        **{name: _EMPTY[name] for name in PLAIN_FIELDS[1:] if name in fields},
    )


def cells_by_apple(sheets: Iterable[ImportedSheet]) -> dict[str, dict[str, str]]:
    """The last that any of the sheets said of each field."""
    filled: dict[str, dict[str, str]] = {}
    for sheet in sheets:
        for apple_id, cells in sheet.filled.items():
            filled.setdefault(apple_id, {}).update(cells)
    return filled


def find_losses(
    apples: Iterable[Apple],
    new: ImportedSheet,
    versions: Versions,
    typed: Container[tuple[str | None, str]],
    with_files: Container[str | None],
) -> list[Loss]:
    """What a person typed is never among them, nor what another sheet holds."""
    before, still = cells_by_apple(versions.earlier), cells_by_apple([new, *versions.others])
    losses = []
    for apple in apples:
        apple_id, held = apple.apple_id, held_values(apple)
        if apple_id not in before:
            continue
        gone = before[apple_id].keys() - still.get(apple_id, {})
        if (apple_id, "exclusion_reason") in typed:
            gone.discard("excluded")
        lost = {name: value for name, value in held.items() if name in gone and (apple_id, name) not in typed}
        whole = lost == held and apple_id not in still and apple_id not in with_files
        if lost or whole:
            losses.append(Loss(apple_id, lost, apple_id not in new.filled, whole))
    return losses


def described(losses: Iterable[Loss], columns: Container[str]) -> list[str]:
    """A line for each column that is gone, and one for each apple with a deleted row or cleared cells."""
    by_column = defaultdict(list)
    lines = []
    for loss in losses:
        cells = []
        for name, value in loss.values.items():
            if loss.row_deleted or name in columns:
                cells.append(name if value is True else f"{name} {value}")
            else:
                by_column[name].append(f"{loss.apple_id} ({value})")
        if loss.whole:
            lines.append(
                f"apple {loss.apple_id} (deleted row)" + (f", with {listed(cells)}" if cells else "")
            )
        elif cells:
            cause = "deleted row; the apple itself stays" if loss.row_deleted else "cleared"
            lines.append(f"{listed(cells)} of apple {loss.apple_id} ({cause})")
    return [
        f'the column "{name}", for apple{"s" if len(apples) > 1 else ""} {listed(apples)}'
        for name, apples in by_column.items()
    ] + lines
