"""Masks and features of the thermal images, a batch at a time."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from core.thermal.settings import ImageSettings
from core.wording import listed
from db.snapshot import Snapshot
from db.thermal import ThermalImage
from jobs.planning.raw_image import RawImage
from jobs.planning.work import Demand, Job, Summary, Work, Workspace

if TYPE_CHECKING:
    import pandas as pd


BATCH = 150
"""Images by id, so that importing more leaves the earlier batches current."""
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


def analysis_jobs(snapshot: Snapshot) -> list[Job]:
    batches = defaultdict(list)
    for image in snapshot.thermal_images:
        batches[batch_of(image)].append(RawImage.model_validate(image))
    return [
        Job(
            name,
            f"images {images[0].image_id} to {images[-1].image_id}",
            Analyse(images=images, settings=snapshot.settings.thermal.for_images()),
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
