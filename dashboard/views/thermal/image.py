"""One thermal image: its temperatures, its grade and the rules behind it, and for a sequence its cooling."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.views.thermal.verdict import show_verdict
from dashboard.widgets.exhibits import offer_export, show_figure
from dashboard.widgets.messages import as_list, as_text
from pomescope import Study


def show_image(study: Study, row: pd.Series) -> None:
    """`row` is the image's in the thermal_images table."""
    images, image = study.thermal_images, int(row.image_id)
    st.subheader(as_text(row.file))
    if flags := [text for text in (row.flag, row.get("warning")) if pd.notna(text) and text]:
        st.warning(as_list(flags))
    left, right = st.columns(2, gap="large")
    with right:  # First, so that an image whose file is lost can still be graded or removed.
        _grade_input(study, image, row.grade if pd.notna(row.grade) else None)
        if pd.notna(row.predicted_grade):
            show_verdict(study, row)
    thermogram = images.read(image)
    with left:
        frames = len(thermogram.frames)
        frame = st.slider("Frame", 1, frames) - 1 if frames > 1 else None
        show_figure(images.thermogram(image=image, frame=frame), name="thermogram")
        if thermogram.has_temperatures:
            st.caption("Point at the image to read a temperature.")
            offer_export(
                "Temperatures (CSV)", partial(study.export_thermal, image), f"{row.file}.csv", quiet=True
            )
    if images.is_sequence(image):
        st.subheader("Cooling")
        show_figure(images.cooling(image=image), name="cooling")
        show_figure(images.pulsed_phase(image=image), name="amplitude-and-phase")


def _grade_input(study: Study, image: int, given: int | None) -> None:
    names = study.thermal_images.grade_names
    grades = {f"{grade} {name}": grade for grade, name in names.items()} | {"no grade": None}
    with st.form(f"grade-{image}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox("Given grade", list(grades), list(grades.values()).index(given))
        if st.form_submit_button("Save grade"):
            study.set_grade(image, grades[chosen])
            st.rerun()
    with st.popover("Remove", type="tertiary"):
        if st.button("Remove it from the study; its file stays"):
            study.remove_image(image)
            st.rerun()
