"""The thermal paper's five grades, and the bands of quality that any number of grades share."""

from dataclasses import dataclass

GRADE_NAMES = {1: "Very Good", 2: "Good", 3: "Average", 4: "Poor", 5: "Very Poor"}
MOST_CLASSES = 12
"""Nobody tells more by eye, and a confusion matrix of more cannot be read."""


@dataclass(frozen=True)
class QualityBands:
    """The grades from `best` to `worst` divide 100% to 0% evenly. The default is the paper's Table 3."""

    best: int = min(GRADE_NAMES)
    worst: int = max(GRADE_NAMES)

    @property
    def width_percent(self) -> float:
        return 100 / (self.worst - self.best + 1)

    def middle_percent(self, grade: float) -> float:
        """Returns the quality in the middle of a grade's band: of five grades, 90 for the best."""
        return 100 - self.width_percent * (grade - self.best + 0.5)
