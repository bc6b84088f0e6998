"""The Thermal page: the images, their grades, and how the graders do on held-out fruit."""

import streamlit as st

from dashboard.navigation import link_to
from dashboard.views.thermal import gallery, results, rules
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import run_button, show_remarks
from jobs.planning.plan import Plan
from jobs.stages import thermal


def show(plan: Plan) -> None:
    st.title("Thermal")
    if not plan.snapshot.thermal_images:
        st.write("There are no thermal images yet.")
        link_to("importing", "Go to Import", tab="Thermal images")
        return
    if plan.counts(thermal.STAGE)["stale"]:
        st.warning("The earlier results are stale, because grades, images or settings have changed.")
    run_button(plan, ["thermal"], "Measure the images and train the graders")
    show_remarks(plan, [thermal.STAGE])
    graders = plan.result(thermal.STAGE, thermal.GRADERS)
    if graders and graders.summary["graders"]:
        tabs = {
            "Results": results.show,
            "Images": gallery.show,
            "Rules": rules.show,
            "Against browning": results.show_browning,
        }
    else:
        tabs = {"Images": gallery.show}
    show_tabs(tabs, plan)
