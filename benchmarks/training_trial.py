"""A simulated trial, scanned, reconstructed and prepared, for the benchmarks of training and grading."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.ct.anatomy.labelling import find_anatomy
from core.ct.anatomy.measurements import Measurements, measure
from core.ct.reconstruction.pipeline import reconstruct
from core.formats.projections.reader import read_projection_scan
from core.learning.evaluation.simple_predictors import ScanFacts
from core.learning.inputs.examples import Example
from core.learning.inputs.prepared import write_prepared
from core.learning.inputs.radiographs import prepare_measured
from core.learning.inputs.slices import prepare_slices
from core.learning.recipe import Modality, Recipe
from core.learning.tasks import PAPER_TASKS, Selection, select
from core.simulation.scanner import write_scan
from core.simulation.trial import plan_trial
from core.trial import Apple, Timing, timing_of

VOXEL_MM = 1.3


@dataclass(frozen=True)
class PreparedTrial:
    folder: Path
    apples: tuple[Apple, ...]
    timings: dict[str, dict[int, Timing]]
    measurements: dict[int, Measurements]

    def examples(self, selection: Selection, apples: Sequence[str], modality: Modality) -> list[Example]:
        return [
            Example(apple, selection.scores[apple], self.folder / f"{modality}{scan}.npy")
            for apple in apples
            for scan in selection.scans[apple]
        ]

    def facts(self, selection: Selection, apples: Sequence[str]) -> list[ScanFacts]:
        return [
            ScanFacts(apple, selection.scores[apple], t.storage_days, t.shelf_days, self.measurements[scan])
            for apple in apples
            for scan, t in self.timings[apple].items()
            if scan in selection.scans[apple]
        ]


def prepared_trial(folder: Path, recipe: Recipe, *, apples: int, seed: int) -> PreparedTrial:
    """Only the scans that detection and prediction use."""
    trial = plan_trial(apples=apples, seed=seed)
    by_id = {apple.apple_id: apple for apple in trial.apples}
    timings: dict[str, dict[int, Timing]] = defaultdict(dict)
    for number, scan in enumerate(trial.scans):
        timings[scan.apple_id][number] = timing_of(by_id[scan.apple_id], scan.scan_date, tolerance_days=1)
    used = {own[0] for task in PAPER_TASKS for own in select(task, trial.apples, timings).scans.values()}
    measurements = {}
    for number in used:
        scan, raw = trial.scans[number], folder / "raw"
        write_scan(raw, scan.scene, voxel_mm=VOXEL_MM, scan_date=scan.scan_date, seed=1000 * seed + number)
        views = read_projection_scan(raw)
        made = reconstruct(views)
        anatomy = find_anatomy(made.volume)
        measurements[number] = measure(made.volume, anatomy)
        write_prepared(prepare_slices(made.volume, anatomy, recipe.framing("ct")), folder / f"ct{number}.npy")
        radiographs = prepare_measured(views, made.geometry, recipe.framing("radiograph"))
        write_prepared(radiographs, folder / f"radiograph{number}.npy")
        shutil.rmtree(raw)
    return PreparedTrial(folder, trial.apples, timings, measurements)
