"""The Grade page: scoring new fruit."""

from typing import Any, get_args

import streamlit as st

from core.errors import InputError
from core.headings import heading
from core.trial import StorageStage
from dashboard.navigation import link_to
from dashboard.views.grade import best_before, networks, thermal
from dashboard.widgets.choices import keeping
from dashboard.widgets.imports import counts_input, read_options_input, unit_input
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import action_outcome, forget_action, start_action, was_started_with
from pomescope import Grades, Study
from pomescope.status import SIMULATED_MODEL_NOTICE

KINDS = {"scans": "CT scans", "radiographs": "Radiographs", "thermal": "Thermal images"}


def show(study: Study) -> None:
    st.title("Grade")
    st.write(
        "Scores new fruit from one scan, radiograph or thermal image each. Scans at removal also get a "
        "best-before day, which needs no trained model. The study is not changed."
    )
    if not study.models:
        st.info("The study has no up-to-date model yet. Train one, or give a model file under More options.")
        with st.container(horizontal=True):
            link_to("benchmarks", "Go to Benchmarks")
            link_to("thermal", "Go to Thermal")
    path, options = path_input("File or folder to grade", key="grade-path", kept=True), _options_input(study)
    if st.button("Grade", type="primary"):
        with mistakes_shown():
            if path is None:
                forget_action("grade")
                raise InputError("Type the file or folder to grade first.")
            start_action(study, "grade", path=path, **options)
    grades = action_outcome(study, "grade", Grades)
    if grades and not was_started_with("grade", path=path, **options):
        st.info("The files or options have changed since the last grades. Press Grade for new ones.")
    elif grades and study.is_outdated(grades):
        st.info("The model has changed since those grades. Grade the fruit again.")
    elif grades:
        _show_grades(study, grades)


def _options_input(study: Study) -> dict[str, Any]:
    kinds, stages, days, models = st.columns(4)
    kind = kinds.selectbox(
        "The files are",
        list(KINDS),
        None,
        KINDS.__getitem__,
        placeholder="As they say",
        **keeping("grade-kind"),
    )
    stage = stages.selectbox(
        "The fruit was scanned",
        get_args(StorageStage),
        None,
        placeholder="Not known",
        **keeping("grade-stage"),
    )
    has_days = stage in ("in storage", "shelf life")
    day = days.number_input(
        "On day", 0, value=None, placeholder="Not known", disabled=not has_days, **keeping("grade-day")
    )
    model = models.selectbox(
        "Model", list(study.models), None, placeholder="The one that fits", **keeping("grade-model")
    )
    with st.expander("More options"):
        model_file = path_input("A model file from elsewhere", key="model-path", kept=True)
        outcomes = list(dict.fromkeys(task.outcome.name for task in study.networks.tasks))
        outcome = None
        if len(outcomes) > 1:
            outcome = st.selectbox(
                "Outcome", outcomes, None, heading, placeholder="The default", **keeping("grade-outcome")
            )
        trays = st.checkbox("Each scan is a tray of several fruit", **keeping("grade-trays"))
        reading = read_options_input(kept=True) | {"unit": unit_input(kept=True)} | counts_input(kept=True)
    chosen: dict[str, Any] = {"model": str(model_file) if model_file else model, "outcome": outcome}
    chosen["for_best_before"] = stage == "at removal"
    return chosen | {"kind": kind, "trays": trays, "stage": stage, "day": day if has_days else None} | reading


def _show_grades(study: Study, grades: Grades) -> None:
    if grades.model_files:
        st.subheader(as_text(f"Grades from {' and '.join(grades.model_files)}"))
    if grades.simulated:
        st.info(SIMULATED_MODEL_NOTICE)
    if grades.failed:
        st.error(as_list(grades.failed))
    if notes := [*grades.notes, *grades.fallbacks]:
        st.warning(as_list(notes))
    if grades.model_files:
        (thermal if grades.kind == "thermal" else networks).show(study, grades)
    if any(row.signs for row in grades.rows):
        best_before.show(study, grades)
