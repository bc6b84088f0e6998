"""Figures and tables, each with a way to take it home."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.headings import headings
from dashboard.widgets.advice import for_a_page
from dashboard.widgets.downloads import offer_data
from dashboard.widgets.messages import as_text
from pomescope.topics.topic import Exhibit, Listing

ROWS_UNSCROLLED, COLUMNS_UNSCROLLED = 20, 8
PLANE_TOOLS = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]
SPACE_TOOLS = ["zoom3d", "pan3d", "orbitRotation", "resetCameraDefault3d"]
"""With `disableDataExport`, Streamlit takes the camera out of any toolbar that is not spelt out."""


def show_figure(
    exhibit: Exhibit,
    *,
    name: str,
    on_click: Callable[[dict[str, Any]], None] | None = None,
    captioned: bool = True,
) -> None:
    """The camera in the figure's toolbar saves it as SVG. `on_click` gets the point that was clicked."""

    def clicked() -> None:
        for point in st.session_state[name].selection.points[:1]:
            assert on_click
            on_click(point)

    is_3d = any("scene" in trace for trace in exhibit.figure.data)
    st.plotly_chart(
        exhibit.figure,
        key=name,
        config=exhibit.toolbar(name)
        | {"modeBarButtons": [["toImage"], SPACE_TOOLS if is_3d else PLANE_TOOLS]},
        selection_mode="points",
        on_select=clicked if on_click else "ignore",
    )
    show_caption(exhibit.caption if captioned else "", *exhibit.omissions)
    if exhibit.data is not None:
        offer_data(exhibit.data, name=name)


def clicked_data(point: dict[str, Any]) -> list[Any]:
    """A point's custom data, which the browser sends back as an object if it was an array of numbers."""
    data = point["customdata"]
    return list(data.values() if isinstance(data, dict) else data)


def show_table(listing: Listing, *, name: str) -> None:
    show_written_out(listing.worded)
    show_caption(listing.caption)
    offer_data(listing.data, name=name)


def show_written_out(rows: pd.DataFrame) -> None:
    """A small table wraps its cells' text, which a grid would cut short. A larger one scrolls."""
    if len(rows) > ROWS_UNSCROLLED:
        show_rows(rows)
    elif rows.empty or len(rows.columns) > COLUMNS_UNSCROLLED:
        show_rows(rows, height="content")
    else:
        names = [as_text(heading) for heading in headings(map(str, rows)).values()]
        cells = [list(map(_cell_text, row)) for row in rows.itertuples(index=False)]
        st.table(pd.DataFrame(cells, columns=names), border="horizontal", hide_index=True)


def _cell_text(value: Any) -> str:
    return "" if pd.isna(value) else as_text(f"{value:g}" if isinstance(value, float) else value)


def show_rows(rows: pd.DataFrame, **looks: Any) -> None:
    """Under headings that people can read."""
    st.dataframe(rows.rename(columns=headings(map(str, rows))), hide_index=True, placeholder="", **looks)


def show_caption(*sentences: str) -> None:
    if any(sentences):
        st.caption(as_text(for_a_page(" ".join(sentences))))


def side_by_side(key: str) -> list[DeltaGenerator]:
    """Two columns for figures. In a narrow window the page's style puts one above the other."""
    return list(st.container(key=f"pair-{key}").columns(2, gap="large"))
