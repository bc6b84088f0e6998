"""Thermal images as a grid of thumbnails, a page at a time."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.errors import MENDABLE, problems_of
from core.wording import shortened
from dashboard.widgets.messages import as_list
from pomescope import Study


def page_of(rows: pd.DataFrame, per_page: int, *, view: str) -> pd.DataFrame:
    """Each `view` keeps its page. Streamlit would forget it whenever an open image hides the input."""
    pages, key = -(-len(rows) // per_page), f"page of {view}"
    if pages <= 1:
        return rows
    kept = st.session_state.setdefault("thermal-pages", {})
    st.session_state[key] = min(st.session_state.get(key) or kept.get(view, 1), pages)
    kept[view] = page = st.number_input(f"Page, of {pages}", 1, pages, key=key, width=160)
    return rows.iloc[per_page * (page - 1) : per_page * page]


def tiles(
    study: Study, rows: pd.DataFrame, across: int, *, patches: bool = False
) -> Iterator[tuple[Any, DeltaGenerator]]:
    """Draws each row's thumbnail, and gives the place below it."""
    images, above = study.thermal_images, st.container()
    unreadable: list[str] = []
    for number, row in enumerate(rows.itertuples()):
        if number % across == 0:
            places = st.columns(across)
        tile = places[number % across]
        try:
            tile.image(images.thumbnail(row.image_id, patches=patches), width="stretch")
        except MENDABLE as error:
            unreadable += problems_of(error)
        yield row, tile
    if unreadable:
        above.error(as_list(shortened(list(dict.fromkeys(unreadable)), rest="like these.")))
