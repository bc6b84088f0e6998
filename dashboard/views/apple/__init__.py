"""The Apple page: one fruit through time."""

from datetime import date

import streamlit as st

from core.figures.timeline import timeline_figure
from core.trial import Apple
from dashboard.navigation import link_to
from dashboard.views.apple import radiographs, record, scans, slices, thermal, through_time
from dashboard.widgets.exhibits import show_figure
from dashboard.widgets.messages import as_text
from dashboard.widgets.tabs import show_tabs
from jobs.planning.plan import Plan
from jobs.stages import register

TABS = {
    "Slices": slices.show,
    "Through time": through_time.show,
    "Radiographs": radiographs.show,
    "Score and photograph": record.show,
    "Scans": scans.show,
}


def show(plan: Plan) -> None:
    apples = plan.snapshot.apples
    if not apples:
        st.title("Apple")
        st.write("There are no apples yet. Import a sheet or scans first.")
        link_to("importing", "Go to Import")
        return
    heading, chooser = st.columns([3, 1], vertical_alignment="bottom")
    apple = apples[chooser.selectbox("Apple", list(apples), key="apple", bind="query-params")]
    heading.title(f"Apple {as_text(apple.apple_id)}", anchor=False)
    if facts := _facts(apple):
        st.caption(as_text(" · ".join(facts)))
    if apple.excluded:
        st.warning(
            as_text(f"Excluded from all results: {apple.exclusion_reason or 'no reason is recorded'}.")
        )
    for fit in register.fits_of(plan, apple.apple_id).values():
        if not fit.usable:
            st.warning(
                as_text(f"{register.flag_of(plan, fit)} It stays out of the results; see the Scans tab.")
            )
    _timeline(plan, apple)
    has_images = any(image.apple_id == apple.apple_id for image in plan.snapshot.thermal_images)
    show_tabs(TABS | ({"Thermal": thermal.show} if has_images else {}), plan, apple)


def _facts(apple: Apple) -> list[str]:
    values = {
        "{}": apple.cultivar,
        "orchard {}": apple.orchard,
        "{:g} °C": apple.temperature_c,
        "{:g} kPa O₂": apple.o2_kpa,
        "{:g} kPa CO₂": apple.co2_kpa,
        "browning score {}": apple.browning_score,
    }
    known = [wording.format(value) for wording, value in values.items() if value is not None]
    return known + [f"{name}: {value}" for name, value in apple.extra.items()]


def _timeline(plan: Plan, apple: Apple) -> None:
    series = plan.snapshot.series.get(apple.apple_id, [])
    events: dict[str, list[tuple[date, str]]] = {
        "CT scan": [(scan.scan_date, plan.snapshot.timing(scan).stage or scan.label) for scan in series]
    }
    images = thermal.images_of(plan, apple).dropna(subset="date")
    events["thermal image"] = [(row.date, thermal.grade_in_words(row)) for row in images.itertuples()]
    if len(series) > 1 or len(images) or apple.storage_start or apple.cut_date:
        show_figure(plan, timeline_figure(apple, events), name="timeline")
