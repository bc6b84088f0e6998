"""The Benchmarks page: how well the networks score held-out fruit, and how early."""

import streamlit as st

from dashboard.navigation import link_to
from dashboard.views.benchmarks import networks, results, setup
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import run_button, show_remarks
from jobs.planning.plan import Plan
from jobs.stages import benchmark, train
from jobs.stages.experiment import experiment_of


def show(plan: Plan) -> None:
    st.title("Benchmarks")
    if not experiment_of(plan).networks:
        st.write(
            "A network learns browning from scans of scored apples. Import scans, and a sheet with scores."
        )
        link_to("importing", "Go to Import")
        return
    show_remarks(plan, [train.STAGE, benchmark.STAGE])
    tabs = {"Networks": networks.show, "Set-up": setup.show}
    if plan.result(benchmark.STAGE, benchmark.COMPARISON):
        tabs = {"Results": results.show_matrix, "How early can I tell?": results.show_stages} | tabs
    else:
        if plan.counts(train.STAGE)["stale"] or plan.counts(benchmark.STAGE)["stale"]:
            st.warning("The earlier results are stale, because scores, scans or settings have changed.")
        setup.show_preset(plan)
    run_button(plan, ["benchmark"], "Train and test the networks")
    show_tabs(tabs, plan)
