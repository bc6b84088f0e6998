"""The Grade page: scoring new fruit, and choosing where to draw the line."""

from typing import get_args

import streamlit as st

from core.errors import InputError
from core.formats.sheets.export import csv_bytes
from core.trial import HEALTHY, WORST, StorageStage
from dashboard.navigation import link_to
from dashboard.widgets.exhibits import offer_file, show_figure
from dashboard.widgets.imports import read_options_input, unit_input
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import action_outcome, start_action
from pomescope import Grades, Study
from pomescope.status import SIMULATED_MODEL_NOTICE


def show(study: Study) -> None:
    st.title("Grade")
    models = study.models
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
            chosen = str(model_file) if model_file else model
            start_action(study, "grade", path=path, model=chosen, stage=stage, unit=unit, **reading)
    grades, place = action_outcome(study, "grade", Grades), st.container()
    if grades and study.is_outdated(grades):
        st.info("The model has changed since those grades. Grade the fruit again.")
        grades = None
    name = grades.model if grades else model or next(iter(models), "")
    threshold = _threshold_input(study, name) if name in study.networks.states else None
    if grades:
        with place:
            _show_grades(study, grades, threshold)


def _show_grades(study: Study, grades: Grades, threshold: float | None) -> None:
    listing = study.list_grades(grades, threshold=threshold)
    st.subheader(as_text(f"Grades from {grades.model}"))
    if grades.simulated:
        st.info(SIMULATED_MODEL_NOTICE)
    if grades.failed:
        st.error(as_list(grades.failed))
    if grades.skipped:
        st.warning(as_list(grades.skipped))
    st.dataframe(listing.worded, hide_index=True, placeholder="")
    offer_file("Grades (CSV)", lambda: csv_bytes(listing.data), "grades.csv")


def _threshold_input(study: Study, network: str) -> float | None:
    """There is one only for a network that has been benchmarked."""
    suggested = study.benchmarks.suggested_threshold(network)
    if suggested is None:
        return None
    st.subheader(as_text(f"Where to draw the line with {network}"))
    threshold = st.slider(
        "Discard fruit scored this or more",
        float(HEALTHY),
        float(WORST),
        suggested,
        0.05,
        key=f"line-{network}",
    )
    prices = study.benchmarks.thresholds(network=network, threshold=threshold)
    st.write(as_text(prices.caption))
    show_figure(prices, name="thresholds", captioned=False)
    return threshold
