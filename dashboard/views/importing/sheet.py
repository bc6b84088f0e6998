"""Importing the sheet of apples, with a preview in which headers can be mapped."""

from functools import partial
from pathlib import Path

import streamlit as st

from core.formats.sheets.apple_columns import KNOWN_COLUMNS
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
        "One row for each apple: its id, storage dates and conditions, score, and any columns of your own."
    )
    upload = st.file_uploader("CSV or Excel file")
    if upload is None:
        return
    with as_files([upload]) as folder:
        _preview_and_import(study, folder / upload_name(upload), upload.file_id)


def _preview_and_import(study: Study, file: Path, upload_id: str) -> None:
    date_order = date_order_input()
    preview, worksheet = show_first_rows(partial(study.preview_sheet, file))
    key = f"{upload_id}-{worksheet}"
    st.caption(
        "What each column is taken for. Change any that is wrong. For a rater's scores, type score_NAME "
        "or, for another outcome, such as cavities, cavities_by_NAME."
    )
    known = [*KNOWN_COLUMNS, *(outcome.name for outcome in study.list_outcomes())]
    mapping = mapping_input(preview, known, unknown="your own column", key=key)
    left, right = st.columns(2)
    with left:
        id_from = id_columns_input(preview, key=key)
    replaces = right.selectbox(
        "Replaces",
        ["none", *study.imported_sheets()],
        index=None,
        placeholder="Decided from its apples and columns",
        help="The earlier sheet that this one corrects, or none if it stands beside the others.",
        key=f"{key}-replaces",
    )
    importing = partial(
        study.import_sheet,
        file,
        map=mapping,
        date_order=date_order,
        worksheet=worksheet,
        id_from=id_from,
        replaces=replaces,
    )
    import_and_offer_to_drop("sheet", importing)
