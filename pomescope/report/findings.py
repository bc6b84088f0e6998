"""The report's sections of results. One with no current results is left out."""

import pandas as pd

from core.figures.benchmark import matrix_figure, stage_figure
from core.figures.confusion import confusion_figure
from core.figures.style import UNIT_NAMES
from core.figures.trends import incidence_figure, profile_figure, trajectory_figure
from core.statistics.trends import incidence, looks_at_browning, means_over_fruit, trajectories
from core.thermal.scoring import TEST
from jobs.planning.plan import Plan
from jobs.stages import explain
from jobs.stages import thermal as thermal_stage
from jobs.stages.experiment import experiment_of
from pomescope.report.markup import Markup
from pomescope.tables import ct, groups, networks, wording
from pomescope.tables import heatmaps as heatmap_tables
from pomescope.tables import thermal as thermal_tables

TRAJECTORIES = ("darkened_ml", "inner_porosity", "fruit_ml")
OVER_FRUIT = "Bars are 95% intervals over fruit."


def trends(page: Markup, plan: Plan) -> None:
    apples = groups.grouped_apples(plan, groups.BY_SCORE[0])
    scans = groups.with_groups(ct.measurements(plan), apples).dropna(subset="storage_days")
    scored = groups.grouped_apples(plan, groups.ALL_FRUIT).dropna()
    if len(scans) or len(scored):
        page.heading("Trends")
    if len(scored):
        figure = incidence_figure(incidence(scored), sizes=groups.group_sizes(scored))
        page.figure(figure, "Incidence of browning by removal, with exact 95% intervals.")
    for measure in TRAJECTORIES:
        if len(known := scans.dropna(subset=measure)):
            label = wording.MEASURES[measure]
            figure = trajectory_figure(
                trajectories(known, measure), quantity=label, sizes=groups.group_sizes(known)
            )
            page.figure(figure, f"{label} through storage and shelf life. {OVER_FRUIT}")
    if scans.darkened_ml.notna().any():
        page.heading("Earliest difference in darkened volume", 3)
        looks = looks_at_browning(scans, "darkened_ml")
        page.paragraph(wording.earliest_in_words(looks))
        page.table(wording.worded_looks(looks))
    shells = groups.with_groups(ct.radial_profiles(plan), apples).query("stage == 'at removal'")
    if shells.units.nunique() == 1:
        means = means_over_fruit(shells.rename(columns={"mean": "level"}), "level", ["group", "radius"])
        unit = UNIT_NAMES[shells.units.iloc[0]].capitalize()
        figure = profile_figure(means, quantity=unit, sizes=groups.group_sizes(shells))
        page.figure(figure, f"Radial profiles at removal. {OVER_FRUIT}")


def benchmark(page: Markup, plan: Plan) -> None:
    table, verdicts = (networks.comparison(name, plan) for name in ("benchmark", "verdicts"))
    if table.empty:
        return
    page.heading("Benchmark on held-out apples")
    page.paragraph("Errors are in steps of the score. Brackets hold 95% intervals over apples.")
    page.paragraph(wording.PREDICTORS_EXPLAINED)
    for modality, rows in table[table.level == "apple"].groupby("modality"):
        name = wording.MODALITY_NAMES[modality]
        page.heading(f"Networks on {name} ({' and '.join(rows.images.unique())})", 3)
        page.figure(matrix_figure(table, modality=modality), f"Mean absolute error per apple, on {name}.")
        by = {"trained_on": "Trained on", "tested_on": "Tested on", "predictor": "Predictor"}
        page.table(wording.worded_benchmark(rows, by=by))
        own = verdicts[(verdicts.modality == modality) & (verdicts.trained_on == verdicts.tested_on)]
        for task, said in own.groupby("trained_on").verdict:
            page.paragraph(f"{task.capitalize()}. {' '.join(said)}")
        figure = stage_figure(table, experiment_of(plan).tasks_in_order, modality=modality)
        page.figure(figure, f"Error against the stage of the scan, on {name}. {OVER_FRUIT}")


def heatmaps(page: Markup, plan: Plan) -> None:
    table = heatmap_tables.baselines(plan)
    if table.empty:
        return
    from core.explain.result import read_explanation
    from core.figures.heatmaps import heatmap_figure

    page.heading("Explanations")
    page.paragraph(wording.BASELINES_EXPLAINED)
    page.table(wording.worded_baselines(table))
    rows = pd.DataFrame(heatmap_tables.held_out_rows(plan))
    counts = rows.groupby("baseline", sort=False).converged.agg(["sum", "size"])
    page.paragraph(
        "Maps that converged: "
        + ", ".join(f"{n} of {of} {name}" for name, (n, of) in counts.iterrows())
        + "."
    )
    apples, panels = plan.snapshot.apples, {}
    for request in sorted(
        explain.default_requests(plan), key=lambda each: apples[each.apple_id].browning_score or 0
    ):
        if result := plan.result(explain.STAGE, explain.subject_of(request)):
            first = result.summary["rows"][0]
            panels[first["modality"], first["task"]] = result
    for (modality, task), result in sorted(panels.items()):
        found = read_explanation(explain.explanation_in(plan.folder(result, "touched")))
        page.figure(
            heatmap_figure(found),
            f"The {task} network on {wording.MODALITY_NAMES[modality]}: apple {found.apple_id}, scored "
            f"{apples[found.apple_id].browning_score}, which is the highest among its held-out apples with "
            "a map.",
        )


def thermal(page: Markup, plan: Plan) -> None:
    pooled = thermal_tables.report("pooled", plan)
    graders = plan.result(thermal_stage.STAGE, thermal_stage.GRADERS)
    if graders is None or pooled.empty:
        return
    from core.thermal.grader import ThermalGrader
    from core.thermal.rules import rule_sentences

    page.heading("Thermal grading")
    page.paragraph(wording.GRADERS_EXPLAINED)
    for warning in graders.summary["flags"]:
        page.notice(warning)
    names, model = plan.snapshot.grade_names, thermal_stage.DEFAULT_GRADER
    for split, rows in pooled.groupby("split", sort=False):
        page.heading(
            "On held-out fruit" if split == TEST else "On the training fruit, which flatters the models", 3
        )
        page.table(wording.worded_graders(rows))
        if split == TEST:
            cells, classes = (
                table[(table.model == model) & (table.split == split)]
                for table in (thermal_tables.report(name, plan) for name in ("confusion", "per_class"))
            )
            page.figure(
                confusion_figure(cells, names=names), "The ANFIS's confusion matrix, in held-out images."
            )
            page.table(wording.worded_classes(classes, names))
            page.paragraph(wording.CLASSES_EXPLAINED)
    page.heading("The ANFIS's rules", 3)
    for sentence in rule_sentences(
        ThermalGrader.load(thermal_stage.grader_in(plan.folder(graders, "touched"), model))
    ):
        page.paragraph(sentence)
