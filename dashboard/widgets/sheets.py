"""What the forms for sheets share: the first rows, the meaning of each header, and what a sheet has lost."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd
import streamlit as st

from core.formats.sheets.reader import Sheet
from core.headings import heading
from dashboard.widgets.imports import import_at_once, show_report
from dashboard.widgets.messages import as_list, as_text
from pomescope import SheetReport

PREVIEW_ROWS = 8
COLUMNS_MAPPED = 60
DROP = "drop-missing"


def show_first_rows(preview: Callable[..., Sheet]) -> tuple[Sheet, str | None]:
    """Returns the sheet, and the worksheet if one was chosen. `preview` takes `worksheet`."""
    sheet, worksheet = preview(), None
    if len(sheet.worksheets) > 1:
        worksheet = st.selectbox("Worksheet", sheet.worksheets, index=None, placeholder=sheet.worksheet)
    if worksheet:
        sheet = preview(worksheet=worksheet)
    headers = [column.header for column in sheet.columns]
    cells = [[str(row.by_header.get(header, "")) for header in headers] for row in sheet.rows[:PREVIEW_ROWS]]
    st.dataframe(pd.DataFrame(cells, columns=headers), hide_index=True)
    return sheet, worksheet


def mapping_input(sheet: Sheet, known: Iterable[str], *, unknown: str, key: str) -> Mapping[str, str]:
    """Returns the meanings that were changed. `unknown` words that of a column which is not `known`."""
    mapping, meanings = {}, {"extra": unknown, "ignore": "leave out"}
    places = st.columns(4)
    for number, column in enumerate(sheet.columns[:COLUMNS_MAPPED]):
        taken = column.name or "extra"
        chosen = places[number % 4].selectbox(
            as_text(column.header),
            list(dict.fromkeys([taken, *meanings, *known])),
            format_func=lambda name: meanings.get(name) or heading(name),
            accept_new_options=True,
            key=f"{key}-{number}",
        )
        if chosen and chosen != taken:
            mapping[column.header] = chosen
    return mapping


def id_columns_input(sheet: Sheet, *, key: str) -> list[str]:
    return st.multiselect(
        "Make ids from",
        [column.header for column in sheet.columns],
        placeholder="The column of ids alone",
        help="Where several columns name an apple, such as orchard, tree and fruit number.",
        key=f"{key}-id",
    )


def import_and_offer_to_drop(what: str, importing: Callable[..., SheetReport]) -> None:
    """`importing` takes `dry_run` and `drop_missing`."""
    report = import_at_once(what, importing)
    if st.session_state.get(DROP):
        show_report(importing(drop_missing=True))
    elif report and report.missing:
        st.subheader("No longer in the sheet")
        st.markdown(as_list(report.missing))
        st.button("Import and drop these" if report.dry_run else "Drop these from the study", key=DROP)
