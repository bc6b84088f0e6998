"""The thermal graders and their report."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from core.thermal.classes import assumed_order_flag, spanned_by_quality
from core.thermal.settings import ImageSettings, ModelSettings
from db.results import ResultKey
from db.snapshot import Snapshot
from db.thermal import ThermalImage
from jobs.planning.plan import Plan, held_up
from jobs.planning.scopes import images_alone
from jobs.planning.work import Demand, Job, PlannedJob, Skipped, Summary, Work, Workspace
from jobs.stages.thermal_analysis import features_by_image
from jobs.stages.thermal_masks import WITHHELD, mask_standings

GRADERS = "graders"
DEFAULT_GRADER = "anfis"
MANY_IMAGES = 500
"""With fewer, training is mostly Python, which threads do not speed up."""


class Labelled(BaseModel):
    model_config = ConfigDict(frozen=True)

    image_id: int
    file: str
    grade: int | None
    apple_id: str | None
    captured: datetime | None
    simulated: bool
    contents: str
    shot: str
    withheld: str | None


class GradersTrained(Summary):
    graders: list[str]


class TrainGraders(Work[GradersTrained]):
    batches: list[ResultKey]
    images: list[Labelled]
    grade_names: dict[int, str]
    order_assumed: bool
    settings: ModelSettings
    image_settings: ImageSettings

    version: ClassVar[int] = 2

    def demand(self) -> Demand:
        return Demand(all_cores=len(self.images) > MANY_IMAGES)

    def run(self, workspace: Workspace) -> GradersTrained:
        from core.thermal.evaluation import Sample, evaluate

        features = {
            image_id: own
            for key in self.batches
            for image_id, own in features_by_image(workspace.results / key).items()
        }
        samples = [
            Sample(
                image.image_id, features=features[image.image_id], **image.model_dump(exclude={"image_id"})
            )
            for image in self.images
        ]
        found = evaluate(samples, self.settings, grade_names=self.grade_names, progress=workspace.progress)
        for fold, graders in [(None, found.graders), *found.fold_graders.items()]:
            for name, grader in graders.items():
                whole = replace(grader, image_settings=self.image_settings, order_assumed=self.order_assumed)
                whole.save(grader_in(workspace.output, name, fold=fold))
        for name, table in (
            vars(found.scores) | {"predictions": found.predictions, "metrics": found.scores.metrics}
        ).items():
            table.to_parquet(workspace.output / f"{name}.parquet")
        flags = [assumed_order_flag(self.grade_names.values())] if self.order_assumed else []
        return GradersTrained(graders=list(found.graders), flags=(*flags, *found.flags))


def graders_job(plan: Plan, jobs: list[Job]) -> PlannedJob:
    """`jobs` analyse the images."""
    snapshot, settings = plan.snapshot, plan.snapshot.settings.thermal
    excluded = {apple.apple_id for apple in snapshot.apples.values() if apple.excluded}
    renamed = {apple_id: name for apple_id, name in lasting_names(snapshot).items() if name != apple_id}
    images = [
        image.model_copy(update={"apple_id": renamed[image.apple_id]}) if image.apple_id in renamed else image
        for image in plan.within(images_alone).once(_labelled_images)
        if image.apple_id not in excluded
    ]
    grades = {image.grade for image in images if image.grade}
    if len(grades) < 2:
        reason = (
            "Training needs images of at least two grades. Give grades in class folders or with --labels."
        )
        return Skipped(GRADERS, GRADERS, reason)
    work = TrainGraders(
        batches=[job.key for job in jobs],
        images=images,
        grade_names=spanned_by_quality(snapshot.classes, grades),
        order_assumed=snapshot.classes[0].order_assumed,
        settings=settings.for_models(),
        image_settings=settings.for_images(),
    )
    return held_up(GRADERS, map(plan.step_for, jobs)) or Job(GRADERS, GRADERS, work)


def _labelled_images(plan: Plan) -> list[Labelled]:
    shots, masks = _shots(plan.snapshot.thermal_images), mask_standings(plan)
    return [
        Labelled.model_validate(
            vars(image)
            | {
                "contents": image.fingerprint,
                "shot": shots[image.image_id],
                "withheld": WITHHELD.get(masks[image.image_id].state),
            }
        )
        for image in plan.snapshot.thermal_images
    ]


def grader_in(folder: Path, name: str, *, fold: int | None = None) -> Path:
    """The one for new fruit, or the one that was trained without a `fold` and tested on it."""
    return folder / (f"{name}.json" if fold is None else f"{name}.fold-{fold}.json")


def _shots(images: list[ThermalImage]) -> dict[int, str]:
    """By image, what stands for its fruit if that has no id: its contents, which last through a move.

    A camera's file and its export of the same name share those of the first.
    """
    first: dict[str, str] = {}
    return {
        image.image_id: first.setdefault(image.path.rpartition(".")[0], image.fingerprint) for image in images
    }


def lasting_names(snapshot: Snapshot) -> dict[str | None, str]:
    """Folds are drawn from the fruits' names, so a renamed one keeps its first, made unique."""
    names = {apple_id: snapshot.first_ids.get(apple_id, apple_id) for apple_id in snapshot.apples}
    uses = Counter(names.values())
    return {
        apple_id: name if uses[name] == 1 or name == apple_id else f"{name} ({apple_id})"
        for apple_id, name in names.items()
    }
