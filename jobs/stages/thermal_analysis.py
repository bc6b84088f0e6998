"""Masks and features of the thermal images, a batch at a time."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from core.thermal.settings import ImageSettings
from core.wording import listed
from db.thermal import ThermalImage
from jobs.planning.plan import Plan
from jobs.planning.raw_image import RawImage
from jobs.planning.scopes import images_alone, unreviewed_images
from jobs.planning.work import Demand, Job, Summary, Work, Workspace

if TYPE_CHECKING:
    import pandas as pd


BATCH = 150
"""Images by id, so that importing more leaves the earlier batches current."""
REDRAWN = "redrawn masks"
"""A job of their own, so that redrawing one leaves the masks of all other images in place."""
BYTES_PER_PIXEL = 30


class Analysed(Summary):
    doubtful: dict[int, str] = {}
    """By image, the digest of a mask that a person must accept."""
    without_fruit: tuple[int, ...] = ()


class Analyse(Work[Analysed]):
    images: list[RawImage]
    settings: ImageSettings
    outlines: dict[int, str] = {}
    """By image, of the masks that were drawn."""

    version: ClassVar[int] = 3
    not_in_key: ClassVar[dict[str, Any]] = {"images": {"__all__": {"path"}}}

    def demand(self) -> Demand:
        return Demand(0.7 + BYTES_PER_PIXEL * max(image.pixels for image in self.images) / 1e9)

    def run(self, workspace: Workspace) -> Analysed:
        import pandas as pd

        from core.thermal.analysis import NO_TEMPERATURES, analyse
        from core.thermal.drawing import drawn_mask
        from core.thermal.segmentation import DOUBTFUL, NO_FRUIT

        rows, masks, flagged, doubtful, without_fruit = [], {}, [], {}, []
        for done, image in enumerate(self.images):
            workspace.progress(done / len(self.images), f"Measuring image {done + 1} of {len(self.images)}")
            thermogram, outline = image.read(), self.outlines.get(image.image_id)
            drawn = drawn_mask(outline, thermogram.still.shape) if outline else None
            found = analyse(thermogram, self.settings, drawn=drawn)
            rows.append({"image_id": image.image_id, "flag": "; ".join(found.flags), **found.features})
            masks[str(image.image_id)] = found.mask
            if NO_FRUIT in found.flags:
                without_fruit.append(image.image_id)
            elif any(flag.startswith(DOUBTFUL) for flag in found.flags):
                doubtful[image.image_id] = hashlib.sha256(found.mask.tobytes()).hexdigest()[:20]
            if not all(flag.startswith((NO_TEMPERATURES, NO_FRUIT, DOUBTFUL)) for flag in found.flags):
                flagged.append(Path(image.path).name)
        pd.DataFrame(rows).to_parquet(workspace.output / "features.parquet")
        np.savez_compressed(workspace.output / "masks.npz", allow_pickle=False, **masks)
        flag = f"{len(flagged)} are worth a look, and their flags say why: {listed(flagged, most=3)}"
        return Analysed(
            flags=(flag,) if flagged else (), doubtful=doubtful, without_fruit=tuple(without_fruit)
        )


def analysis_jobs(plan: Plan) -> list[Job]:
    """The redrawn masks come last, so that their features replace those of the masks that were found."""
    return plan.within(images_alone).once(_analysis_jobs)


def _analysis_jobs(plan: Plan) -> list[Job]:
    snapshot, drawn, outlines = plan.snapshot, [], {}
    for image in snapshot.thermal_images:
        if (review := snapshot.mask_reviews.get(image.fingerprint)) and review.outline:
            drawn.append(RawImage.model_validate(image))
            outlines[image.image_id] = review.outline
    jobs = plan.within(unreviewed_images).once(_batch_jobs)
    if not drawn:
        return jobs
    work = Analyse(images=drawn, settings=snapshot.settings.thermal.for_images(), outlines=outlines)
    return [*jobs, Job(REDRAWN, REDRAWN, work)]


def _batch_jobs(plan: Plan) -> list[Job]:
    batches, settings = defaultdict(list), plan.snapshot.settings.thermal.for_images()
    for image in plan.snapshot.thermal_images:
        batches[batch_of(image)].append(RawImage.model_validate(image))
    return [
        Job(
            name,
            f"images {images[0].image_id} to {images[-1].image_id}",
            Analyse(images=images, settings=settings),
        )
        for name, images in batches.items()
    ]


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


def batch_of(image: ThermalImage) -> str:
    first = (image.image_id - 1) // BATCH * BATCH + 1
    return f"images {first} to {first + BATCH - 1}"
