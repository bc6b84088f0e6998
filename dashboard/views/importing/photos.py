"""Importing photographs of the cut fruit."""

from functools import partial

import streamlit as st

from dashboard.widgets.imports import as_files, import_at_once
from pomescope import Study


def show(study: Study) -> None:
    st.write("Each file's name starts with its apple's id. The Apple page takes a picture of any name.")
    if uploads := st.file_uploader("Photographs", accept_multiple_files=True):
        with as_files(uploads) as folder:
            import_at_once("photographs", partial(study.import_photos, folder))
