"""Calibrating from a scan of juice."""

import streamlit as st

from core.ct.density import PRESETS
from dashboard.widgets.imports import profile_input
from dashboard.widgets.messages import as_text
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import errand_result, run_button, start_errand
from db.calibrations import use_calibration
from db.changes import DASHBOARD
from jobs.actions.calibrate import STAGE, Calibrate, cupping_in, described
from jobs.planning.plan import Plan


def show(plan: Plan) -> None:
    st.write(
        "A scan of a cup of juice corrects beam hardening and sets the density scale, which porosity needs."
    )
    active = plan.snapshot.calibration
    st.info(
        as_text(f"In use: {active.name}; {described(active.calibration)}.") if active else "Not calibrated."
    )
    path = path_input("Juice scan", key="juice-path", help="Its folder of projections.")
    profile = profile_input()
    with st.container(horizontal=True):
        if st.button("Calibrate", type="primary"):
            if path is None:
                st.error("Type the juice scan's folder first.")
            else:
                start_errand(plan, STAGE, path.name, Calibrate(path=path, profile=profile))
        hint = "They hold for the FleX-ray scanner at 90 kV only."
        st.button("Use the CT paper's values", help=hint, on_click=_use_preset, args=(plan, "paper"))
        st.button("Use no calibration", disabled=not active, on_click=_use_preset, args=(plan, "none"))
    if result := errand_result(plan, STAGE):
        st.success(cupping_in(result.summary))
    run_button(plan, ["measure"], "Bring the scans up to date")


def _use_preset(plan: Plan, name: str) -> None:
    with plan.snapshot.study.writing() as db:
        use_calibration(db, name, PRESETS.get(name), source=DASHBOARD)
