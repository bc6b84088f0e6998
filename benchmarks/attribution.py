"""Heatmaps of quick networks against the simulator's truth, on fruit that the networks have not seen."""

import time
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from benchmarks.attribution_trial import (
    Scanner,
    calibrated_scanner,
    detection_network,
    options,
    rms,
    scored_series,
)
from core.explain.baselines import longitudinal_baseline
from core.explain.explanation import explain
from core.explain.footprints import footprint
from core.explain.shares import share_within
from core.explain.tables import HeatmapRow, baseline_rows, heatmap_rows
from core.learning.model import Model
from core.learning.recipe import MODALITIES, QUICK
from core.simulation.fruit import HEALTHY
from core.simulation.trial import SimulatedScan

VIEW_APPLES = 4


def explained_rows(
    scanner: Scanner, models: list[Model], scans: list[SimulatedScan], seed: int
) -> Iterator[tuple[HeatmapRow, dict[str, object]]]:
    last = scans[-1]
    seen = scanner.scanned(last, seed=seed)
    earlier = [scanner.registered(scan, seen["ct"], seed=seed + 1 + n) for n, scan in enumerate(scans[:-1])]
    for model in models:
        later, began = seen[model.card.modality], time.process_time()
        found = explain(model, last.apple_id, later, earlier, calibration=scanner.calibration)
        seconds = time.process_time() - began
        lesions = footprint(later, found.image_index, last.scene.lesion_mask(later.anatomy.labels))
        for row, heatmap in zip(heatmap_rows(found), found.heatmaps.values(), strict=True):
            yield (
                row,
                {
                    "in_lesions": share_within(heatmap.values, lesions),
                    "lesion_area": lesions.sum() / (found.regions > 0).sum(),
                    "links": len(found.chain),
                    "links_converged": sum(link.heatmap.converged for link in found.chain),
                    "core_seconds": seconds,
                },
            )


def view_errors(scanner: Scanner, scans: list[SimulatedScan], seed: int) -> dict[str, object]:
    """Of a radiograph's baseline against the view of the fruit without browning, over that view's noise."""
    index, healthy = seed % QUICK.images_per_scan, replace(scans[-1].scene, browning=HEALTHY)
    errors: dict[str, object] = {"calibrated": scanner.calibration is not None}
    for name, scene in (("healthy", healthy), ("as it browned", scans[-1].scene)):
        later = scanner.scanned(replace(scans[-1], scene=scene), seed=seed)["radiograph"]
        earlier = scanner.registered(scans[0], later, seed=seed + 1)
        truth, again = (scanner.radiograph(healthy, later, index, seed=seed + n) for n in (0, 2))
        noise = rms(truth - again) / 2**0.5
        baseline = longitudinal_baseline(later, earlier, index, calibration=scanner.calibration)
        errors[name] = rms(baseline - truth) / noise
    return errors | {"browning itself": rms(later.prepared.images[index] - truth) / noise}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title} (simulated)\n{table.round(3).to_string()}")


def main() -> None:
    chosen = options(__doc__, apples=24)
    scanner, series = calibrated_scanner(chosen.folder), scored_series(chosen.apples, chosen.seed)
    models = [detection_network(scanner, modality, QUICK) for modality in MODALITIES]
    scores = {scans[0].apple_id: score for score, scans in series}
    rows = [
        row
        for number, (_, scans) in enumerate(series)
        for row in explained_rows(scanner, models, scans, chosen.seed + 10 * number)
    ]
    table, by = pd.DataFrame([vars(row) | more for row, more in rows]), ["modality", "baseline"]
    show("Convergence", table.groupby(by).agg({"converged": ["sum", "count"], "steps": ["median", "max"]}))
    jobs = table[table.baseline == "longitudinal"].groupby("modality")
    show("Each explanation", jobs.agg({"links_converged": "sum", "links": "sum", "core_seconds": "mean"}))
    show("Output on the baselines", pd.DataFrame(baseline_rows((row for row, _ in rows), scores)))
    brown = table[(table.apple_id.map(scores) > 1) & (table.lesion_area > 0)]
    fall = brown.deletion_fall
    brown = brown.assign(
        beats_difference=fall > brown.deletion_fall_difference, beats_random=fall > brown.deletion_fall_random
    )
    means = ["in_lesions", "lesion_area", "share_blind", *brown.filter(like="deletion")]
    summary = dict.fromkeys(means, "mean") | {
        "beats_difference": "sum",
        "beats_random": "sum",
        "apple_id": "count",
    }
    show("Brown apples", brown.groupby(by).agg(summary))
    views = pd.DataFrame(
        view_errors(own, scans, chosen.seed + 10 * number)
        for own in (scanner, replace(scanner, calibration=None))
        for number, (_, scans) in enumerate(sorted(series, key=lambda apple: -apple[0])[:VIEW_APPLES])
    )
    show("Radiograph baselines, RMS error over noise", views.groupby("calibrated").agg(["mean", "max"]))


if __name__ == "__main__":
    main()
