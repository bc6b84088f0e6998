"""Which study a browser tab is on."""

import os

import streamlit as st

import pomescope
from pomescope import Study
from pomescope.serving import STUDY_VARIABLE


def current_study() -> Study | None:
    """A tab stays on its study. A new tab, or a reload, gets the one that was opened last."""
    if "study" not in st.session_state:
        folder = os.environ.get(STUDY_VARIABLE, ".")
        if not pomescope.is_study(folder):
            return None
        enter_study(pomescope.open(folder, quiet=True))
    study: Study = st.session_state.study
    return study


def enter_study(study: Study) -> None:
    st.session_state.study = study.used_from("dashboard")
    os.environ[STUDY_VARIABLE] = str(study.folder)
    study.worker(background=True)
