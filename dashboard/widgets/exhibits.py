"""Figures and tables, each with a way to take it home."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.figures.style import figure_config, marked_simulated
from core.formats.sheets.export import csv_bytes
from jobs.planning.plan import Plan
from pomescope.tables.building import marked

ROWS_UNSCROLLED = 20


def show_figure(
    plan: Plan,
    figure: go.Figure,
    *,
    name: str,
    data: pd.DataFrame | None = None,
    on_click: Callable[[dict[str, Any]], None] | None = None,
) -> None:
    """The camera in the figure's toolbar saves it as SVG. `on_click` gets the point that was clicked."""

    def clicked() -> None:
        for point in st.session_state[name].selection.points[:1]:
            assert on_click
            on_click(point)

    figure = marked_simulated(figure) if plan.snapshot.simulated else figure
    st.plotly_chart(
        figure,
        key=name,
        config=figure_config(name),
        selection_mode="points",
        on_select=clicked if on_click else "ignore",
    )
    if data is not None:
        offer_data(plan, data, name=name)


def clicked_data(point: dict[str, Any]) -> list[Any]:
    """A point's custom data, which the browser sends back as an object if it was an array of numbers."""
    data = point["customdata"]
    return list(data.values() if isinstance(data, dict) else data)


def show_table(plan: Plan, table: pd.DataFrame, *, name: str, shown: pd.DataFrame | None = None) -> None:
    """`shown` is the table as people read it, where that differs from what they download."""
    height: Literal["content", "auto"] = "content" if len(table) <= ROWS_UNSCROLLED else "auto"
    st.dataframe(table if shown is None else shown, hide_index=True, placeholder="", height=height)
    offer_data(plan, table, name=name)


def offer_data(plan: Plan, table: pd.DataFrame, *, name: str) -> None:
    offer_file("Data (CSV)", partial(csv_bytes, marked(plan, table)), f"{name}.csv", quiet=True)


def offer_file(label: str, contents: Callable[[], bytes], name: str, *, quiet: bool = False) -> None:
    """The contents are made only if somebody clicks."""
    st.download_button(
        label,
        contents,
        file_name=re.sub(r"[^\w.-]", "_", name),
        key=f"download-{label}-{name}",
        icon=":material/download:",
        type="tertiary" if quiet else "secondary",
        on_click="ignore",
    )
