"""Heatmaps that somebody asked for. They are kept up to date like the rest."""

from dataclasses import dataclass
from datetime import date

from db.records import Connection, insert, select


@dataclass(frozen=True)
class HeatmapRequest:
    network: str
    apple_id: str
    image_index: int | None = None
    """None for the image that decides the fruit's grade."""
    baseline_day: date | None = None
    """None for the scan from before storage."""
    averaged: bool = False


def read_heatmap_requests(db: Connection) -> list[HeatmapRequest]:
    """Those of a removed apple wait, in case it comes back."""
    return select(
        db, HeatmapRequest, "heatmap_requests WHERE apple_id IN (SELECT apple_id FROM apples) ORDER BY rowid"
    )


def add_heatmap_request(db: Connection, request: HeatmapRequest) -> None:
    if request not in read_heatmap_requests(db):
        insert(db, "heatmap_requests", [request])
