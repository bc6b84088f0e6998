"""Importing thermal images."""

import streamlit as st

from dashboard.navigation import link_to
from dashboard.widgets.imports import date_order_input, import_buttons, show_report, unit_input
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import errand_result, run_button, start_errand
from jobs.actions.import_thermal import STAGE, ImportThermal
from jobs.actions.importing.report import ImportReport
from jobs.planning.plan import Plan


def show(plan: Plan) -> None:
    st.write("Camera files or their exports. Grades come from a folder for each grade, or from a sheet.")
    path = path_input("Folder of thermal images", key="thermal-path")
    labels = path_input(
        "Sheet of grades (optional)", key="labels-path", help="With file, grade, apple_id and date."
    )
    with st.expander("More options"):
        unit, date_order = unit_input(), date_order_input()
        skip_bad = st.checkbox("Import the readable images even if others are not")
    dry_run = import_buttons("thermal images")
    if dry_run is not None and path is None:
        st.error("Type the images' folder first.")
    elif dry_run is not None and path:
        work = ImportThermal(
            path=path, labels=labels, unit=unit, date_order=date_order, skip_bad=skip_bad, dry_run=dry_run
        )
        start_errand(plan, STAGE, path.name, work)
    if result := errand_result(plan, STAGE):
        report = ImportReport.model_validate(result.summary)
        show_report(report)
        if not report.dry_run:
            run_button(plan, ["thermal"], "Measure the images and train the graders")
            link_to("thermal", "Go to Thermal")
