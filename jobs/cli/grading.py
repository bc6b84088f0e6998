"""`pomescope grade` and `pomescope explain`: asking the models about single fruit."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from core.errors import InputError
from jobs.cli.context import message, plan_of, result, study_of
from jobs.cli.options import AppleId, Profile, Unit, Units, VoxelMm, typed_date


def grade(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="PATH")],
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A name or a file. Else the detection network, or the ANFIS."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table file, instead of printing CSV.")
    ] = None,
    stage: Annotated[
        Literal["before storage", "in storage", "at removal", "shelf life"] | None,
        typer.Option(help="When the fruit was scanned, to be warned if the model knows another stage."),
    ] = None,
    voxel_mm: VoxelMm = None,
    units: Units = None,
    profile: Profile = None,
    unit: Unit = None,
) -> None:
    """Score new fruit from one scan, radiograph or thermal image each.

    Example: pomescope grade /data/new-fruit --model ct-prediction --out grades.csv
    """
    from core.formats.sheets.export import csv_bytes, encoder_for
    from jobs.actions.grade import GradeOptions, grade_of
    from jobs.cli.progress import progress_bar
    from pomescope.exporting import check_destination, write_export
    from pomescope.status import SIMULATED_MODEL_NOTICE
    from pomescope.tables.grades import grade_table

    plan, path = plan_of(study_of(context)), Path(os.path.abspath(path.expanduser()))  # noqa: PTH100
    encode = encoder_for(out) if out else csv_bytes
    if out:
        check_destination(plan, out)
    options = GradeOptions(path=path, stage=stage, voxel_mm=voxel_mm, units=units, profile=profile, unit=unit)
    with progress_bar() as progress:
        summary = grade_of(plan, options, model).graded(progress)
    table = grade_table(summary)
    if out:
        write_export(plan, out, encode(table))
    result(f"Wrote {len(table)} rows to {out}." if out else encode(table).decode("utf-8-sig").rstrip("\n"))
    message(*summary["skipped"], *summary["failed"], *[SIMULATED_MODEL_NOTICE] * summary["simulated"])
    if summary["failed"]:
        raise typer.Exit(1)


def explain(
    context: typer.Context,
    apple: AppleId,
    network: Annotated[str, typer.Option(metavar="NAME", help="See the networks table.")] = "ct-detection",
    image: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="A slice or view, from 0. Else the one that decides."),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="DATE", help="An earlier scan. Else before storage.")
    ] = None,
    averaged: Annotated[
        bool, typer.Option("--averaged", help="Over flips and turns, for less noise.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the maps as a TIFF.")] = None,
) -> None:
    """Make the heatmaps of any apple. `run explain` makes those of the held-out apples.

    Example: pomescope explain B12 --network ct-prediction --out B12.tif
    """
    from core.explain.result import read_explanation
    from core.formats.pictures.heatmap_tiff import heatmap_tiff
    from db.heatmaps import HeatmapRequest
    from jobs.cli.running import wait_for_stages
    from jobs.stages.explain import STAGE, explanation_in, subject_of
    from pomescope.exporting import write_export
    from pomescope.heatmaps import request_heatmap

    study = study_of(context)
    request = HeatmapRequest(network, apple, image, typed_date(baseline) if baseline else None, averaged)
    request_heatmap(plan_of(study), request)
    wait_for_stages(study, STAGE.with_needs)
    plan = plan_of(study)
    step = plan.steps(STAGE)[subject_of(request)]
    if step.result is None:
        raise InputError(step.reason or f"The heatmap is {step.state}. See `pomescope jobs list`.")
    found = read_explanation(explanation_in(plan.folder(step.result, "touched")))
    result(f"Apple {apple}, {found.scan_day}, {found.image_label}, against {found.baseline_day}:")
    for name, heatmap in found.heatmaps.items():
        scores = f"score {heatmap.baseline_score:.2f} to {heatmap.input_score:.2f}"
        result(f"{name}: {scores}; the map sums to {heatmap.attribution_sum:.2f}. {heatmap.warning}".rstrip())
    if out:
        write_export(plan, out, heatmap_tiff(found, simulated=plan.snapshot.simulated))
