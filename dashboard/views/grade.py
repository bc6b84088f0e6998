"""The Grade page: scoring new fruit, and choosing where to draw the line."""

from pathlib import Path
from typing import get_args

import streamlit as st

from core.errors import InputError
from core.figures.benchmark import threshold_figure
from core.formats.sheets.export import csv_bytes
from core.learning.evaluation.thresholds import threshold_table
from core.trial import HEALTHY, WORST, StorageStage
from dashboard.navigation import link_to
from dashboard.widgets.exhibits import offer_file, show_figure
from dashboard.widgets.imports import read_options_input, unit_input
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import errand_result, start_errand
from db.results import Summary
from jobs.actions.grade import STAGE, GradeOptions, grade_of
from jobs.actions.grading.models import current_models
from jobs.planning.plan import Plan
from jobs.stages import train
from jobs.stages.experiment import experiment_of
from pomescope.status import SIMULATED_MODEL_NOTICE
from pomescope.tables.grades import grade_table
from pomescope.tables.networks import comparison

HEADINGS = {
    "file": "Fruit",
    "predicted_score": "Browning score",
    "predicted_grade": "Grade",
    "grade_name": "Name",
    "output": "Before rounding",
    "spread": "Spread",
    "quality_percent": "Quality (%)",
    "verdict": "At the threshold",
    "warning": "Warning",
}


def show(plan: Plan) -> None:
    st.title("Grade")
    models = current_models(plan)
    st.write("Scores new fruit from one scan, radiograph or thermal image each. The study is not changed.")
    if not models:
        st.info("The study has no up-to-date model yet. Train one, or give a model file under More options.")
        with st.container(horizontal=True):
            link_to("benchmarks", "Go to Benchmarks")
            link_to("thermal", "Go to Thermal")
    path = path_input("File or folder to grade", key="grade-path")
    left, right = st.columns(2)
    model = left.selectbox(
        "Model",
        list(models),
        None,
        placeholder="The detection network, or the ANFIS",
        key="model",
        bind="query-params",
    )
    stage = right.selectbox("The fruit was scanned", get_args(StorageStage), None, placeholder="Not known")
    with st.expander("More options"):
        model_file = path_input("A model file from elsewhere", key="model-path")
        reading, unit = read_options_input(), unit_input()
    if st.button("Grade", type="primary"):
        with mistakes_shown():
            if path is None:
                raise InputError("Type the file or folder to grade first.")
            options = GradeOptions(path=path, stage=stage, unit=unit, **reading.model_dump())
            start_errand(
                plan, STAGE, path.name, grade_of(plan, options, str(model_file) if model_file else model)
            )
    result, grades = errand_result(plan, STAGE), st.container()
    if result and _is_outdated(plan, result.summary):
        st.info("The model has changed since those grades. Grade the fruit again.")
        result = None
    threshold = _threshold_input(plan, result.summary["model"] if result else model or next(iter(models), ""))
    if result:
        with grades:
            _show_grades(result.summary, threshold)


def _is_outdated(plan: Plan, summary: Summary) -> bool:
    file, current = Path(summary["model_file"]), [model.file for model in current_models(plan).values()]
    return file.is_relative_to(plan.snapshot.study.results) and file not in current


def _show_grades(summary: Summary, threshold: float | None) -> None:
    table = grade_table(summary)
    if threshold is not None:
        table["verdict"] = (
            (table.output.clip(HEALTHY, WORST) >= threshold)
            .map({True: "discard", False: "pass"})
            .where(table.output.notna())
        )
    st.subheader(as_text(f"Grades from {summary['model']}"))
    if summary["simulated"]:
        st.info(SIMULATED_MODEL_NOTICE)
    if summary["failed"]:
        st.error(as_list(summary["failed"]))
    if summary["skipped"]:
        st.warning(as_list(summary["skipped"]))
    st.dataframe(table.filter(list(HEADINGS)).rename(columns=HEADINGS), hide_index=True, placeholder="")
    offer_file("Grades (CSV)", lambda: csv_bytes(table), "grades.csv")


def _threshold_input(plan: Plan, name: str) -> float | None:
    """For a network of this study that has been benchmarked."""
    network = next((network for network in experiment_of(plan).networks if network.name == name), None)
    trained, tested = plan.result(train.STAGE, name), comparison("predictions", plan)
    if network is None or trained is None:
        return None
    own = tested[
        (tested.modality == network.modality)
        & (tested.trained_on == network.task)
        & (tested.tested_on == network.task)
        & (tested.fold == network.fold.name)
    ]
    if own.empty:
        return None
    st.subheader(as_text(f"Where to draw the line with {name}"))
    table, suggested = threshold_table(own), trained.summary["threshold"]
    threshold = st.slider(
        "Discard fruit scored this or more", float(HEALTHY), float(WORST), suggested, 0.05, key=f"line-{name}"
    )
    at = table.iloc[(table.threshold - threshold).abs().argmin()]
    st.write(
        f"Of the held-out apples, that passes **{at.brown_passed:.0f} of {at.n_brown:.0f} brown** fruit and "
        f"discards **{at.sound_discarded:.0f} of {at.n_sound:.0f} sound** ones."
    )
    show_figure(plan, threshold_figure(table, suggested=suggested), name="thresholds", data=table)
    st.caption(
        "The suggestion comes from other apples. A line fitted to these will do less well on new fruit."
    )
    return threshold
