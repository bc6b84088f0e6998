"""Importing scans."""

from datetime import date

import streamlit as st

from dashboard.navigation import link_to
from dashboard.widgets.imports import date_order_input, import_in_background, read_options_input
from dashboard.widgets.paths import path_input
from dashboard.widgets.work import run_button
from pomescope import Study


def show(study: Study) -> None:
    st.write("One scan, or a whole tree with a folder for each date and, inside those, one for each apple.")
    path = path_input("Scan or tree of scans", key="scans-path", help="Projections, slices or volume files.")
    left, right = st.columns(2)
    apple = left.text_input("Apple", placeholder="From the folder names").strip() or None
    day = right.date_input(
        "Scan date", None, date(1990, 1, 1), help="Leave empty to take it from names or files."
    )
    with st.expander("More options"):
        options = read_options_input() | {
            "date_order": date_order_input(),
            "skip_bad": st.checkbox("Import the sound scans even if others have problems"),
        }
    if import_in_background(study, "import scans", "scans", path, apple=apple, date=day, **options):
        run_button(study, ["measure"], "Reconstruct, register and measure")
        link_to("apple", "Look at the fruit")
