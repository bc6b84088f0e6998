"""The images as thumbnails with their masks, and the one that is opened."""

import pandas as pd
import streamlit as st

from core.errors import MENDABLE, problems_of, shortened
from core.figures.thermal_images import thumbnail_png
from dashboard.views.thermal.image import read_with_mask, show_image
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from jobs.planning.plan import Plan
from pomescope.tables import thermal

ACROSS, PER_PAGE = 6, 18
FILTERS = {
    "All images": lambda images: images,
    "Flagged for a look": lambda images: images[images.flag.fillna("") != ""],
    "Graded wrongly": lambda images: images[(images.grade != images.predicted_grade).fillna(False)],
    "Without a grade": lambda images: images[images.grade.isna()],
}


def show(plan: Plan) -> None:
    images = thermal.images(plan)
    left, right = st.columns(2)
    images = FILTERS[left.selectbox("Show", list(FILTERS), key="only", bind="query-params")](images)
    wanted = right.text_input("File or apple", key="find", bind="query-params").strip().casefold()
    if wanted:
        images = images[
            images.file.str.casefold().str.contains(wanted, regex=False)
            | (images.apple_id.str.casefold() == wanted)
        ]
    show_images(plan, images)


def show_images(plan: Plan, rows: pd.DataFrame) -> None:
    images = {str(image.image_id): image for image in plan.snapshot.thermal_images}
    if opened := images.get(st.query_params.get("image", "")):
        with st.container(border=True), mistakes_shown():
            st.button("Close", on_click=_open, args=(None,), type="tertiary", icon=":material/close:")
            show_image(plan, opened)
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
                st.image(thumbnail_png(*read_with_mask(plan, images[str(row.image_id)])), width="stretch")
            except MENDABLE as error:
                unreadable += problems_of(error)
            facts = [
                row.file,
                f"given {row.grade}" * pd.notna(row.grade),
                f"predicted {row.predicted_grade}" * pd.notna(row.predicted_grade),
            ]
            st.caption(as_text(" · ".join(filter(None, facts))))
            label = "Open (flagged)" if pd.notna(row.flag) and row.flag else "Open"
            st.button(label, key=f"open-{row.image_id}", on_click=_open, args=(row.image_id,))
    if unreadable:
        above.error(as_list(shortened(list(dict.fromkeys(unreadable)))))


def _open(image_id: int | None) -> None:
    if image_id is None:
        st.query_params.pop("image", None)
    else:
        st.query_params["image"] = str(image_id)
