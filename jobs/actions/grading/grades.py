"""What grading new fruit gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from core.ct.anatomy.signs import Signs
from core.learning.ensemble import EnsembleCard
from core.learning.grading.fruit_score import FruitScore
from core.learning.grading.routing import Route
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Unit
from jobs.planning.work import Summary

Kind = Literal["scans", "radiographs", "thermal"]


@dataclass(frozen=True, kw_only=True)
class GradedFile:
    """Networks fill in the route and the scores, and a thermal grader the grade."""

    file: str = ""
    warning: str = ""
    stage: str | None = None
    route: Route | None = None
    scores: dict[str, FruitScore] = field(default_factory=dict)
    """By model. Verdicts are drawn from them later, so that another cost ratio needs no grading."""
    signs: Signs | None = None
    """Of a scan at removal. Best-before is drawn from them later, for any weeks and risk."""
    storage_weeks: int | None = None
    """Where the study's dates give them."""
    predicted_grade: int | None = None
    grade_name: str | None = None
    quality_percent: float | None = None

    @property
    def is_graded(self) -> bool:
        return bool(self.scores or self.signs) or self.predicted_grade is not None


@dataclass(frozen=True)
class ThermalSetup:
    """How thermal images were read, so that one can be looked at again."""

    folder: Path
    """Holds the rows' files."""
    settings: ImageSettings
    unit: Unit | None = None
    scale: float | None = None
    offset: float | None = None


class Grades(Summary):
    """The grades of new fruit, and the models that gave them."""

    rows: list[GradedFile]
    """One for each file or scan, graded or not."""
    kind: Kind
    failed: list[str]
    """Why files could not be graded."""
    notes: list[str]
    """On the files that were skipped, and the models that could not be used."""
    model_files: dict[str, tuple[Path, ...]] = {}
    """By the name of each model that was asked."""
    cards: dict[str, EnsembleCard] = {}
    """Of those that are networks."""
    outcome: str | None = None
    thermal: ThermalSetup | None = None
    cost_ratio: float
    simulated: bool = False
    """Whether a model learned from simulated data."""
