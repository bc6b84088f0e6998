"""The Outlines page: all scans at a glance, to check a season."""

from typing import Any

import streamlit as st

from dashboard.navigation import link_to, page
from dashboard.widgets.exhibits import clicked_data, show_figure
from dashboard.widgets.work import run_button
from pomescope import Study


def show(study: Study) -> None:
    st.title("Outlines")
    run_button(study, ["measure"], "Measure")
    lesions = study.lesions
    if not (sheets := lesions.sheets):
        st.write("There are no reconstructed scans yet.")
        link_to("importing", "Go to Import")
        return
    st.write("Check that each outline follows the fruit. Click a scan to see it closely, and to correct it.")
    sheet = 1
    if sheets > 1:
        sheet = st.number_input(f"Sheet, of {sheets}", 1, sheets, key="sheet", bind="query-params", width=160)
    show_figure(lesions.contact_sheet(sheet=sheet), name="contact-sheet", on_click=_remember_click)
    if clicked := st.session_state.pop("clicked-tile", None):
        apple, day = clicked
        st.switch_page(page("apple"), query_params={"apple": apple, "scan": day})


def _remember_click(point: dict[str, Any]) -> None:
    st.session_state["clicked-tile"] = clicked_data(point)
