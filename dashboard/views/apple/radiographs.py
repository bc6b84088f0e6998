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
