"""Importing photographs of the cut fruit."""

from functools import partial

import streamlit as st

from dashboard.widgets.imports import as_files, import_at_once
from dashboard.widgets.readings import layout_input, show_preview
from pomescope import Study


def show(study: Study) -> None:
    st.write("Each file's name starts with its apple's id. The Apple page takes a picture of any name.")
    if uploads := st.file_uploader("Photographs", accept_multiple_files=True):
        layout = layout_input("*_{apple}")
        with as_files(uploads) as folder:
            show_preview(study.preview_photos(folder, layout=layout), dates=False)
            import_at_once("photographs", partial(study.import_photos, folder, layout=layout))
