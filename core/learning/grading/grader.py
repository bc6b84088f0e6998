"""Scores for new fruit, each from one scan or one radiograph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from core.ct.anatomy.regions import Anatomy
from core.ct.geometry import ConeGeometry
from core.ct.projection_scan import ProjectionScan
from core.ct.volume import Volume
from core.errors import InputError
from core.learning.devices import best_device
from core.learning.grading.lone_radiograph import prepare_lone
from core.learning.inputs.prepared import Prepared
from core.learning.inputs.radiographs import prepare_measured, prepare_projected
from core.learning.inputs.slices import FLESH_DENSITY, prepare_slices
from core.learning.model import Model, Span
from core.learning.network import load_network
from core.learning.precision import HalfPrecision
from core.learning.prediction import batched_features
from core.learning.scores import as_score
from core.learning.tasks import SLACK_DAYS
from core.trial import HEALTHY, WORST, Timing

SIZE_MARGIN, STRANGENESS_MARGIN = 1.15, 1.4
"""Factors by which a fruit may pass all that training saw before it is called unlike them."""
STORAGE_SLACK_DAYS = 14


@dataclass(frozen=True)
class FruitScore:
    score: int
    output: float
    """The median over the images, before rounding. A sorting threshold applies to this."""
    spread: float
    """The outputs' standard deviation between images; for one radiograph, between it and its mirror image."""
    flags: tuple[str, ...]


class NetworkGrader:
    """Holds one model ready. Give a `timing` where the fruit's dates are known, to have its stage checked."""

    def __init__(self, model: Model) -> None:
        self.card = model.card
        self._network = load_network(model, best_device())
        self._half = HalfPrecision(self._network, model.card.recipe)

    @property
    def takes_volumes(self) -> bool:
        """Whether it grades volumes.

        If not, it learned from measured radiographs, and takes a scan's views.
        """
        return self.card.modality == "ct" or "projected" in self.card.sources

    def grade_volume(self, volume: Volume, anatomy: Anatomy, *, timing: Timing | None = None) -> FruitScore:
        """Grades a fruit from its slices or, for a radiograph model, from projected radiographs."""
        card = self.card
        if not self.takes_volumes:
            raise InputError("The model grades measured radiographs, not volumes. Choose a CT model.")
        if card.modality == "radiograph":
            return self._grade_scan(prepare_projected(volume, anatomy, card.framing), timing, [])
        if volume.units in card.sources:
            return self._grade_scan(prepare_slices(volume, anatomy, card.framing), timing, [])
        if card.sources == ("grey",):  # Its training scans were levelled in the same way.
            prepared = prepare_slices(volume, anatomy, card.framing, flesh_at=FLESH_DENSITY)
            return self._grade_scan(prepared, timing, [])
        flag = (
            f"The scan's units are {volume.units} and training's were {' and '.join(card.sources)}, so "
            "the flesh was taken to be of usual density."
        )
        prepared = prepare_slices(volume, anatomy, card.framing, flesh_at=card.level.median)
        return self._grade_scan(prepared, timing, [flag])

    def grade_views(
        self, scan: ProjectionScan, geometry: ConeGeometry | None = None, *, timing: Timing | None = None
    ) -> FruitScore:
        """Grades a fruit from a scan's own views, with a radiograph model."""
        self._refuse_ct_model(str(scan.folder))
        prepared = prepare_measured(scan, geometry or scan.geometry, self.card.framing)
        return self._grade_scan(prepared, timing, self._projection_flags())

    def grade_radiograph(
        self,
        pixels: np.ndarray,
        *,
        name: str = "radiograph",
        pixel_mm: float | None = None,
        timing: Timing | None = None,
    ) -> FruitScore:
        """Grades float32 `[row, column]` counts, transmission or line integrals, with rows rising upwards.

        `name`, such as the file's path, starts any refusal. `pixel_mm` is measured at the fruit.
        """
        self._refuse_ct_model(name)
        try:
            lone = prepare_lone(pixels, self.card, pixel_mm=pixel_mm)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        flags = [
            *self._projection_flags(),
            *lone.flags,
            *self._fruit_flags(lone.width_mm, lone.level),
        ]
        return self._grade([lone.image], timing, flags)

    def _refuse_ct_model(self, name: str) -> None:
        if self.card.modality == "ct":
            raise InputError(
                f"{name}: the model grades CT slices, not radiographs. Choose a radiograph model."
            )

    def _grade_scan(self, prepared: Prepared, timing: Timing | None, flags: list[str]) -> FruitScore:
        origin = prepared.origin
        return self._grade(
            list(prepared.images), timing, flags + self._fruit_flags(origin.width_mm, origin.level)
        )

    def _grade(self, images: Sequence[np.ndarray], timing: Timing | None, flags: list[str]) -> FruitScore:
        network, mirrored = self._network, [images[0][:, ::-1]] if len(images) == 1 else []
        features = torch.cat(list(batched_features(network, [*images, *mirrored], half=self._half)))
        outputs = network.score(features).cpu().numpy()
        output = float(np.median(outputs[: len(images)]))
        if not np.isfinite(outputs).all():
            raise InputError("The model's output is not a number. Copy the model file again.")
        strange = float(network.strangeness(features).median()) > STRANGENESS_MARGIN * self.card.strangeness
        if strange or not HEALTHY - 1 < output < WORST + 1:
            flags = [*flags, "The images are unlike the training data; do not rely on this score."]
        flags = flags + (self._stage_flags(timing) if timing else [])
        return FruitScore(int(as_score(output)), output, float(outputs.std(ddof=1)), tuple(flags))

    def _projection_flags(self) -> list[str]:
        if "measured" in self.card.sources:
            return []
        return ["The model learned from radiographs projected from volumes, which are unlike measured ones."]

    def _fruit_flags(self, width_mm: float, level: float) -> list[str]:
        widths, levels, flags = self.card.width_mm, self.card.level, []
        if not widths.low / SIZE_MARGIN <= width_mm <= widths.high * SIZE_MARGIN:
            flags.append(
                f"The fruit is {width_mm:.0f} mm wide, unlike the training fruit ({_range(widths)} mm)."
            )
        if width_mm > (field_mm := self.card.recipe.field_mm):
            flags.append(f"The network sees only the middle {field_mm:g} mm of this fruit's {width_mm:.0f}.")
        if not levels.low / SIZE_MARGIN <= level <= levels.high * SIZE_MARGIN:
            flags.append(
                f"The flesh absorbs {level / levels.median:.2f} times as much as in the training fruit."
            )
        return flags

    def _stage_flags(self, timing: Timing) -> list[str]:
        card = self.card
        if timing.stage and card.stages and timing.stage not in card.stages:
            return [
                f"The scan is from another stage ({timing.stage}) than the model learned from "
                f"({', '.join(card.stages)}), and a network may not carry over between stages."
            ]
        periods = (
            ("storage", timing.storage_days, card.storage_days, STORAGE_SLACK_DAYS),
            ("shelf life", timing.shelf_days, card.shelf_days, SLACK_DAYS),
        )
        return [
            f"The scan is from another stage: day {days} of {name}; the model learned from {_range(span)}."
            for name, days, span, slack in periods
            if days is not None and span and not span.low - slack <= days <= span.high + slack
        ]


def _range(span: Span) -> str:
    return f"{span.low:.0f}" if span.low == span.high else f"{span.low:.0f} to {span.high:.0f}"
