"""Reviewing the masks of thermal images."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from core.errors import InputError
from core.wording import listed
from db.changes import change, record_changes
from db.mask_reviews import MaskReview, read_mask_reviews, save_mask_reviews
from db.thermal import ThermalImage
from jobs.planning.raw_image import RawImage
from jobs.stages.thermal_masks import mask_standings
from pomescope.arguments import as_path, checked
from pomescope.lookup import ImageName, find_image
from pomescope.study.handle import Handle

if TYPE_CHECKING:
    import pandas as pd


class ReviewingMasks(Handle):
    """Images are named by their `image_id`, or by as much of the end of their path as is unique."""

    def list_masks(self) -> "pd.DataFrame":
        """Returns the images whose masks wait for a review, with the reasons."""
        from pomescope.topics.thermal_masks import ThermalMasks

        return ThermalMasks(self._plan).find()

    @checked
    def accept_masks(self, *images: ImageName, all_doubtful: bool = False) -> int:
        """Lets `images`, or `all_doubtful` ones, into the models with the masks that they have now.

        Returns how many that changes. If a mask is later found differently, it is doubtful again.
        """
        plan = self._plan
        standings, snapshot = mask_standings(plan), plan.snapshot
        if bool(images) == all_doubtful:
            raise InputError("Name the images whose masks to accept, or else give --all-doubtful.")
        chosen = [find_image(snapshot, name) for name in images] or [
            image for image in snapshot.thermal_images if standings[image.image_id].state == "doubtful"
        ]
        for state, remedy in (
            ("not measured", "Find it first with `pomescope run thermal`."),
            ("no fruit", "Redraw it, or leave the image out."),
        ):
            if lacking := [image.file for image in chosen if standings[image.image_id].state == state]:
                raise InputError(f"There is no mask to accept for {listed(lacking)}. {remedy}")

        def accepted(image: ThermalImage, review: MaskReview) -> MaskReview:
            digest = None if review.outline else standings[image.image_id].doubtful_digest
            return replace(review, accepted=digest or review.accepted, left_out=False)

        return self._review("accept thermal masks", "accepted", chosen, accepted)

    @checked
    def leave_out_images(self, *images: ImageName) -> int:
        """Keeps `images` in the study but out of the models, and returns how many that changes."""
        return self._review(
            "leave out thermal images",
            "left out",
            self._images(images),
            lambda _, review: replace(review, left_out=True),
        )

    @checked
    def take_back_images(self, *images: ImageName) -> int:
        """Ends the leaving out of `images`, and returns how many that changes. A doubt about a mask stays."""
        return self._review(
            "take thermal images back in",
            "taken back in",
            self._images(images),
            lambda _, review: replace(review, left_out=False),
        )

    @checked
    def redraw_mask(self, image: ImageName, mask: Any) -> None:
        """Replaces the `mask` of an `image`, which then counts in the models.

        Give a picture file or a boolean array of the image's size, or the outline as (column, row) points.
        """
        from core.thermal.drawing import outline_text

        held = find_image(self._snapshot, image)
        outline = outline_text(_as_mask(mask, held))
        self._review(
            "redraw a thermal mask",
            "redrawn",
            [held],
            lambda *_: MaskReview(held.fingerprint, outline=outline),
        )

    @checked
    def reset_masks(self, *images: ImageName) -> int:
        """Takes `images` back to the masks that were found, unreviewed, and returns how many that changes."""
        return self._review(
            "reset thermal masks",
            "as found",
            self._images(images),
            lambda image, _: MaskReview(image.fingerprint),
        )

    def _images(self, names: Iterable[ImageName]) -> list[ThermalImage]:
        snapshot = self._snapshot
        return [find_image(snapshot, name) for name in names]

    def _review(
        self,
        action: str,
        outcome: str,
        images: list[ThermalImage],
        decide: Callable[[ThermalImage, MaskReview], MaskReview],
    ) -> int:
        with self._changing(action) as db:
            held, changed = read_mask_reviews(db), {}
            for image in images:
                old = held.get(image.fingerprint) or MaskReview(image.fingerprint)
                if (new := decide(image, old)) != old:
                    changed[image] = new
            # Identical files share a review.
            save_mask_reviews(db, set(changed.values()))
            record_changes(
                db,
                [
                    change(each.apple_id, f"mask of {each.file}", None, outcome, self._interface)
                    for each in changed
                ],
            )
        return len(changed)


def _as_mask(given: Any, image: ThermalImage) -> np.ndarray:
    from core.formats.thermal.mask_picture import read_mask_picture
    from core.thermal.drawing import whole, within_loop

    shape = RawImage.model_validate(image).read().still.shape
    try:
        values = (
            read_mask_picture(as_path(given)) if isinstance(given, str | Path) else np.asarray(given, float)
        )
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 2:
        raise InputError(
            "Give the mask as a picture file, a boolean array, or a list of (column, row) points."
        )
    if values.shape[1] == 2:
        return whole(within_loop(values, shape))
    if values.shape != shape:
        raise InputError(
            f"The mask is {values.shape[1]} x {values.shape[0]} pixels, and {image.file} is "
            f"{shape[1]} x {shape[0]}. Draw it on the image at its own size."
        )
    return whole(values > 0)
