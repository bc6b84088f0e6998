"""The Apple page: one fruit through time."""

from contextlib import suppress

import streamlit as st

from core.trial import Apple
from dashboard.navigation import link_to
from dashboard.views.apple import (
    choosing,
    lesions,
    observations,
    radiographs,
    record,
    scans,
    slices,
    thermal,
    through_time,
)
from dashboard.widgets.exhibits import show_figure
from dashboard.widgets.messages import as_list, as_text
from dashboard.widgets.tabs import show_tabs
from pomescope import NothingToShow, Study

TABS = {
    "Slices": slices.show,
    "Through time": through_time.show,
    "3D": lesions.show,
    "Radiographs": radiographs.show,
    "Score and photograph": record.show,
    "Scans": scans.show,
}


def show(study: Study) -> None:
    apples = study.apples.by_id
    choosing.arrive()
    if not apples:
        st.title("Apple")
        st.write("There are no apples yet. Import a sheet or scans first.")
        link_to("importing", "Go to Import")
        return
    heading, chooser = st.columns([3, 1], vertical_alignment="bottom")
    apple = apples[chooser.selectbox("Apple", list(apples), key=choosing.CHOICE, bind="query-params")]
    heading.title(f"Apple {as_text(apple.apple_id)}", anchor=False)
    with st.container():  # One place, however much it says, so that the tabs below are not drawn anew.
        _introduce(study, apple)
    tabs = TABS | ({"Thermal": thermal.show} if study.thermal_images.count else {})
    if study.apples.have_observations:
        tabs["Observations"] = observations.show
    show_tabs(tabs, study, apple)


def _introduce(study: Study, apple: Apple) -> None:
    if facts := _facts(study, apple):
        st.caption(as_text(" · ".join(facts)))
    if apple.excluded:
        st.warning(
            as_text(f"Excluded from all results: {apple.exclusion_reason or 'no reason is recorded'}.")
        )
    for state in study.scans.of(apple.apple_id):
        if state.fit and not state.fit.usable:
            st.warning(as_list([f"{state.fit_flag} It stays out of the results; see the Scans tab."]))
    with suppress(NothingToShow):
        show_figure(study.apples.timeline(apple=apple.apple_id), name="timeline", captioned=False)


def _facts(study: Study, apple: Apple) -> list[str]:
    values = {
        "{}": apple.cultivar,
        "orchard {}": apple.orchard,
        "{:g} °C": apple.temperature_c,
        "{:g} kPa O₂": apple.o2_kpa,
        "{:g} kPa CO₂": apple.co2_kpa,
    }
    known = [wording.format(value) for wording, value in values.items() if value is not None]
    return (
        known
        + study.apples.scores_in_words(apple.apple_id)
        + [f"{name}: {value}" for name, value in apple.extra.items()]
    )
