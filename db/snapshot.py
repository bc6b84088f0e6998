"""All that plans, tables and pages ask of a study, read in one transaction."""

import os
from dataclasses import dataclass, fields
from functools import cached_property

from core.learning.splits import Fold
from core.outcomes import BROWNING, Outcome
from core.thermal.classes import ThermalClass
from core.trial import Apple, Timing, timing_of
from db.apples import current_ids, first_ids, has_simulated_sheet, read_apples
from db.by_key import ByKey, jobs_by_key
from db.calibrations import StoredCalibration, read_active_calibration
from db.checks import read_accepted_checks
from db.classes import read_classes
from db.comparisons import Question, read_comparisons
from db.corrections import Correction, read_corrections
from db.earlier_defaults import with_earlier_defaults
from db.heatmaps import HeatmapRequest, read_heatmap_requests
from db.mask_reviews import MaskReview, read_mask_reviews
from db.observations import Observation, read_observations
from db.photos import Photo, read_photos
from db.queue import JobRecord, RequestedStep, read_requested_steps, read_requests
from db.records import Connection, unless_unchanged
from db.references import StudyReferences, read_references
from db.results import Result, read_results
from db.scans import Scan, read_scans
from db.scores import counting_scores
from db.settings import Settings, read_settings
from db.sources import ImportedSource, read_sources
from db.splits import read_folds
from db.study import StudyStore
from db.thermal import ThermalImage, read_images

_QUEUE_FIELDS = {"jobs", "results", "requests", "requested_steps", "heatmap_requests", "folds"}


@dataclass(frozen=True, eq=False)
class Snapshot:
    study: StudyStore
    settings: Settings
    apples: dict[str, Apple]
    score_flags: list[str]
    """Why some stored scores do not count, and are not among the apples' here."""
    first_ids: dict[str, str]
    """Of the apples that a person has renamed."""
    former_ids: dict[str, str | None]
    """Each renamed or merged apple's present id, and None for a removed one."""
    simulated_sheet: bool
    scans: list[Scan]
    corrections: dict[int, list[Correction]]
    """By scan, oldest first."""
    sources: list[ImportedSource]
    photos: list[Photo]
    observations: list[Observation]
    thermal_images: list[ThermalImage]
    mask_reviews: dict[str, MaskReview]
    """By the fingerprint of a thermal image."""
    classes: tuple[ThermalClass, ...]
    """Of thermal images, the best first."""
    folds: list[Fold]
    """As stored for the split that the settings ask for."""
    heatmap_requests: list[HeatmapRequest]
    comparisons: dict[str, Question]
    calibration: StoredCalibration | None
    references: StudyReferences
    accepted_checks: set[str]
    requests: set[str]
    requested_steps: set[RequestedStep]
    jobs: ByKey[JobRecord]
    results: ByKey[Result]
    """Only those whose folder is there."""

    def holds_the_same_as(self, other: "Snapshot") -> bool:
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        return all(own is others or own == others for own, others in pairs)

    @property
    def apart_from_queue(self) -> list[object]:
        """All that it holds, but for what running jobs change."""
        return [getattr(self, each.name) for each in fields(self) if each.name not in _QUEUE_FIELDS]

    @cached_property
    def simulated(self) -> bool:
        marks = [scan.simulated for scan in self.scans] + [image.simulated for image in self.thermal_images]
        return self.simulated_sheet or any(marks)

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return self.settings.all_outcomes()

    @cached_property
    def scored_outcomes(self) -> list[Outcome]:
        """Those that any apple has a score for. Before there is one: the first that is declared."""
        scored = {rating.outcome for apple in self.apples.values() for rating in apple.ratings}
        names = [name for name in self.outcomes if name in scored] or [
            *self.settings.outcomes,
            BROWNING.name,
        ][:1]
        return [self.outcomes[name] for name in names]

    @property
    def outcome(self) -> Outcome:
        """The one that is meant where none is named."""
        return self.scored_outcomes[0]

    @cached_property
    def grade_names(self) -> dict[int, str]:
        return {each.grade: each.name for each in self.classes}

    @cached_property
    def series(self) -> dict[str, list[Scan]]:
        """Each scanned apple's scans that count, one a day, in date order."""
        return {
            apple_id: list({scan.scan_date: scan for scan in scans}.values())
            for apple_id in self.apples
            if (scans := self.scans_by_apple.get(apple_id))
        }

    @cached_property
    def scans_by_apple(self) -> dict[str, list[Scan]]:
        """With those that do not count."""
        scans: dict[str, list[Scan]] = {}
        for scan in self.scans:
            scans.setdefault(scan.apple_id, []).append(scan)
        return scans

    @cached_property
    def scans_by_id(self) -> dict[int, Scan]:
        return {scan.scan_id: scan for scan in self.scans}

    @cached_property
    def counted_scans(self) -> list[Scan]:
        return [scan for scans in self.series.values() for scan in scans]

    @cached_property
    def raw_paths(self) -> set[str]:
        return {scan.path for scan in self.scans} | {image.path for image in self.thermal_images}

    def timing(self, scan: Scan) -> Timing:
        return self._timings[scan.scan_id]

    @cached_property
    def _timings(self) -> dict[int, Timing]:
        days = self.settings.trial.tolerance_days
        return {
            scan.scan_id: timing_of(self.apples[scan.apple_id], scan.scan_date, tolerance_days=days)
            for scan in self.scans
        }


def read_snapshot(study: StudyStore, db: Connection) -> Snapshot:
    present = set(os.listdir(study.results) if study.results.exists() else ())  # noqa: PTH208
    settings = with_earlier_defaults(db, read_settings(study.settings_file))
    corrections: dict[int, list[Correction]] = {}
    for correction in read_corrections(db):
        corrections.setdefault(correction.scan_id, []).append(correction)
    scored = counting_scores(read_apples(db), settings.all_outcomes())
    return Snapshot(
        study=study,
        settings=settings,
        apples=scored.apples,
        score_flags=scored.flags,
        first_ids=first_ids(db),
        former_ids=current_ids(db),
        simulated_sheet=has_simulated_sheet(db),
        scans=unless_unchanged(db, read_scans, list, "scans"),
        corrections=corrections,
        sources=read_sources(db),
        photos=read_photos(db),
        observations=unless_unchanged(db, read_observations, list, "observations"),
        thermal_images=unless_unchanged(db, read_images, list, "thermal_images", "classes"),
        mask_reviews=read_mask_reviews(db),
        classes=read_classes(db),
        folds=read_folds(db, settings.split.splitting()),
        heatmap_requests=read_heatmap_requests(db),
        comparisons=read_comparisons(db),
        calibration=read_active_calibration(db),
        references=read_references(db),
        accepted_checks=read_accepted_checks(db),
        requests=read_requests(db),
        requested_steps=read_requested_steps(db),
        jobs=jobs_by_key(db),
        results=unless_unchanged(db, read_results, ByKey[Result], "results").among(present),
    )


def take_snapshot(study: StudyStore) -> Snapshot:
    with study.reading() as db:
        return read_snapshot(study, db)
