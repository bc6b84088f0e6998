"""The scores and verdicts of new scans or radiographs, and the thresholds behind them."""

import streamlit as st

from core.formats.sheets.export import csv_bytes
from core.wording import listed
from dashboard.widgets.advice import for_a_page
from dashboard.widgets.exhibits import offer_file, show_caption, show_figure
from dashboard.widgets.messages import as_list
from dashboard.widgets.thresholds import cost_ratio_input
from pomescope import Grades, Study


def show(study: Study, grades: Grades) -> None:
    cost_ratio = cost_ratio_input(grades.cost_ratio)
    listing = study.list_grades(grades, cost_ratio=cost_ratio)
    table = listing.data
    worded = listing.worded.assign(Warning=listing.worded.Warning.map(for_a_page))
    st.dataframe(worded, hide_index=True, placeholder="")
    show_caption(listing.caption)
    offer_file("Grades (CSV)", lambda: csv_bytes(table), "grades.csv")
    withheld = table[table.output.notna() & table.verdict.isna()].groupby("warning", sort=False).file
    if len(withheld):  # A table's cell cuts a long warning short.
        st.warning(as_list(f"{listed(list(files))}: {warning}" for warning, files in withheld))
    for name, curve in study.thresholds.of_grades(grades, cost_ratio=cost_ratio).items():
        show_figure(curve, name=f"thresholds-{name}")
