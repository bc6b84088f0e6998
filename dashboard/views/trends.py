"""The Trends page: the trial as a whole."""

import pandas as pd
import streamlit as st

from core.errors import InputError
from core.figures.style import UNIT_NAMES
from core.figures.trends import incidence_figure, profile_figure, trajectory_figure
from core.statistics.trends import (
    incidence,
    looks_at_browning,
    means_over_fruit,
    trajectories,
)
from core.trial import STORAGE_STAGES
from dashboard.navigation import link_to
from dashboard.widgets.exhibits import show_figure, show_table
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import run_button
from jobs.planning.plan import Plan
from pomescope.tables import ct
from pomescope.tables.catalogue import shortfall
from pomescope.tables.groups import ALL_FRUIT, group_sizes, grouped_apples, grouping_columns, with_groups
from pomescope.tables.wording import MEASURES, earliest_in_words, worded_looks

MOST_GROUPS = 24
INTERVALS = "Bars are 95% intervals over fruit. Excluded apples and flagged scans are left out."


def show(plan: Plan) -> None:
    st.title("Trends")
    if not any(apple.storage_start for apple in plan.snapshot.apples.values()):
        st.write("Trends need each apple's storage dates. Import a sheet that has them.")
        link_to("importing", "Go to Import", tab="Sheet")
        return
    if lacking := shortfall(plan, "measurements"):
        st.warning(lacking)
    run_button(plan, ["measure"], "Measure")
    tabs = {
        "Trajectories": _trajectories,
        "Incidence": _incidence,
        "Radial profiles": _profiles,
        "Earliest difference": _earliest,
    }
    show_tabs(tabs, plan)


def _trajectories(plan: Plan) -> None:
    left, right = st.columns(2)
    with right:
        apples = _grouped(plan)
    scans = with_groups(ct.measurements(plan), apples)
    with left:
        chosen = _measure_input(scans)
    if chosen:
        scans, measure, label = chosen
        means = trajectories(scans, measure)
        show_figure(
            plan,
            trajectory_figure(means, quantity=label, sizes=group_sizes(scans)),
            name="trajectories",
            data=means,
        )
        st.caption(f"{INTERVALS} Shelf life pools all removals; group by weeks of storage to part them.")


def _incidence(plan: Plan) -> None:
    apples = _grouped(plan, scores=False).dropna(subset=["browning_score", "storage_weeks"])
    if apples.empty:
        st.write("Incidence needs scored apples with both storage dates. Add them in the sheet.")
        return
    shares = incidence(apples)
    show_figure(plan, incidence_figure(shares, sizes=group_sizes(apples)), name="incidence", data=shares)
    st.caption("Bars are exact 95% intervals. Excluded apples are left out.")


def _profiles(plan: Plan) -> None:
    left, right = st.columns(2)
    with right:
        apples = _grouped(plan)
    shells = with_groups(ct.radial_profiles(plan), apples).dropna(subset="stage")
    if shells.empty:
        st.write("There are no measured scans yet.")
        return
    stages = [stage for stage in reversed(STORAGE_STAGES) if stage in set(shells.stage)]
    stage = left.selectbox("Stage", stages, key="stage", bind="query-params")
    shells, unit = _on_one_scale(shells[shells.stage == stage])
    means = means_over_fruit(shells.rename(columns={"mean": "level"}), "level", ["group", "radius"])
    figure = profile_figure(means, quantity=unit.capitalize(), sizes=group_sizes(shells))
    show_figure(plan, figure, name="radial-profiles", data=means)
    st.caption(INTERVALS)


def _earliest(plan: Plan) -> None:
    chosen = _measure_input(with_groups(ct.measurements(plan), grouped_apples(plan, ALL_FRUIT)))
    if not chosen:
        return
    looks = looks_at_browning(*chosen[:2])
    (st.success if looks.differs.any() else st.info)(earliest_in_words(looks))
    if len(looks):
        show_table(plan, looks, name="earliest-difference", shown=worded_looks(looks))
        st.caption(
            f"Mann-Whitney tests, with Holm's correction for looking {len(looks)} times. It does not cover "
            "trying one measure after another, so choose the measure beforehand."
        )


def _grouped(plan: Plan, *, scores: bool = True) -> pd.DataFrame:
    column = st.selectbox("Group by", grouping_columns(plan, scores=scores), key="by", bind="query-params")
    apples = grouped_apples(plan, column)
    if apples.group.nunique() > MOST_GROUPS:
        raise InputError(
            f"{column} has {apples.group.nunique()} values, and at most {MOST_GROUPS} can be drawn."
        )
    return apples


def _measure_input(scans: pd.DataFrame) -> tuple[pd.DataFrame, str, str] | None:
    """The scans that have the chosen measure, its column, and its name with units."""
    scans = scans.dropna(subset="storage_days")
    if scans.empty:
        st.write("There are no measured scans yet.")
        return None
    unit = UNIT_NAMES[scans.units.mode()[0]]
    labels = {label.format(unit): column for column, label in MEASURES.items() if scans[column].notna().any()}
    label = st.selectbox("Measure", list(labels), key="measure", bind="query-params")
    if labels[label].endswith("_mean"):
        scans, _ = _on_one_scale(scans)
    return scans.dropna(subset=labels[label]), labels[label], label


def _on_one_scale(scans: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    units = scans.units.mode()[0]
    if (scans.units != units).any():
        st.caption(f"Scans in other units than {UNIT_NAMES[units]} are left out.")
    return scans[scans.units == units], UNIT_NAMES[units]
