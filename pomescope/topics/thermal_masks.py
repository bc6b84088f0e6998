"""The masks of thermal images, for a person to review."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.figures.thermal_images import drawing_figure
from core.thermal.drawing import Stroke, after_stroke
from jobs.stages.thermal_masks import TO_REVIEW, MaskState, mask_standings
from pomescope.arguments import checked
from pomescope.lookup import ImageName
from pomescope.tables import thermal
from pomescope.topics.thermal_images import ThermalImages
from pomescope.topics.topic import Exhibit, Topic

__all__ = ["TO_REVIEW", "MaskState", "ThermalMasks"]


class ThermalMasks(Topic):
    """An `image` is named as for `thermal_images`."""

    @property
    def counts(self) -> Counter[MaskState]:
        """How many images have a mask in each state."""
        return Counter(standing.state for standing in mask_standings(self._plan).values())

    @checked
    def find(self, *states: MaskState) -> pd.DataFrame:
        """Returns the images whose masks are in these `states`, or else those that wait for a review."""
        images = thermal.images(self._plan)
        columns = ["image_id", "file", "grade_name", "mask", "flag"]
        return images.loc[images["mask"].isin(states or TO_REVIEW), columns].fillna({"flag": ""})

    @checked
    def drawing(self, *, image: ImageName, mask: np.ndarray | None = None) -> Exhibit:
        """Returns an `image` on which to draw a loop, with its own mask or another `mask`."""
        images = ThermalImages(self._plan)
        return self._exhibit(drawing_figure(images.read(image), images.mask(image) if mask is None else mask))

    @checked
    def draft(
        self,
        image: ImageName,
        loop: Sequence[tuple[float, float]],
        *,
        stroke: Stroke = "outline",
        mask: np.ndarray | None = None,
    ) -> np.ndarray:
        """Returns what a `loop` of (column, row) points makes of the mask of an `image`, or of a `mask`.

        The `stroke` says whether it is the "outline", a place to "find" the fruit, or a part to "add" or
        "cut". Nothing is stored until the result goes to `Study.redraw_mask`.
        """
        images = ThermalImages(self._plan)
        before = images.mask(image) if mask is None else mask
        return after_stroke(images.read(image), before, np.array(loop, float), stroke)
