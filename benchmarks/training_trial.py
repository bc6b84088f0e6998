"""Trials of 60 scored apples, scanned and prepared once, for the benchmarks of training.

A simulated trial goes through projections and reconstruction. An independent one has fruit at cutting alone,
from the generator that was written without sight of the simulator or the networks.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.phantoms.conditions import Conditions
from benchmarks.phantoms.independent import generator
from core.ct.anatomy.labelling import find_anatomy
from core.ct.reconstruction.pipeline import reconstruct
from core.ct.volume import Volume
from core.formats.projections.reader import read_projection_scan
from core.learning.inputs.examples import Example
from core.learning.inputs.prepared import write_prepared
from core.learning.inputs.radiographs import prepare_measured
from core.learning.inputs.slices import prepare_slices
from core.learning.recipe import Framing
from core.learning.tasks import DETECTION, PAPER_TASKS, Selection, select
from core.outcomes import BROWNING
from core.simulation.disorder import noisy_score
from core.simulation.scanner import write_scan
from core.simulation.trial import plan_trial
from core.trial import Apple, Timing, timing_of

APPLES, VOXEL_MM = 60, 1.3
SOUND_SHARE = 0.4
LESION_SHARES, CONTRASTS = (0.01, 0.28), (0.06, 0.2)


@dataclass(frozen=True)
class PreparedTrial:
    folder: Path
    apples: tuple[Apple, ...]
    selections: dict[str, Selection]
    """By task."""

    def examples(self, task: str, framing: Framing, apples: Sequence[str] | None = None) -> list[Example]:
        chosen = self.selections[task]
        return [
            Example(apple, chosen.scores[apple], self.cache(scan, framing))
            for apple, (scan,) in chosen.scans.items()
            if apples is None or apple in apples
        ]

    def cache(self, scan: int, framing: Framing) -> Path:
        rows, columns = framing.shape
        return self.folder / f"{scan}-{framing.modality}-{framing.images_per_scan}x{rows}x{columns}.npy"

    def lacking(self, framings: Sequence[Framing]) -> list[int]:
        scans = {scan for chosen in self.selections.values() for (scan,) in chosen.scans.values()}
        return [scan for scan in sorted(scans) if not all(self.cache(scan, f).exists() for f in framings)]


def simulated_trial(folder: Path, seed: int, framings: Sequence[Framing]) -> PreparedTrial:
    planned = plan_trial(apples=APPLES, seed=seed)
    by_id = {apple.apple_id: apple for apple in planned.apples}
    timings: dict[str, dict[int, Timing]] = defaultdict(dict)
    for number, scan in enumerate(planned.scans):
        timings[scan.apple_id][number] = timing_of(by_id[scan.apple_id], scan.scan_date, tolerance_days=1)
    selections = {task.name: select(task, planned.apples, timings) for task in PAPER_TASKS}
    trial = PreparedTrial(folder / f"simulated-{seed}", planned.apples, selections)
    for number in trial.lacking(framings):
        scan, raw = planned.scans[number], trial.folder / "raw"
        write_scan(raw, scan.scene, voxel_mm=VOXEL_MM, scan_date=scan.scan_date, seed=1000 * seed + number)
        views = read_projection_scan(raw)
        made = reconstruct(views)
        anatomy = find_anatomy(made.volume)
        for framing in framings:
            prepared = (
                prepare_slices(made.volume, anatomy, framing)
                if framing.modality == "ct"
                else prepare_measured(views, made.geometry, framing)
            )
            write_prepared(prepared, trial.cache(number, framing))
        shutil.rmtree(raw)
    return trial


def independent_fruit(seed: int, *, tilt_deg: float | None = None) -> tuple[Volume, int]:
    """Scans a fruit at cutting, and scores it by its share of lesion as the simulator's raters do."""
    rng = np.random.default_rng(seed)
    share = 0.0 if rng.random() < SOUND_SHARE else rng.uniform(*LESION_SHARES)
    contrast, by_hand_deg, score = rng.uniform(*CONTRASTS), rng.uniform(0, 10), noisy_score(rng, share)
    conditions = Conditions(
        lesion_share=share,
        spared_mm=4,
        contrast=contrast,
        tilt_deg=by_hand_deg if tilt_deg is None else tilt_deg,
        voxel_mm=1.5,
    )
    _, scan = generator.pair(seed, conditions)
    return Volume(scan.density, scan.voxel_mm, "density"), score


def independent_trial(folder: Path, seed: int, framings: Sequence[Framing]) -> PreparedTrial:
    own, framings = folder / f"independent-{seed}", [each for each in framings if each.modality == "ct"]
    own.mkdir(parents=True, exist_ok=True)
    scans: dict[str, tuple[int, ...]] = {f"{number:03}": (number,) for number in range(APPLES)}
    selection = Selection(DETECTION, BROWNING, scans, {}, Counter())
    trial = PreparedTrial(own, tuple(map(Apple, scans)), {DETECTION.name: selection})
    for number in trial.lacking(framings):
        volume, score = independent_fruit(1000 * seed + number)
        anatomy = find_anatomy(volume)
        (own / f"{number}.score").write_text(str(score))
        for framing in framings:
            write_prepared(prepare_slices(volume, anatomy, framing), trial.cache(number, framing))
    selection.scores.update({apple: int((own / f"{n}.score").read_text()) for apple, (n,) in scans.items()})
    return trial
