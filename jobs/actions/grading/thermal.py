"""Grading thermal images with one of the thermal graders."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import InputError
from core.formats.thermal.conversion import Conversion
from core.formats.thermal.reader import read_thermal
from core.thermal.analysis import Analysis, analyse
from core.thermal.grader import ThermalGrader
from core.thermal.rules import FiredRule, fired_rules
from core.thermal.thermogram import Thermogram
from jobs.actions.grading.grades import GradedFile, ThermalSetup


@dataclass(frozen=True, eq=False)
class GradeReasons:
    """What lies behind the grade of one new image."""

    picture_png: bytes
    """With the outlines of the mask and of the cold patches."""
    rules: list[FiredRule]


class ThermalGrading:
    def __init__(self, model_file: Path, setup: ThermalSetup) -> None:
        Conversion(setup.unit, setup.scale, setup.offset)  # Refuses a wrong scale once, not for each file.
        self._grader, self._setup = ThermalGrader.load(model_file), setup
        # The camera's set-up is the study's, but features must be on the scales that the model learned.
        scales = ("level_c", "palette_low_c", "palette_high_c")
        learned = {name: getattr(self._grader.image_settings, name) for name in scales}
        self._settings = replace(setup.settings, **learned)

    @property
    def simulated(self) -> bool:
        return self._grader.simulated

    def grade(self, file: Path) -> GradedFile:
        image, found = self._analysed(file)
        (verdict,) = self._grader.verdicts([found.features])
        if verdict.grade is None:
            if found.features and (remedy := _hidden_temperatures(image)):
                raise InputError(f"{file}: {remedy}")
            raise InputError(f"{file}: {verdict.warning.removeprefix('not graded: ')}.")
        return GradedFile(
            predicted_grade=verdict.grade,
            grade_name=self._grader.grade_names[verdict.grade],
            quality_percent=verdict.quality_percent,
            warning="; ".join(filter(None, [*found.flags, verdict.warning])),
        )

    def reasons(self, row: GradedFile) -> GradeReasons:
        """Measures the image again, which is quicker than keeping every picture."""
        from core.figures.thermal_images import thumbnail_png
        from core.thermal.cold_patches import cold_patches

        image, found = self._analysed(self._setup.folder / row.file)
        (verdict,) = self._grader.verdicts([found.features])
        if verdict.grade != row.predicted_grade or not math.isclose(
            verdict.quality_percent or 0, row.quality_percent or 0, abs_tol=0.01
        ):
            raise InputError(f"{row.file} or the model has changed since it was graded. Grade it again.")
        picture = thumbnail_png(image, found.mask, patches=cold_patches(image, found.mask))
        return GradeReasons(picture, fired_rules(self._grader, found.features))

    def _analysed(self, file: Path) -> tuple[Thermogram, Analysis]:
        image = read_thermal(file, unit=self._setup.unit, scale=self._setup.scale, offset=self._setup.offset)
        return image, analyse(image, self._settings)


def _hidden_temperatures(image: Thermogram) -> str | None:
    """Says how to get at the temperatures of a file that was read without them, if it may hold any."""
    if maker := image.unread_maker:
        return (
            f"it is radiometric, but only its colours can be read. Export it as text with {maker}'s software."
        )
    if not image.has_temperatures and image.colours is None:
        return "it holds whole numbers. If they count degrees, give --scale and --unit to convert them."
    return None
