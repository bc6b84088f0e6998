"""A grader's rules as sentences, and the memberships behind their words."""

import streamlit as st

from core.figures.thermal_grades import GRADER_NAMES, membership_figure
from core.thermal.grader import ThermalGrader
from core.thermal.rules import membership_curves, rule_sentences
from dashboard.widgets.exhibits import offer_file, show_figure
from dashboard.widgets.messages import as_text
from jobs.actions.grading.models import current_models
from jobs.planning.plan import Plan


def show(plan: Plan) -> None:
    models = {name: model for name, model in current_models(plan).items() if model.kind == "thermal"}
    name = st.selectbox(
        "Model", list(models), format_func=GRADER_NAMES.__getitem__, key="grader", bind="query-params"
    )
    grader = ThermalGrader.load(models[name].file)
    st.markdown("\n".join(f"1. {as_text(sentence)}" for sentence in rule_sentences(grader)))
    st.subheader("What the rules' words mean")
    st.caption(
        "A curve says how well a value fits a rule, from 0 to 1. A rule counts as far as all its curves fit."
    )
    show_figure(plan, membership_figure(membership_curves(grader)), name="memberships")
    offer_file("Model file", models[name].file.read_bytes, f"{name}.json")
