"""The Study page: opening or creating a study, and its settings."""

import streamlit as st

import pomescope
from dashboard.navigation import page
from dashboard.session import enter_study
from dashboard.views import outcomes, upkeep
from dashboard.widgets.changes import show_changes
from dashboard.widgets.messages import as_text, mistakes_shown
from dashboard.widgets.paths import path_input
from dashboard.widgets.tabs import show_tabs
from pomescope import Study


def show(study: Study | None) -> None:
    if study is None:
        st.title("Pomescope")
        st.write("A study is one folder that holds a trial's records and results. Open one, or create one.")
        _choose()
        return
    st.title("Study")
    st.write(f"Kept in {as_text(study.folder)}")
    tabs = {
        "Settings": _settings,
        "Outcomes": outcomes.show,
        "Changes": show_changes,
        "Check and tidy": upkeep.show_check,
        "Backup": upkeep.show_backup,
        "Moved raw data": upkeep.show_relink,
    }
    show_tabs(tabs | {"Another study": lambda _: _choose()}, study)


def _choose() -> None:
    folder = path_input(
        "Study folder", key="study-folder", help="For a new study, a folder that is not there yet."
    )
    with st.container(horizontal=True):
        exists = folder is not None and pomescope.is_study(folder)
        opening = st.button("Open study", type="primary" if exists else "secondary")
        creating = st.button("Create study", type="secondary" if exists else "primary")
    if not (opening or creating):
        return
    if folder is None:
        st.error("Type the study's folder first.")
        return
    with mistakes_shown():
        enter_study((pomescope.open if opening else pomescope.create)(folder, quiet=True))
        st.switch_page(page("overview"))


def _settings(study: Study) -> None:
    saved = study.settings_text()
    with st.form("settings", border=False):
        text = st.text_area("study.toml", saved, height="content")
        if st.form_submit_button("Save settings"):
            with mistakes_shown():
                study.replace_settings(text)
                st.toast("Saved.")
                st.rerun()
