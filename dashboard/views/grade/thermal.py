"""The grades of new thermal images."""

import streamlit as st

from core.formats.sheets.export import csv_bytes
from dashboard.widgets.exhibits import offer_file
from pomescope import Grades, Study


def show(study: Study, grades: Grades) -> None:
    listing = study.list_grades(grades)
    st.dataframe(listing.worded, hide_index=True, placeholder="")
    offer_file("Grades (CSV)", lambda: csv_bytes(listing.data), "grades.csv")
