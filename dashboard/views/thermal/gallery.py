"""The images as thumbnails with their masks, and the one that is opened."""

import pandas as pd
import streamlit as st

from core.errors import MENDABLE, problems_of
from core.wording import shortened
from dashboard.views.thermal.image import show_image
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from pomescope import Study
from pomescope.topics.thermal_images import Only

ACROSS, PER_PAGE = 6, 18
FILTERS: dict[str, Only] = {
    "All images": "all",
    "Flagged for a look": "flagged",
    "Graded wrongly": "graded wrongly",
    "Without a grade": "without a grade",
}


def show(study: Study) -> None:
    left, right = st.columns(2)
    only = FILTERS[left.selectbox("Show", list(FILTERS), key="only", bind="query-params")]
    text = right.text_input("File or apple", key="find", bind="query-params")
    show_images(study, study.thermal_images.find(only=only, text=text))


def show_images(study: Study, rows: pd.DataFrame) -> None:
    images = study.thermal_images
    everything = pd.concat([rows, images.find()])  # The rows first: they may hold another model's grades.
    opened = everything[everything.image_id.astype(str) == st.query_params.get("image", "")]
    if len(opened):
        with st.container(border=True), mistakes_shown():
            st.button("Close", on_click=_open, args=(None,), type="tertiary", icon=":material/close:")
            show_image(study, opened.iloc[0])
        return
    pages = -(-len(rows) // PER_PAGE)
    first = PER_PAGE * (st.number_input(f"Page, of {pages}", 1, pages, width=160) - 1) if pages > 1 else 0
    st.caption(
        f"{len(rows)} images. The line is the fruit's outline, and colours span each image's own range."
    )
    unreadable: list[str] = []
    above = st.container()
    for number, row in enumerate(rows.iloc[first : first + PER_PAGE].itertuples()):
        if number % ACROSS == 0:
            places = st.columns(ACROSS)
        with places[number % ACROSS]:
            try:
                st.image(images.thumbnail(row.image_id), width="stretch")
            except MENDABLE as error:
                unreadable += problems_of(error)
            grades = {"given": row.grade, "predicted": row.predicted_grade}
            facts = [f"{kind} {grade}" for kind, grade in grades.items() if pd.notna(grade)]
            st.caption(as_text(" · ".join([row.file, *facts])))
            label = "Open (flagged)" if pd.notna(row.flag) and row.flag else "Open"
            st.button(label, key=f"open-{row.image_id}", on_click=_open, args=(row.image_id,))
    if unreadable:
        above.error(as_list(shortened(list(dict.fromkeys(unreadable)), rest="like these.")))


def _open(image_id: int | None) -> None:
    if image_id is None:
        st.query_params.pop("image", None)
    else:
        st.query_params["image"] = str(image_id)
