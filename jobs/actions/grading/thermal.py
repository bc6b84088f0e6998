"""Grading thermal images with one of the thermal graders."""

from dataclasses import replace
from pathlib import Path

from core.errors import InputError
from core.formats.thermal.reader import read_thermal
from core.thermal.analysis import analyse
from core.thermal.grader import ThermalGrader
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Unit
from jobs.actions.grading.grades import GradedFile


class ThermalGrading:
    def __init__(self, model_file: Path, settings: ImageSettings, unit: Unit | None) -> None:
        self._grader, self._unit = ThermalGrader.load(model_file), unit
        # The camera's set-up is the study's, but features must be on the scales that the model learned.
        scales = ("level_c", "palette_low_c", "palette_high_c")
        learned = {name: getattr(self._grader.image_settings, name) for name in scales}
        self._settings = replace(settings, **learned)

    @property
    def simulated(self) -> bool:
        return self._grader.simulated

    def grade(self, file: Path) -> GradedFile:
        found = analyse(read_thermal(file, unit=self._unit), self._settings)
        (verdict,) = self._grader.verdicts([found.features])
        if verdict.grade is None:
            raise InputError(f"{file}: {verdict.warning.removeprefix('not graded: ')}.")
        return GradedFile(
            predicted_grade=verdict.grade,
            grade_name=self._grader.grade_names[verdict.grade],
            quality_percent=verdict.quality_percent,
            warning="; ".join(filter(None, [*found.flags, verdict.warning])),
        )
