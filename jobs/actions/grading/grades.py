"""What grading new fruit gives."""

from dataclasses import dataclass
from pathlib import Path

from jobs.actions.grading.models import ModelKind
from jobs.planning.work import Summary


@dataclass(frozen=True, kw_only=True)
class GradedFile:
    """A network fills in the score, and a thermal grader the grade."""

    file: str = ""
    warning: str
    predicted_score: int | None = None
    output: float | None = None
    spread: float | None = None
    predicted_grade: int | None = None
    grade_name: str | None = None
    quality_percent: float | None = None

    @property
    def is_graded(self) -> bool:
        return self.predicted_score is not None or self.predicted_grade is not None


class Grades(Summary):
    """The grades of new fruit, and the model that gave them."""

    rows: list[GradedFile]
    failed: list[str]
    """Why files could not be graded. They have a row too."""
    skipped: list[str]
    model: str
    model_file: Path
    kind: ModelKind
    simulated: bool
    """Whether the model learned from simulated data."""
