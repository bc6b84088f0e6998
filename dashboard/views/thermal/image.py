"""One thermal image: its temperatures, its grade and the rules behind it, and for a sequence its cooling."""

import numpy as np
import pandas as pd
import streamlit as st

from core.figures.thermal_images import cooling_figure, pulsed_phase_figure, thermogram_figure
from core.formats.sheets.export import matrix_bytes
from core.formats.thermal.thermogram import Thermogram
from core.thermal.grader import ThermalGrader
from core.thermal.pulsed import FEWEST_FRAMES, cooling_curves, pulsed_phase
from core.thermal.rules import fired_rules
from dashboard.widgets.exhibits import offer_file, show_figure
from dashboard.widgets.messages import as_list, as_text
from db.changes import DASHBOARD
from db.thermal import ThermalImage
from jobs.planning.plan import Plan
from jobs.planning.raw_image import RawImage
from jobs.stages import thermal
from pomescope.editing import remove_image, set_grade
from pomescope.tables.thermal import images


def read_with_mask(plan: Plan, image: ThermalImage) -> tuple[Thermogram, np.ndarray]:
    """The mask is empty until the image has been measured."""
    thermogram, batch = RawImage.model_validate(image).read(), thermal.analysis_of(plan, image)
    mask = (
        thermal.mask_in(plan.folder(batch), image.image_id)
        if batch
        else np.zeros(thermogram.still.shape, bool)
    )
    return thermogram, mask


def show_image(plan: Plan, image: ThermalImage) -> None:
    row = images(plan).set_index("image_id").loc[image.image_id]
    st.subheader(as_text(image.file))
    if doubts := [text for text in (row.flag, row.get("warning")) if pd.notna(text) and text]:
        st.warning(as_list(doubts))
    left, right = st.columns(2, gap="large")
    with right:  # First, so that an image whose file is lost can still be graded or removed.
        _grade_input(plan, image)
        if pd.notna(row.predicted_grade):
            _why(plan, image, row)
    thermogram, mask = read_with_mask(plan, image)
    with left:
        frames = len(thermogram.frames)
        frame = st.slider("Frame", 1, frames) - 1 if frames > 1 else None
        show_figure(plan, thermogram_figure(thermogram, mask, frame=frame), name="thermogram")
        if thermogram.has_temperatures:
            st.caption("Point at the image to read a temperature.")
            offer_file(
                "Temperatures (CSV)", lambda: matrix_bytes(thermogram.still), f"{image.file}.csv", quiet=True
            )
    if frames >= FEWEST_FRAMES:
        settings = plan.snapshot.settings.thermal.for_images()
        st.subheader("Cooling")
        cooling = cooling_curves(thermogram, mask, settings)
        data = pd.DataFrame({"time_s" if cooling.timed else "frame": cooling.times, **cooling.curves})
        show_figure(plan, cooling_figure(cooling), name="cooling", data=data)
        phase = pulsed_phase_figure(
            pulsed_phase(thermogram, settings), mask, has_temperatures=thermogram.has_temperatures
        )
        show_figure(plan, phase, name="amplitude-and-phase")


def _grade_input(plan: Plan, image: ThermalImage) -> None:
    grades = {f"{grade} {name}": grade for grade, name in plan.snapshot.grade_names.items()} | {
        "no grade": None
    }
    with (
        st.form(f"grade-{image.image_id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        chosen = st.selectbox("Given grade", list(grades), list(grades.values()).index(image.grade))
        if st.form_submit_button("Save grade"):
            set_grade(plan.snapshot.study, image.image_id, grades[chosen], source=DASHBOARD)
            st.rerun()
    with st.popover("Remove", type="tertiary"):
        if st.button("Remove it from the study; its file stays"):
            remove_image(plan.snapshot.study, image.image_id, source=DASHBOARD)
            st.rerun()


def _why(plan: Plan, image: ThermalImage, row: pd.Series) -> None:
    graders, batch = plan.result(thermal.STAGE, thermal.GRADERS), thermal.analysis_of(plan, image)
    assert graders and batch
    name = plan.snapshot.grade_names[row.predicted_grade]
    seen = " It was trained on this image." if row.split == "train" else ""
    st.write(
        as_text(
            f"ANFIS gives grade {row.predicted_grade} ({name}): quality {row.quality_percent:.0f}%.{seen}"
        )
    )
    grader = ThermalGrader.load(thermal.grader_in(plan.folder(graders), thermal.DEFAULT_GRADER))
    for rule in fired_rules(grader, thermal.features_by_image(plan.folder(batch))[image.image_id]):
        st.progress(
            min(rule.strength, 1.0),
            as_text(f"Rule {rule.number}, weight {rule.strength:.0%}: {rule.sentence}"),
        )
