"""What all actions share: a slow half that needs no database, and a quick half that changes the study."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from pydantic import AfterValidator

from core.progress import Progress
from db.records import Connection
from db.study import StudyStore
from jobs.planning.plan import Plan
from jobs.planning.work import Found, Summary, Work, Workspace

Recorded = TypeVar("Recorded", bound=Summary)
GivenPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
"""Absolute, because a worker has a current folder of its own."""


class Action(Work[Found], Generic[Found, Recorded]):
    """It runs the same way in the caller's process and from the queue."""

    name: ClassVar[str]
    """What it is queued under, in place of a stage."""

    @classmethod
    def of(cls, plan: Plan, **options: Any) -> Self:
        """Builds it from a person's options, adding whatever it needs of the study."""
        return cls(**options)

    @property
    def title(self) -> str:
        return "the whole study"

    def perform(self, study: StudyStore, progress: Progress) -> Found:
        """Does the slow half. It may use the study's folders, but never opens its database."""
        raise NotImplementedError

    def record(self, db: Connection, found: Found) -> Recorded:
        """Puts what was found into the study, in one transaction. It raises before it writes."""
        raise NotImplementedError

    def run(self, workspace: Workspace) -> Found:
        return self.perform(StudyStore(workspace.study_folder), workspace.progress)
