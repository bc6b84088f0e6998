"""Importing the sheet of apples, with a preview in which headers can be mapped."""

from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from core.formats.sheets.apple_columns import KNOWN_COLUMNS
from core.formats.sheets.reader import Sheet
from dashboard.widgets.imports import as_files, date_order_input, import_at_once, show_report, upload_name
from dashboard.widgets.messages import as_list, as_text
from pomescope import Study

PREVIEW_ROWS = 8
COLUMNS_MAPPED = 60
DROP = "drop-missing"
MEANINGS = {"extra": "your own column", "ignore": "leave out"}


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
    left, right = st.columns(2)
    with left:
        date_order = date_order_input()
    preview = study.preview_sheet(file)
    worksheet = None
    if len(preview.worksheets) > 1:
        worksheet = right.selectbox(
            "Worksheet", preview.worksheets, index=None, placeholder=preview.worksheet
        )
    if worksheet:
        preview = study.preview_sheet(file, worksheet=worksheet)
    headers = list(dict.fromkeys(column.header for column in preview.columns))
    cells = [
        [str(row.by_header.get(header, "")) for header in headers] for row in preview.rows[:PREVIEW_ROWS]
    ]
    st.dataframe(pd.DataFrame(cells, columns=headers), hide_index=True)
    key = f"{upload_id}-{worksheet}"
    mapping = _mapping_input(preview, key=key)
    left, right = st.columns(2)
    id_from = left.multiselect(
        "Make ids from",
        headers,
        placeholder="The column of ids alone",
        help="Where several columns name an apple, such as orchard, tree and fruit number.",
        key=f"{key}-id",
    )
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
    report = import_at_once("sheet", importing)
    if st.session_state.get(DROP):
        show_report(importing(drop_missing=True))
    elif report and report.missing:
        st.subheader("No longer in the sheet")
        st.markdown(as_list(report.missing))
        st.button("Import and drop these" if report.dry_run else "Drop these from the study", key=DROP)


def _mapping_input(preview: Sheet, *, key: str) -> dict[str, str]:
    st.caption(
        "What each column is taken for. Change any that is wrong. For a rater's scores, type score_NAME."
    )
    mapping = {}
    places = st.columns(4)
    for number, column in enumerate(preview.columns[:COLUMNS_MAPPED]):
        taken = column.name or "extra"
        options = list(dict.fromkeys([taken, *MEANINGS, *KNOWN_COLUMNS]))
        chosen = places[number % 4].selectbox(
            as_text(column.header),
            options,
            format_func=lambda name: MEANINGS.get(name, name),
            accept_new_options=True,
            key=f"{key}-{number}",
        )
        if chosen and chosen != taken:
            mapping[column.header] = chosen
    return mapping
