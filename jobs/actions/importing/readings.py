"""Saying how the paths of a tree were read, and pointing out apples that the study does not have."""

from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from core.errors import InputError
from core.formats.trees.apple_ids import KnownIds, match_apple_id
from core.wording import MOST_LISTED, shortened
from db.snapshot import Snapshot
from jobs.actions.importing.report import PathReading


class StudyIds(BaseModel):
    """What a study knows of its apples' names, for reading paths without its database."""

    model_config = ConfigDict(frozen=True)

    present: dict[str, str | None] = {}
    """Every id that an apple has or had, to the one it has now. None is a removed apple."""
    given: dict[str, str] = {}
    """The path of each scan whose apple a person gave, to that apple."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        return cls(
            present={**snapshot.former_ids, **{apple_id: apple_id for apple_id in snapshot.apples}},
            given={scan.path: scan.apple_id for scan in snapshot.scans if scan.apple_given},
        )

    def apple_named(self, name: str) -> str:
        """Returns the present id, or the name of a new apple. Raises `InputError` if it could be two."""
        return self._known.present_id(match_apple_id(name, self._known))

    @cached_property
    def _known(self) -> KnownIds:
        former = {old: now for old, now in self.present.items() if old != now}
        return KnownIds.with_former(self.present, former)

    def reading(self, path: Path, root: Path, name: str, day: date | None, *, exact: bool) -> PathReading:
        """An `exact` name is one that a person gave. One that could be two apples is shown as none."""
        apple_id = None
        with suppress(InputError):
            apple_id = name if exact else self.given.get(str(path.resolve())) or self.apple_named(name)
        return PathReading(
            path=path.name if path == root else path.relative_to(root).as_posix(),
            apple_id=apple_id or None,
            day=day,
            is_new=bool(apple_id) and apple_id not in self.present,
        )

    def warnings(self, readings: list[PathReading]) -> list[str]:
        """Among known apples a new one may be a slip of the hand. In an empty study all are new."""
        known = KnownIds(filter(None, self.present.values()))
        first_paths: dict[str, str] = {}
        for reading in readings:
            if known and reading.apple_id and reading.is_new:
                first_paths.setdefault(reading.apple_id, reading.path)
        warnings: list[str] = []
        for apple_id, path in first_paths.items():
            like = known.most_like(apple_id) if len(warnings) <= MOST_LISTED else None
            hint = f" The id most like it is {like}." if like else ""
            warnings.append(f"NEW APPLE: {apple_id}, from {path}, is none of the study's apples.{hint}")
        return shortened(warnings, rest="new apples.")
