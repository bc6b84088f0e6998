"""The Thermal page: the images, their grades, and how the graders do on held-out fruit."""

import streamlit as st

from dashboard.navigation import link_to
from dashboard.views.thermal import classes, gallery, masks, results, rules
from dashboard.views.thermal.mask_review import carry_out_decision
from dashboard.widgets.saved import show_saved
from dashboard.widgets.tabs import show_tabs
from dashboard.widgets.work import run_button, show_notes
from pomescope import Study


def show(study: Study) -> None:
    st.title("Thermal")
    carry_out_decision(study)
    if not study.thermal_images.count:
        show_saved(study)
        st.write("There are no thermal images yet.")
        link_to("importing", "Go to Import", tab="Thermal images")
        with st.expander("Classes"):
            classes.show(study)
        return
    with st.container():  # One place, however much it says, so that the tabs below are not drawn anew.
        if study.status("thermal").stale:
            st.warning(
                "The earlier results are stale, because grades, images, masks or settings have changed."
            )
        run_button(study, ["thermal"], "Measure the images and train the graders")
        show_notes(study, "thermal")
    show_saved(study)
    if study.thermal_graders.with_rules:
        tabs = {
            "Results": results.show,
            "Images": gallery.show,
            "Rules": rules.show,
            "Against browning": results.show_browning,
        }
    else:
        tabs = {"Images": gallery.show}
    show_tabs(tabs | {"Masks": masks.show, "Classes": classes.show}, study)
