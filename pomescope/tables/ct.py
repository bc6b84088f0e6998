"""Tables of registrations and measurements."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from core.ct.anatomy.regions import REGIONS
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.planning.scopes import scans_alone
from jobs.stages import measure, register
from jobs.stages.measuring import Measured
from pomescope.tables.building import typed_table

SCAN = {"apple_id": "str", "scan_date": "object"}
TIMING = {"stage": "str", "storage_days": "Int64", "shelf_days": "Int64"}
CHECKS = {"flag": "str", "reliable": "bool", "corrected": "str"}
CHANGES = ("darkened_ml", "brightened_ml")
MEASURES = (
    *("fruit_ml", "core_ml", "mean_density", "porosity", "darkened_ml", "brightened_ml", "cavity_ml"),
    *("tissue_ml", "whole_fruit_change", "detectable_change", "detectable_ml", "inner_ml", "outer_ml"),
    *(f"{region}_{quantity}" for quantity in ("density", "porosity") for region in REGIONS),
    *("fruit_mean", "core_mean", "inner_mean", "outer_mean"),
)
MEASUREMENTS = (
    SCAN | dict.fromkeys(MEASURES, "float64") | {"units": "str", "compared_with": "object"} | TIMING | CHECKS
)


def registrations(plan: Plan) -> pd.DataFrame:
    evidence = ("texture_match", "skin_gap_mm", "core_angle_deg")
    rows = (
        vars(fit.scan)
        | (vars(fit.evidence) if fit.evidence else dict.fromkeys(evidence))
        | vars(fit)
        | {
            "flag": register.flag_of(plan, fit) or None,
            "likely_apple": register.likely_apple_of(plan, fit.scan),
            "reference_date": fit.reference.scan_date,
            "transform_file": f"results/{fit.result.key}/{fit.scan.scan_id}.tfm",
        }
        for apple_id in plan.snapshot.series
        for fit in register.fits_of(plan, apple_id).values()
    )
    numbers = dict.fromkeys(("rotation_deg", "scale", "correlation", *evidence), "float64")
    checks = {"recognised_by": "str", "flag": "str", "likely_apple": "str", "accepted": "bool"}
    return typed_table(rows, SCAN | numbers | checks | {"reference_date": "object", "transform_file": "str"})


def measurements(plan: Plan, apple_ids: Collection[str] | None = None) -> pd.DataFrame:
    """The `_mean` columns are in `units`, whatever those are. Density and porosity need a calibrated scan."""
    chosen = None if apple_ids is None else tuple(apple_ids)
    return plan.within(scans_alone).once(_measurements, chosen).copy()


def _measurements(plan: Plan, apple_ids: tuple[str, ...] | None) -> pd.DataFrame:
    chosen = plan.snapshot.series if apple_ids is None else apple_ids
    rows = (row for apple_id in chosen for row in measure.once_for_apple(plan, _rows_of, apple_id))
    return typed_table(rows, MEASUREMENTS)


def _rows_of(plan: Plan, apple_id: str) -> list[tuple[object, ...]]:
    rows = (vars(found) | _on_density_scale(found) | about for about, found in _measured(plan, apple_id))
    return [tuple(row.get(column, math.nan) for column in MEASUREMENTS) for row in rows]


def radial_profiles(plan: Plan) -> pd.DataFrame:
    """`radius` runs from 0 at the core's centre to 1 at the skin."""
    scans = measurements(plan)  # A row for each of these, in the same order.
    counted = (measure.measurement_of(plan, scan) for scan in plan.snapshot.counted_scans)
    profiles = [found.radial_profile for found in counted if found]
    shells = scans.loc[scans.index.repeat([len(profile) for profile in profiles])].assign(
        radius=[(shell + 0.5) / len(profile) for profile in profiles for shell in range(len(profile))],
        mean=[mean for profile in profiles for mean in profile],
    )
    columns = SCAN | {"radius": "float64", "mean": "float64", "units": "str"} | TIMING | CHECKS
    return shells[list(columns)].astype(columns).reset_index(drop=True)


def patches(plan: Plan, scans: Collection[Scan] | None = None) -> pd.DataFrame:
    """A patch's place is from the middle of its scan, as the sliders of the Apple page count."""
    rows = []
    for scan in plan.snapshot.counted_scans if scans is None else scans:
        if found := measure.measurement_of(plan, scan):
            about = _about(plan, scan) | {"reliable": found.reliable}
            rows += [about | vars(patch) | {"patch": number} for number, patch in enumerate(found.patches, 1)]
    numbers = dict.fromkeys(("volume_ml", "x_mm", "y_mm", "z_mm"), "float64")
    return typed_table(rows, SCAN | {"patch": "int64", "kind": "str"} | numbers | CHECKS)


def _measured(plan: Plan, apple_id: str) -> Iterator[tuple[dict[str, Any], Measured]]:
    baseline = measure.baseline_of(plan, apple_id)
    for scan in plan.snapshot.series[apple_id]:
        if found := measure.measurement_of(plan, scan):
            about = _about(plan, scan) | vars(plan.snapshot.timing(scan)) | {"reliable": found.reliable}
            if scan is baseline:
                own: dict[str, float | None] = {name: getattr(found, name) or 0.0 for name in CHANGES}
                own["whole_fruit_change"] = None if found.units == "grey" else 0.0
                about |= own | {"compared_with": scan.scan_date}
            elif baseline:
                about["compared_with"] = baseline.scan_date
            yield about, found


def _about(plan: Plan, scan: Scan) -> dict[str, Any]:
    kinds = dict.fromkeys(each.kind for each in measure.corrections_of(plan, scan))
    return {
        "apple_id": scan.apple_id,
        "scan_date": scan.scan_date,
        "flag": " ".join(measure.flags_of(plan, scan)) or None,
        "corrected": ", ".join(kinds) or None,
    }


def _on_density_scale(found: Measured) -> dict[str, float]:
    if found.units != "density":
        return {}
    columns = {"mean_density": found.fruit_mean, "porosity": 1 - found.fruit_mean}
    for region in REGIONS:
        if (density := getattr(found, f"{region}_mean")) is not None:
            columns |= {f"{region}_density": density, f"{region}_porosity": 1 - density}
    return columns
