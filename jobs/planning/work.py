"""What a job is: a frozen specification that can run anywhere the study folder can be seen."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from core.progress import Progress
from db.records import Connection
from db.results import Summary

KEY_IN_JSON = re.compile(r'"([a-z]+-[0-9a-f]{20})"')


@dataclass(frozen=True)
class Demand:
    """What a job needs at its peak, so that jobs side by side do not kill each other."""

    memory_gb: float = 1.0
    all_cores: bool = False
    gpu: bool = False
    """Uses one where there is one."""
    disk_gb: float = 0.0


@dataclass(frozen=True)
class Workspace:
    """What a running job may touch. It never opens the database."""

    output: Path
    """Empty at the start; becomes the result folder, whole, when the job succeeds."""
    resume: Path
    """Survives an interrupted attempt, and pages can read it meanwhile. The job makes it if it needs it."""
    study_folder: Path
    results: Path
    """Holds the folders of earlier results, by key."""
    progress: Progress


class Work(BaseModel):
    """Everything that decides a result: the keys of its inputs, and its settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: ClassVar[int] = 1
    """Raised when the code gives different results, which makes the stored ones stale."""
    not_in_key: ClassVar[dict[str, Any]] = {}
    """Fields that do not change the result, such as where raw files lie. As in pydantic's `exclude`."""

    def demand(self) -> Demand:
        return Demand()

    def inputs(self) -> list[str]:
        """The earlier results that are checked for damage before it runs: all whose keys it holds."""
        return list(dict.fromkeys(KEY_IN_JSON.findall(self.model_dump_json())))

    def run(self, workspace: Workspace) -> Summary:
        """Imports its science here, so that planning stays light. A summary's "flags" reach the user."""
        raise NotImplementedError

    def record(self, db: Connection, summary: Summary) -> Summary:
        """For errands that change the study. It runs in the dispatcher, and raises before it writes."""
        return summary


@dataclass(frozen=True)
class Job:
    subject: str
    """What the result is about, unique within its stage: a scan's id, an apple, a network's name."""
    title: str
    work: Work

    @cached_property
    def key(self) -> str:
        work, kind = self.work, type(self.work).__name__
        identity = f"{self.subject}\n{work.version}\n{work.model_dump_json(exclude=work.not_in_key or None)}"
        return f"{kind.lower()}-{hashlib.sha256(identity.encode()).hexdigest()[:20]}"


@dataclass(frozen=True)
class Waiting:
    """A job that cannot be specified until other jobs have finished."""

    subject: str
    title: str


@dataclass(frozen=True)
class Skipped:
    """Something that the data does not allow. It is listed, and is no failure."""

    subject: str
    title: str
    reason: str
