"""Masks and features of the thermal images, a batch at a time, and then the graders and their report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from core.thermal.settings import ImageSettings, ModelSettings
from core.wording import listed
from db.results import Result, ResultKey
from db.snapshot import Snapshot
from db.thermal import ThermalImage
from jobs.planning.plan import Plan, Stage, held_up
from jobs.planning.raw_image import RawImage
from jobs.planning.work import Demand, Job, PlannedJob, Skipped, Summary, Work, Workspace

if TYPE_CHECKING:
    import pandas as pd


BATCH = 150
"""Images by id, so that importing more leaves the earlier batches current."""
GRADERS = "graders"
DEFAULT_GRADER = "anfis"
BYTES_PER_PIXEL = 30


class Analyse(Work[Summary]):
    images: list[RawImage]
    settings: ImageSettings

    not_in_key: ClassVar[dict[str, Any]] = {"images": {"__all__": {"path"}}}

    def demand(self) -> Demand:
        return Demand(0.7 + BYTES_PER_PIXEL * max(image.pixels for image in self.images) / 1e9)

    def run(self, workspace: Workspace) -> Summary:
        import pandas as pd

        from core.thermal.analysis import NO_TEMPERATURES, analyse

        rows, masks, flagged = [], {}, []
        for done, image in enumerate(self.images):
            workspace.progress(done / len(self.images), f"Measuring image {done + 1} of {len(self.images)}")
            found = analyse(image.read(), self.settings)
            rows.append({"image_id": image.image_id, "flag": "; ".join(found.flags), **found.features})
            if set(found.flags) - {NO_TEMPERATURES}:
                flagged.append(Path(image.path).name)
            masks[str(image.image_id)] = found.mask
        pd.DataFrame(rows).to_parquet(workspace.output / "features.parquet")
        np.savez_compressed(workspace.output / "masks.npz", allow_pickle=False, **masks)
        flag = f"{len(flagged)} are worth a look, and their flags say why: {listed(flagged, most=3)}"
        return Summary(flags=(flag,) if flagged else ())


class Labelled(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    image_id: int
    file: str
    grade: int | None
    apple_id: str | None
    captured: datetime | None
    simulated: bool


class GradersTrained(Summary):
    graders: list[str]


class TrainGraders(Work[GradersTrained]):
    batches: list[ResultKey]
    images: list[Labelled]
    grade_names: dict[int, str]
    settings: ModelSettings
    image_settings: ImageSettings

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
        for name, grader in found.graders.items():
            replace(grader, image_settings=self.image_settings).save(grader_in(workspace.output, name))
        for name, table in (
            vars(found.scores) | {"predictions": found.predictions, "metrics": found.scores.metrics}
        ).items():
            table.to_parquet(workspace.output / f"{name}.parquet")
        return GradersTrained(graders=list(found.graders), flags=tuple(found.flags))


def planned_jobs(plan: Plan) -> Iterator[PlannedJob]:
    snapshot, settings = plan.snapshot, plan.snapshot.settings.thermal
    batches = defaultdict(list)
    for image in snapshot.thermal_images:
        batches[_batch_of(image)].append(RawImage.model_validate(image))
    jobs = [
        Job(
            name,
            f"images {images[0].image_id} to {images[-1].image_id}",
            Analyse(images=images, settings=settings.for_images()),
        )
        for name, images in batches.items()
    ]
    yield from jobs
    if not jobs:
        return
    excluded = {apple.apple_id for apple in snapshot.apples.values() if apple.excluded}
    fruit = lasting_names(snapshot)
    images = [
        Labelled.model_validate(replace(image, apple_id=fruit.get(image.apple_id, image.apple_id)))
        for image in snapshot.thermal_images
        if image.apple_id not in excluded
    ]
    if len({image.grade for image in images} - {None}) < 2:
        reason = (
            "Training needs images of at least two grades. Give grades in class folders or with --labels."
        )
        yield Skipped(GRADERS, GRADERS, reason)
        return
    work = TrainGraders(
        batches=[job.key for job in jobs],
        images=images,
        grade_names=snapshot.grade_names,
        settings=settings.for_models(),
        image_settings=settings.for_images(),
    )
    yield held_up(GRADERS, map(plan.step_for, jobs)) or Job(GRADERS, GRADERS, work)


STAGE = Stage("thermal", (Analyse, TrainGraders), planned_jobs)


def analysis_of(plan: Plan, image: ThermalImage) -> Result | None:
    return plan.result(STAGE, _batch_of(image))


def features_in(folder: Path) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_parquet(folder / "features.parquet").set_index("image_id")


def features_by_image(folder: Path) -> dict[int, dict[str, float]]:
    """Without those that an image lacks."""
    rows = features_in(folder).drop(columns="flag").to_dict("index")
    return {
        image: {name: value for name, value in row.items() if not np.isnan(value)}
        for image, row in rows.items()
    }


def mask_in(folder: Path, image_id: int) -> np.ndarray:
    with np.load(folder / "masks.npz") as masks:
        return np.asarray(masks[str(image_id)])


def grader_in(folder: Path, name: str) -> Path:
    return folder / f"{name}.json"


def lasting_names(snapshot: Snapshot) -> dict[str | None, str]:
    """The split is drawn from the fruits' names, so a renamed one keeps its first, made unique."""
    names = {apple_id: snapshot.first_ids.get(apple_id, apple_id) for apple_id in snapshot.apples}
    uses = Counter(names.values())
    return {
        apple_id: name if uses[name] == 1 or name == apple_id else f"{name} ({apple_id})"
        for apple_id, name in names.items()
    }


def _batch_of(image: ThermalImage) -> str:
    first = (image.image_id - 1) // BATCH * BATCH + 1
    return f"images {first} to {first + BATCH - 1}"
