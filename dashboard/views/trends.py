"""The Trends page: the trial as a whole."""

import streamlit as st

from dashboard.navigation import link_to
from dashboard.widgets.choices import choice_input
from dashboard.widgets.exhibits import show_caption, show_figure, show_table
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import run_button
from pomescope import Study
from pomescope.topics.trends import Trends


def show(study: Study) -> None:
    st.title("Trends")
    if not any(apple.storage_start for apple in study.apples.by_id.values()):
        st.write("Trends need each apple's storage dates. Import a sheet that has them.")
        link_to("importing", "Go to Import", tab="Sheet")
        return
    if lacking := study.shortfall("measurements"):
        st.warning(lacking)
    run_button(study, ["measure"], "Measure")
    tabs = {
        "Trajectories": _trajectories,
        "Incidence": _incidence,
        "Radial profiles": _profiles,
        "Earliest difference": _earliest,
        "Where it starts": lambda _: show_figure(study.lesions.onset(), name="onset"),
    }
    show_tabs(tabs, study.trends)


def _trajectories(trends: Trends) -> None:
    left, right = st.columns(2)
    with left:
        measure = _measure_input(trends)
    with right:
        by = _grouping_input(trends)
    show_figure(
        trends.trajectories(measure=measure, by=by, unreliable=_unreliable_input(trends)), name="trajectories"
    )


def _incidence(trends: Trends) -> None:
    show_figure(trends.incidence(by=_grouping_input(trends, scores=False)), name="incidence")


def _profiles(trends: Trends) -> None:
    left, right = st.columns(2)
    stage = left.selectbox("Stage", trends.profile_stages(), key="stage", bind="query-params")
    with right:
        by = _grouping_input(trends)
    show_figure(
        trends.radial_profiles(stage=stage, by=by, unreliable=_unreliable_input(trends)),
        name="radial-profiles",
    )


def _earliest(trends: Trends) -> None:
    earliest = trends.earliest_difference(
        measure=_measure_input(trends), unreliable=_unreliable_input(trends)
    )
    (st.success if earliest.found else st.info)(earliest.sentence)
    show_caption(*earliest.omissions)
    if len(earliest.occasions.data):
        show_table(earliest.occasions, name="earliest-difference")


def _unreliable_input(trends: Trends) -> bool:
    label = "Include scans whose numbers may be wrong"
    return trends.has_unreliable_scans and st.checkbox(label, key="unreliable", bind="query-params")


def _grouping_input(trends: Trends, *, scores: bool = True) -> str:
    return st.selectbox("Group by", trends.groupings(scores=scores), key="by", bind="query-params")


def _measure_input(trends: Trends) -> str | None:
    measures = trends.measures()
    return choice_input("Measure", measures, key="measure") if measures else None
