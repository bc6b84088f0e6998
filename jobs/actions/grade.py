"""Grading new fruit, one row for each. A file that cannot be graded says why, and the rest go on."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import AfterValidator

from core.ct.density import Calibration
from core.errors import MENDABLE, InputError, problems_of
from core.progress import Progress, no_progress
from core.thermal.settings import ImageSettings
from core.thermal.thermogram import Unit
from core.trial import Apple, StorageStage, Timing, timing_of
from db.records import Connection
from db.settings.ct import ReconstructSettings
from db.study import StudyStore
from jobs.actions.action import Action, GivenPath
from jobs.actions.grading.grades import GradedFile, Grades
from jobs.actions.grading.models import ChosenModel, ModelKind, current_models, default_model, model_named
from jobs.actions.importing.scan_options import ReadOptions
from jobs.planning.plan import Plan
from jobs.planning.work import Demand
from jobs.stages.reconstruct import volume_from

if TYPE_CHECKING:
    from core.formats.trees.scan_tree import FoundScan
    from core.learning.grading.grader import FruitScore, NetworkGrader

SUITED: dict[str, tuple[ModelKind, ...]] = {
    "scans": ("ct", "radiograph"),
    "radiographs": ("radiograph",),
    "thermal": ("thermal",),
}
"""The kinds of model for each kind of input, the best first."""


@dataclass(frozen=True)
class _Batch:
    pending: dict[Path, Callable[[], GradedFile]]
    skipped: list[str]
    simulated: bool
    """Whether the model learned from simulated data."""


class GradeOptions(ReadOptions):
    path: Annotated[GivenPath, AfterValidator(lambda path: Path(os.path.normpath(path)))]
    unit: Unit | None = None
    stage: StorageStage | None = None
    """When the fruit was scanned, so that a model from another stage can warn."""


class Grade(Action[Grades, Grades]):
    name: ClassVar[str] = "grade"

    options: GradeOptions
    chosen: ChosenModel | None
    models: list[ChosenModel]
    reconstruction: ReconstructSettings
    calibration: Calibration | None
    image_settings: ImageSettings
    apples: dict[str, Apple]
    """The study's own, whose dates give a scan's stage."""
    tolerance_days: int

    @classmethod
    def of(cls, plan: Plan, *, model: str | None = None, **options: Any) -> Self:
        snapshot, settings = plan.snapshot, plan.snapshot.settings
        return cls(
            options=GradeOptions(**options),
            chosen=model_named(plan, model) if model else None,
            models=list(current_models(plan).values()),
            reconstruction=settings.reconstruct,
            calibration=snapshot.calibration.calibration if snapshot.calibration else None,
            image_settings=settings.thermal.for_images(),
            apples=snapshot.apples,
            tolerance_days=settings.trial.tolerance_days,
        )

    @property
    def title(self) -> str:
        return self.options.path.name

    def demand(self) -> Demand:
        return Demand(memory_gb=5, all_cores=True, gpu=True)

    def perform(self, study: StudyStore, progress: Progress) -> Grades:
        from jobs.actions.grading.inputs import kind_of

        path = self.options.path
        kinds = {model.kind for model in ([self.chosen] if self.chosen else self.models)}
        kind = kind_of(path, thermal="thermal" in kinds, radiographs=bool(kinds - {"thermal"}))
        model = self.chosen or default_model(self.models, SUITED[kind])
        if model.kind not in SUITED[kind]:
            raise InputError(
                f"{path}: holds {kind}, and {model.name} is a {model.kind} model. Choose another."
            )
        batch = self._thermal(model) if kind == "thermal" else self._by_network(model, kind)
        rows = []
        failed: list[str] = []
        for done, (file, grade) in enumerate(batch.pending.items()):
            progress(done / len(batch.pending), f"Grading fruit {done + 1} of {len(batch.pending)}")
            name = file.name if file == path else file.relative_to(path).as_posix()
            try:
                rows.append(replace(grade(), file=name))
            except MENDABLE as error:
                failed += problems_of(error)
                rows.append(GradedFile(file=name, warning=f"not graded: {' '.join(problems_of(error))}"))
        if not any(row.is_graded for row in rows):
            raise InputError(*failed)
        return Grades(
            rows=rows,
            failed=failed,
            model=model.name,
            model_file=model.file,
            kind=model.kind,
            simulated=batch.simulated,
            skipped=batch.skipped,
        )

    def record(self, db: Connection, found: Grades) -> Grades:
        return found

    def _thermal(self, model: ChosenModel) -> _Batch:
        from core.formats.thermal.collection import find_thermal_images
        from core.formats.thermal.reader import read_thermal
        from core.thermal.analysis import analyse
        from core.thermal.grader import ThermalGrader

        grader = ThermalGrader.load(model.file)

        # The camera's set-up is the study's, but features must be on the scales that the model learned.
        scales = {
            name: getattr(grader.image_settings, name)
            for name in ("level_c", "palette_low_c", "palette_high_c")
        }
        settings = replace(self.image_settings, **scales)

        def grade(file: Path) -> GradedFile:
            found = analyse(read_thermal(file, unit=self.options.unit), settings)
            (verdict,) = grader.verdicts([found.features])
            if verdict.grade is None:
                raise InputError(f"{file}: {verdict.warning.removeprefix('not graded: ')}.")
            return GradedFile(
                predicted_grade=verdict.grade,
                grade_name=grader.grade_names[verdict.grade],
                quality_percent=verdict.quality_percent,
                warning="; ".join(filter(None, [*found.flags, verdict.warning])),
            )

        images = find_thermal_images(self.options.path)
        skipped = [f"skipped: {name}: {reason}" for name, reason in images.skipped.items()]
        return _Batch(
            {file.path: partial(grade, file.path) for file in images.files}, skipped, grader.simulated
        )

    def _by_network(self, model: ChosenModel, kind: str) -> _Batch:
        from core.formats.model_file import read_model
        from core.formats.pictures.radiograph import read_radiograph
        from core.formats.trees.scan_tree import find_scans
        from core.learning.grading.grader import NetworkGrader
        from jobs.actions.grading.inputs import pictures_in

        grader, options = NetworkGrader(read_model(model.file)), self.options

        def of_radiograph(file: Path) -> GradedFile:
            pixels, timing = read_radiograph(file), self._timing(None, None)
            return _row(
                grader.grade_radiograph(pixels, name=str(file), pixel_mm=options.voxel_mm, timing=timing)
            )

        if kind == "radiographs":
            files = pictures_in(options.path)
            return _Batch({file: partial(of_radiograph, file) for file in files}, [], grader.card.simulated)
        try:
            tree = find_scans(options.path, known_ids=self.apples)
        except InputError:
            tree = find_scans(options.path, known_ids=self.apples, read_dates=False)
        return _Batch(
            {
                scan.path: partial(self._of_scan, grader, scan, scan.path == options.path)
                for scan in tree.scans
            },
            [f"skipped: {entry.path}: {entry.reason}" for entry in tree.skipped],
            grader.card.simulated,
        )

    def _of_scan(self, grader: "NetworkGrader", found: "FoundScan", alone: bool) -> GradedFile:
        from core.ct.anatomy.labelling import find_anatomy
        from jobs.actions.importing.scan_survey import describe_scan

        raw, day, _ = describe_scan(found, self.options, alone=alone)
        timing = self._timing(found.apple_id, found.scan_date or day)
        if not grader.takes_volumes and raw.kind == "projections":
            return _row(grader.grade_views(raw.projections(), timing=timing))
        settings = self.reconstruction
        calibration = self.calibration if raw.units == "attenuation" else None
        volume, _, flags = volume_from(raw, settings.margin_mm, calibration, settings.engine, no_progress)
        try:
            anatomy = find_anatomy(volume)
            return _row(grader.grade_volume(volume, anatomy, timing=timing), (*flags, *anatomy.quality.flags))
        except InputError as error:
            raise InputError(f"{found.path}: {error}") from error

    def _timing(self, apple_id: str | None, day: date | None) -> Timing | None:
        if self.options.stage:
            return Timing(self.options.stage, None, None, at_cutting=False)
        apple = self.apples.get(apple_id or "")
        return timing_of(apple, day, tolerance_days=self.tolerance_days) if apple and day else None


def _row(grade: "FruitScore", flags: tuple[str, ...] = ()) -> GradedFile:
    warning = " ".join((*flags, *grade.flags))
    return GradedFile(predicted_score=grade.score, output=grade.output, spread=grade.spread, warning=warning)
