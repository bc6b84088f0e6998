"""The matrix of trained-on by tested-on, a cell's apples, and error against stage."""

from typing import Any

import pandas as pd
import streamlit as st

from core.figures.benchmark import Metric, matrix_figure, shares_figure, stage_figure
from core.figures.confusion import confusion_figure
from core.learning.evaluation.paper_results import PAPER_LABEL, paper_benchmark
from dashboard.navigation import page
from dashboard.widgets.exhibits import clicked_data, offer_data, show_figure
from dashboard.widgets.messages import as_list, as_text
from jobs.planning.plan import Plan
from jobs.stages.experiment import experiment_of
from pomescope.tables.networks import comparison
from pomescope.tables.wording import MODALITY_NAMES, PREDICTORS_EXPLAINED, worded_benchmark

METRICS: dict[Metric, str] = {"mae": "Mean error", "accuracy": "Brown or healthy right"}
LEVELS = {"apple": "Apples", "image": "Single images"}


def show_matrix(plan: Plan) -> None:
    table = comparison("benchmark", plan)
    modality, level, metric, with_paper = _choices(table)
    rows = table[(table.modality == modality) & (table.level == level)]
    left, right = st.columns([2, 3], gap="large")
    with left:
        figure = matrix_figure(table, modality=modality, level=level, metric=metric)
        show_figure(plan, figure, name="matrix", data=table, on_click=_open_cell)
    with right:
        with st.container(horizontal=True):
            trained_on = st.selectbox(
                "Network trained on", rows.trained_on.unique(), key="trained", bind="query-params"
            )
            rows = rows[rows.trained_on == trained_on]
            tested_on = st.selectbox("Tested on", rows.tested_on.unique(), key="tested", bind="query-params")
        cell = {"modality": modality, "trained_on": trained_on, "tested_on": tested_on}
        verdicts = _in_cell(comparison("verdicts", plan), cell)
        (st.success if verdicts.clearly_beats.all() else st.warning)(as_list(verdicts.verdict))
        st.dataframe(worded_benchmark(_in_cell(rows, cell), by={"predictor": "Predictor"}), hide_index=True)
        st.caption(
            "Errors are in steps of the score, on held-out apples. Brackets hold 95% intervals. 'Clearly' "
            "is a one-sided paired test at 5%, not corrected for the number of cells."
        )
    tasks = (f"{each.task.name}: scans {each.task.when}" for each in experiment_of(plan).selections)
    st.caption(as_text(f"The tasks are {'; '.join(tasks)}. {PREDICTORS_EXPLAINED}"))
    if with_paper:
        st.caption(f"The CT paper's own figures, {PAPER_LABEL}:")
        paper = paper_benchmark().query("modality == @modality").drop(columns=["modality", "source"])
        st.dataframe(paper, hide_index=True, placeholder="")
    _cell(plan, cell)
    st.subheader("Share given each score")
    shares = comparison("shares", plan)
    show_figure(plan, shares_figure(shares, modality=modality, level=level), name="score-shares", data=shares)


def show_stages(plan: Plan) -> None:
    table = comparison("benchmark", plan)
    modality, level, metric, with_paper = _choices(table)
    tasks = experiment_of(plan).tasks_in_order
    paper = paper_benchmark() if with_paper else None
    figure = stage_figure(table, tasks, modality=modality, level=level, metric=metric, paper=paper)
    own = table[(table.trained_on == table.tested_on) & (table.modality == modality)]
    show_figure(plan, figure, name="how-early", data=own)
    st.caption("Each stage has a network of its own. Add earlier stages in the Set-up tab.")


def _choices(table: pd.DataFrame) -> tuple[str, str, Metric, bool]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        modality = st.selectbox(
            "Images",
            table.modality.unique(),
            format_func=MODALITY_NAMES.__getitem__,
            key="images",
            bind="query-params",
        )
        level = st.selectbox(
            "Counting", list(LEVELS), format_func=LEVELS.__getitem__, key="level", bind="query-params"
        )
        metric = st.selectbox(
            "Showing", list(METRICS), format_func=METRICS.__getitem__, key="metric", bind="query-params"
        )
        with_paper = st.checkbox("The paper's figures too", key="paper", bind="query-params")
    if table[table.modality == modality].images.str.contains("projected").any():
        st.caption(
            "These radiographs were projected from the volumes, not measured, and so are free of noise."
        )
    return modality, level, metric, with_paper


def _open_cell(point: dict[str, Any]) -> None:
    st.session_state["trained"], st.session_state["tested"] = clicked_data(point)


def _cell(plan: Plan, cell: dict[str, str]) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Given against predicted")
        counts = _in_cell(comparison("confusion", plan), cell)
        cells = counts.rename(columns={"browning_score": "score"})
        figure = confusion_figure(cells, names={}, quantity="score", count="n_apples")
        show_figure(plan, figure, name="confusion", data=counts)
    with right:
        st.subheader("The apples, worst first")
        apples = _in_cell(comparison("predictions", plan), cell)
        headings = {
            "apple_id": "Apple",
            "browning_score": "Given",
            "predicted_score": "Predicted",
            "output": "Before rounding",
            "spread": "Spread",
        }
        shown = apples[list(headings)].rename(columns=headings).round(2)
        chosen = st.dataframe(shown, hide_index=True, on_select="rerun", selection_mode="single-row")
        for row in chosen.selection.rows:
            st.switch_page(
                page("apple"), query_params={"apple": apples.apple_id.iloc[row], "tab": "Through time"}
            )
        st.caption("Tick an apple to open it. Spread is the standard deviation over its slices or views.")
        offer_data(plan, apples, name="predictions")


def _in_cell(table: pd.DataFrame, cell: dict[str, str]) -> pd.DataFrame:
    return table[(table[list(cell)] == pd.Series(cell)).all(axis="columns")]
