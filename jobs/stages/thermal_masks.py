"""Where each thermal image's mask stands: as it was found, and as a person has reviewed it since."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from db.mask_reviews import MaskReview
from db.results import Result
from db.thermal import ThermalImage
from jobs.planning.plan import Plan
from jobs.planning.scopes import images_alone
from jobs.stages.thermal_analysis import REDRAWN, Analyse, analysis_jobs, batch_of, features_in

if TYPE_CHECKING:
    import pandas as pd

MaskState = Literal["not measured", "found", "doubtful", "no fruit", "accepted", "redrawn", "left out"]
TO_REVIEW: tuple[MaskState, ...] = ("doubtful", "no fruit")
WITHHELD: dict[MaskState, str] = {
    "doubtful": "not graded: its mask is doubtful, and has not been accepted",
    "left out": "not graded: it was left out",
}
"""Why an image is kept from the models."""
LAPSED = "the mask has changed since it was accepted"


@dataclass(frozen=True)
class MaskStanding:
    state: MaskState
    review: MaskReview
    doubtful_digest: str | None
    """Of the mask that was found, if that is doubtful."""


def mask_standings(plan: Plan) -> dict[int, MaskStanding]:
    """By image. A review takes effect at once, without a job."""
    return plan.within(images_alone).once(_standings)


def analyses(plan: Plan) -> dict[str, Result]:
    """The current ones, by subject."""
    return plan.within(images_alone).once(_analyses)


def measured_images(plan: Plan) -> "pd.DataFrame | None":
    """Flags and features by image, within the mask that counts. Doubts that a review has settled are gone."""
    import pandas as pd

    from core.thermal.segmentation import DOUBTFUL

    standings, parts = mask_standings(plan), []
    drawn = [image for image, standing in standings.items() if standing.review.outline]
    for subject, result in analyses(plan).items():
        part = plan.kept(_features, subject, basis=plan.folder(result, "touched"))
        parts.append(part[~part.index.isin(drawn)] if drawn and subject != REDRAWN else part)
    if not parts:
        return None
    table = pd.concat(parts)
    for image, standing in standings.items():
        if standing.state == "accepted":
            flags = str(table.at[image, "flag"]).split("; ")
            table.at[image, "flag"] = "; ".join(flag for flag in flags if not flag.startswith(DOUBTFUL))
        elif standing.state == "doubtful" and standing.review.accepted:
            table.at[image, "flag"] = f"{table.at[image, 'flag']}; {LAPSED}"
    return table


def _features(plan: Plan, subject: str) -> "pd.DataFrame":
    return features_in(plan.folder(analyses(plan)[subject]))


def review_flags(plan: Plan, batch: str) -> list[str]:
    """Tells of all the masks that wait for a person, if this `batch` has any of them."""
    waiting = plan.within(images_alone).once(_batches_of_waiting)
    if batch not in waiting:
        return []
    return [
        f"{len(waiting)} of {len(plan.snapshot.thermal_images)} images have a doubtful mask, or none, and "
        "stay out of the models until they are reviewed. Go through them with `pomescope thermal masks`."
    ]


def _batches_of_waiting(plan: Plan) -> list[str]:
    standings = mask_standings(plan)
    return [
        batch_of(each) for each in plan.snapshot.thermal_images if standings[each.image_id].state in TO_REVIEW
    ]


def _analyses(plan: Plan) -> dict[str, Result]:
    results = plan.snapshot.results
    return {job.subject: results[job.key] for job in analysis_jobs(plan) if job.key in results}


def _standings(plan: Plan) -> dict[int, MaskStanding]:
    summaries = {subject: Analyse.summary_of(result) for subject, result in analyses(plan).items()}

    def standing(image: ThermalImage) -> MaskStanding:
        review = plan.snapshot.mask_reviews.get(image.fingerprint) or MaskReview(image.fingerprint)
        summary = summaries.get(batch_of(image))
        digest = summary.doubtful.get(image.image_id) if summary else None
        state: MaskState
        if review.left_out:
            state = "left out"
        elif review.outline:
            state = "redrawn"
        elif summary is None:
            state = "not measured"
        elif digest:
            state = "accepted" if digest == review.accepted else "doubtful"
        else:
            state = "no fruit" if image.image_id in summary.without_fruit else "found"
        return MaskStanding(state, review, digest)

    return {image.image_id: standing(image) for image in plan.snapshot.thermal_images}
