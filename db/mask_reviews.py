"""What people decided about the masks of thermal images."""

from collections.abc import Iterable
from dataclasses import dataclass

from db.records import Connection, select, upsert


@dataclass(frozen=True)
class MaskReview:
    fingerprint: str
    """Of the image's file."""
    accepted: str | None = None
    """The digest of the mask that was accepted. It says nothing of any other mask."""
    outline: str | None = None
    """Of a mask that was drawn, as `core.thermal.drawing.outline_text` writes it."""
    left_out: bool = False


def read_mask_reviews(db: Connection) -> dict[str, MaskReview]:
    """By fingerprint."""
    return {review.fingerprint: review for review in select(db, MaskReview, "mask_reviews")}


def save_mask_reviews(db: Connection, reviews: Iterable[MaskReview]) -> None:
    """One that decides nothing is deleted."""
    upsert(db, "mask_reviews", reviews)
    db.execute("DELETE FROM mask_reviews WHERE accepted IS NULL AND outline IS NULL AND NOT left_out")
