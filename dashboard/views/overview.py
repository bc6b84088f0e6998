"""The Overview page: what the study holds, and what to do next."""

from typing import Any

import pandas as pd
import streamlit as st

from core.figures.timeline import scan_grid_figure
from core.formats.sheets.export import ENCODERS
from dashboard.navigation import link_to, page
from dashboard.widgets.exhibits import offer_file, show_figure, show_table
from dashboard.widgets.messages import mistakes_shown
from dashboard.widgets.work import errand_result, follow, run_button, show_remarks, start_errand
from db.queue import ACTIVE
from db.scans import Scan
from jobs.planning.plan import Plan
from jobs.stages import reconstruct, register, report
from jobs.stages.catalogue import PLANNED
from pomescope.status import holdings, next_step, refuse_stale, stage_states
from pomescope.tables import study as study_tables
from pomescope.tables.catalogue import TABLES, exported_table, shortfall


def show(plan: Plan) -> None:
    st.title("Overview")
    counts = holdings(plan)
    for column, (name, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(name.capitalize(), count)
    _next_step(plan)
    show_remarks(plan, list(PLANNED.values()))
    if plan.snapshot.scans:
        _scan_grid(plan)
    if plan.snapshot.apples or plan.snapshot.thermal_images or plan.snapshot.jobs:
        _raters(plan)
        _report(plan)
        _tables(plan)


def _next_step(plan: Plan) -> None:
    step = next_step(plan)
    with st.container(border=True):
        st.markdown(f"**Next:** {step.advice}.")
        if step.action == "import":
            link_to("importing", "Go to Import")
        if any(job.state in ACTIVE for job in plan.snapshot.jobs.values()):
            follow(plan.snapshot.study, lambda _: True)
        else:
            run_button(plan, [], "Run")
        if step.action == "jobs":
            link_to("jobs", "Go to Jobs")
        if states := stage_states(plan, PLANNED.values()):
            st.caption(" · ".join(f"**{name}** {state}" for name, state in states.items()))


def _scan_grid(plan: Plan) -> None:
    st.subheader("Scans")
    st.caption("Click one to see it.")
    snapshot = plan.snapshot
    fits = {apple_id: register.fits_of(plan, apple_id) for apple_id in snapshot.series}
    rows = [
        (scan.apple_id, scan.scan_date, _state(plan, scan, fits[scan.apple_id].get(scan.scan_id)))
        for scan in snapshot.counted_scans
    ]
    table = pd.DataFrame(rows, columns=["apple_id", "scan_date", "state"])
    show_figure(plan, scan_grid_figure(table), name="scan-grid", data=table, on_click=_remember_click)
    if point := st.session_state.pop("clicked-scan", None):
        apple_id = list(snapshot.series)[int(point["x"])]
        st.switch_page(page("apple"), query_params={"apple": apple_id, "scan": point["y"]})


def _remember_click(point: dict[str, Any]) -> None:
    st.session_state["clicked-scan"] = point


def _state(plan: Plan, scan: Scan, fit: register.Fit | None) -> str:
    step = plan.steps(reconstruct.STAGE)[str(scan.scan_id)]
    if plan.snapshot.apples[scan.apple_id].excluded:
        return "excluded"
    if reconstruct.STAGE.flags(plan, step) or (fit and not fit.usable):
        return "flagged"
    return {"current": "ready", "failed": "failed"}.get(step.state, "not computed yet")


def _raters(plan: Plan) -> None:
    if any(len(apple.scores) > 1 for apple in plan.snapshot.apples.values()):
        st.subheader("Agreement between raters")
        st.caption(
            "Quadratically weighted kappa with its 95% interval: 1 is full agreement, and 0 is chance."
        )
        show_table(plan, study_tables.raters(plan).round(3), name="raters")


def _report(plan: Plan) -> None:
    st.subheader("Report")
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button("Make the report")
        is_stale = any(map(plan.stale_count, PLANNED.values()))
        without_stale = is_stale and st.checkbox("Leave out stale results")
        st.caption("One HTML file with the design, the results, the methods as used, and their provenance.")
    if wanted:
        with mistakes_shown():
            if not without_stale:
                refuse_stale(plan)  # The job would refuse too, but stay in the list as a failure.
            start_errand(
                plan, report.STAGE, "the whole study", report.report_of(plan, without_stale=without_stale)
            )
        return
    if result := errand_result(plan, report.STAGE):
        if result.summary["results"] == report.results_digest(plan):
            offer_file("Download the report", report.report_in(plan.folder(result)).read_bytes, "report.html")
        else:
            st.info("The study has changed since that report. Make it again.")


def _tables(plan: Plan) -> None:
    st.subheader("Tables")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Table", list(TABLES), key="table", bind="query-params", width=260)
        ending = st.selectbox("Format", list(ENCODERS), width=130)
        table = exported_table(plan, name)
        offer_file("Download", lambda: ENCODERS[ending](table), name + ending)
    if lacking := shortfall(plan, name):
        st.warning(lacking)
    st.dataframe(
        table.dropna(axis="columns", how="all") if len(table) else table, hide_index=True, placeholder=""
    )
