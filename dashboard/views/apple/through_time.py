"""An apple's registered scans side by side, their differences, and its measurements."""

import re
from dataclasses import replace
from itertools import starmap

import streamlit as st

from core.headings import heading
from core.trial import Apple
from dashboard.views.apple.controls import window_input
from dashboard.widgets.exhibits import show_figure, show_table
from dashboard.widgets.messages import mistakes_shown
from dashboard.widgets.work import run_button
from pomescope import Study
from pomescope.topics.scans import ScanState
from pomescope.topics.slices import PLANES


def show(study: Study, apple: Apple) -> None:
    states = study.scans.of(apple.apple_id)
    if not states:
        st.write("This apple has no scans yet.")
        return
    if registered := [state for state in states if state.fit]:
        _panels(study, next((each for each in registered if each.fit and each.fit.usable), registered[0]))
    else:
        st.write("Its scans have not been registered to each other yet.")
    measurements = study.scans.measurements(apple.apple_id)
    if len(measurements.data):
        st.subheader("Measurements")
        volumes = {name: 2 for name in measurements.worded if name.endswith("_ml")}
        show_table(
            replace(measurements, worded=measurements.worded.round(volumes)), name="apple-measurements"
        )
        with st.expander("What the columns mean"):
            st.markdown("\n".join(starmap(_explained, study.scans.columns_explained.items())))
    run_button(study, ["measure"], "Register and measure")


def _explained(columns: str, text: str) -> str:
    """With the columns' headings in place of their names."""
    names = re.sub(r"(?:^|(?<=, ))\w+", lambda column: heading(column[0]), columns)
    return f"- **{names}**: " + re.sub(r"`(\w+)`", lambda column: f"“{heading(column[1])}”", text)


@st.fragment
@mistakes_shown()
def _panels(study: Study, first: ScanState) -> None:
    direction, position, greys = st.columns([1, 2, 2])
    axes = {title: axis for axis, (title, *_) in PLANES.items()}
    axis = axes[direction.selectbox("View", list(axes), key="view", bind="query-params")]
    percent = position.slider(
        "Slice (% of the way through)", 0.0, 100.0, 50.0, 0.1, "%.1f", key="at", bind="query-params"
    )
    with greys:
        window = window_input(first, key="series-window")
    panels = study.slices.through_time(
        apple=first.scan.apple_id, axis=axis, share=percent / 100, window=window
    )
    show_figure(panels, name="through-time")
