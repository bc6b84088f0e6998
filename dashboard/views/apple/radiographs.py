"""A scan's radiographs: the measured views where there are any, else views projected from the volume."""

import streamlit as st

from core.trial import Apple
from dashboard.views.apple.controls import choose_scan
from dashboard.widgets.exhibits import show_figure
from pomescope import Study


def show(study: Study, apple: Apple) -> None:
    if chosen := choose_scan(study, apple):
        angle_deg = st.slider("Angle (degrees)", 0, 359, 0, key="angle", bind="query-params")
        view = study.slices.radiograph(apple=apple.apple_id, date=chosen.scan.scan_date, angle_deg=angle_deg)
        show_figure(view, name="radiograph")
        if sum(bool(state.measurement) for state in study.scans.of(apple.apple_id)) > 1:
            st.subheader("Projected from the registered scans")
            series = study.slices.radiographs_through_time(apple=apple.apple_id, angle_deg=angle_deg)
            show_figure(series, name="radiographs-through-time")
