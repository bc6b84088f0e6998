"""A scan's radiographs: the measured views where there are any, else views projected from the volume."""

import streamlit as st

from core.figures.slices import Picture, side_by_side
from core.trial import Apple
from dashboard.views.apple.controls import choose_scan
from dashboard.widgets.exhibits import show_figure
from jobs.planning.plan import Plan
from pomescope.radiographs import radiograph_of


def show(plan: Plan, apple: Apple) -> None:
    if not (chosen := choose_scan(plan, apple)):
        return
    scan, result = chosen
    angle_deg = st.slider("Angle (degrees)", 0, 359, 0, key="angle", bind="query-params")
    view = radiograph_of(scan, plan.folder(result), angle_deg)
    window = (0.0, float(view.integrals.max()))
    picture = Picture(f"{view.angle_deg:.1f}°, {view.origin}", view.integrals, view.pixel_mm, window)
    show_figure(plan, side_by_side([[picture]]), name="radiograph")
    st.caption("Brighter means more absorbed. Millimetres hold at the axis of rotation.")
