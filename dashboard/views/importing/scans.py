"""Importing scans."""

from datetime import date

import streamlit as st

from dashboard.navigation import link_to
from dashboard.widgets.imports import date_order_input, import_buttons, read_options_input, show_report
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import errand_result, run_button, start_errand
from jobs.actions.import_scans import STAGE, ImportScans
from jobs.actions.importing.report import ImportReport
from jobs.actions.importing.scan_options import ScanImport
from jobs.planning.plan import Plan


def show(plan: Plan) -> None:
    st.write("One scan, or a whole tree with a folder for each date and, inside those, one for each apple.")
    path = path_input("Scan or tree of scans", key="scans-path", help="Projections, slices or volume files.")
    left, right = st.columns(2)
    apple_id = left.text_input("Apple", placeholder="From the folder names")
    scan_date = right.date_input(
        "Scan date", None, date(1990, 1, 1), help="Leave empty to take it from names or files."
    )
    with st.expander("More options"):
        reading = read_options_input()
        date_order = date_order_input()
        skip_bad = st.checkbox("Import the sound scans even if others have problems")
    dry_run = import_buttons("scans")
    if dry_run is not None and path is None:
        st.error("Type the scans' folder first.")
    elif dry_run is not None and path:
        options = ScanImport(
            path=path,
            apple_id=apple_id.strip() or None,
            scan_date=scan_date,
            date_order=date_order,
            skip_bad=skip_bad,
            dry_run=dry_run,
            **reading.model_dump(),
        )
        start_errand(plan, STAGE, path.name, ImportScans(options=options))
    if result := errand_result(plan, STAGE):
        report = ImportReport.model_validate(result.summary)
        show_report(report)
        if not report.dry_run:
            run_button(plan, ["measure"], "Reconstruct, register and measure")
            link_to("apple", "Look at the fruit")
