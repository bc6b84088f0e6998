"""Importing a sheet of weights, firmness or other numbers by apple and date."""

from functools import partial
from pathlib import Path

import streamlit as st

from core.formats.sheets.observation_columns import OBSERVATION_COLUMNS
from dashboard.widgets.imports import as_files, date_order_input, upload_name
from dashboard.widgets.sheets import (
    id_columns_input,
    import_and_offer_to_drop,
    mapping_input,
    show_first_rows,
)
from pomescope import Study


def show(study: Study) -> None:
    st.write(
        "Weight, firmness or any other number. Give each apple a row for each date, with headers such as "
        "“Weight (g)”, or give each date a column."
    )
    if upload := st.file_uploader("CSV or Excel file", key="observations"):
        with as_files([upload]) as folder:
            _preview_and_import(study, folder / upload_name(upload), upload.file_id)


def _preview_and_import(study: Study, file: Path, upload_id: str) -> None:
    sheet, worksheet = show_first_rows(partial(study.preview_observations, file))
    key = f"{upload_id}-{worksheet}"
    st.caption("What each column is taken for. To rename one, type its name and unit, such as Weight (g).")
    mapping = mapping_input(sheet, OBSERVATION_COLUMNS, unknown="as its header says", key=key)
    with st.expander("More options"):
        left, right = st.columns(2)
        with left:
            name = st.text_input("Name", placeholder="Weight (g)", help="For columns that only have a date.")
            id_from = id_columns_input(sheet, key=key)
        with right:
            day = st.text_input("Date", placeholder="YYYY-MM-DD", help="For a sheet that has no dates.")
            date_order = date_order_input()
        skip_bad = st.checkbox("Import the sound cells, and list the rest")
    importing = partial(
        study.import_observations,
        file,
        map=mapping,
        name=name or None,
        date=day or None,
        date_order=date_order,
        worksheet=worksheet,
        id_from=id_from,
        skip_bad=skip_bad,
    )
    import_and_offer_to_drop("observations", importing)
