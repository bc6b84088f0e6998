"""An apple's thermal pictures with their cold patches, and its grades through time."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from core.trial import Apple
from dashboard.navigation import link_to
from dashboard.widgets.exhibits import show_figure, show_table
from dashboard.widgets.messages import as_list, as_text, mistakes_shown
from dashboard.widgets.paging import page_input
from dashboard.widgets.work import run_button
from pomescope import NothingToShow, Study
from pomescope.topics.thermal_images import PATCHES_EXPLAINED

ACROSS, PER_PAGE = 5, 20


def show(study: Study, apple: Apple) -> None:
    run_button(study, ["thermal"], "Measure the images and train the graders")
    images = (
        study.thermal_images.find().query("apple_id == @apple.apple_id").sort_values(["date", "image_id"])
    )
    shown = images.iloc[page_input(len(images), per_page=PER_PAGE)]
    st.caption(f"{PATCHES_EXPLAINED} Colours span each image's own range.")
    for number, row in enumerate(shown.to_dict("records")):
        if number % ACROSS == 0:
            places = st.columns(ACROSS)
        with places[number % ACROSS], mistakes_shown():
            _show_picture(study, row)
    with suppress(NothingToShow):
        show_figure(study.thermal_images.timeline(apple=apple.apple_id), name="thermal-grades")
    show_table(study.thermal_images.of(apple.apple_id), name="apple-thermal")


def _show_picture(study: Study, row: dict[str, Any]) -> None:
    st.image(study.thermal_images.thumbnail(row["image_id"], patches=True), width="stretch")
    facts = {"{}": row["date"], "given {}": row["grade_name"], "cold patches {:.0%}": row.get("cold_share")}
    st.caption(as_text(" · ".join(text.format(value) for text, value in facts.items() if pd.notna(value))))
    if pd.notna(row["flag"]) and row["flag"]:
        st.warning(as_list([row["flag"]]))
    link_to("thermal", "Open", tab="Images", image=str(row["image_id"]))
