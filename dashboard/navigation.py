"""The list of pages, and the frame around each."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType

import streamlit as st

from dashboard.session import current_study
from dashboard.widgets.messages import as_text, mistakes_shown
from pomescope import Study
from pomescope.serving import keep_streamlit_offline
from pomescope.status import SIMULATED_NOTICE

PAGES = {
    "overview": ("Overview", "home"),
    "importing": ("Import", "upload"),
    "apple": ("Apple", "nutrition"),
    "outlines": ("Outlines", "grid_view"),
    "trends": ("Trends", "show_chart"),
    "compare": ("Compare", "compare_arrows"),
    "benchmarks": ("Benchmarks", "grid_on"),
    "explanations": ("Explanations", "blur_on"),
    "thermal": ("Thermal", "thermostat"),
    "grade": ("Grade", "fact_check"),
    "jobs": ("Jobs", "pending_actions"),
    "study": ("Study", "settings"),
}
"""Each module in `views`, with its title and icon."""
COMMON_KEYS = ("tab", "apple", "network", "model")
"""Several pages have a control of this name, and a choice on one must not follow to the next."""


def page(view: str) -> st.Page:
    title, icon = PAGES[view]
    icon = f":material/{icon}:"
    return st.Page(_shower(view), title=title, icon=icon, url_path=title.lower(), default=view == "overview")


def link_to(view: str, label: str, **query: str) -> None:
    st.page_link(page(view), label=label, query_params=query)


def show_page() -> None:
    keep_streamlit_offline()
    # A Material icon here would be fetched from Google.
    st.set_page_config(page_title="Pomescope", page_icon="🍎", layout="wide", initial_sidebar_state=200)
    st.html("<style>[data-testid=stMainBlockContainer] { padding: 3.5rem 2.5rem 3rem; }</style>")
    st.navigation([page(view) for view in PAGES]).run()


def _shower(view: str) -> Callable[[], None]:
    def show() -> None:
        if st.session_state.get("view-shown", view) != view:
            for key in set(COMMON_KEYS) - set(st.query_params):
                st.session_state.pop(key, None)
        st.session_state["view-shown"] = view
        study = None
        with mistakes_shown():
            study = current_study()
        frozen = _introduce(study) if study else None
        with mistakes_shown():
            if study is None or view == "study":
                _view("study").show(study)
            elif frozen:
                _view(view).show(frozen)
            else:
                link_to("study", "Go to Study, to correct the settings or open another")

    return show


def _introduce(study: Study) -> Study | None:
    """Heads every page, and gives the study at the moment that the page shows. Broken settings give None."""
    st.sidebar.caption(f"Study: {as_text(study.folder.name)}")
    if study.read_only:
        st.sidebar.caption("It is read-only.")
    with mistakes_shown():
        frozen = study.frozen()
        if frozen.simulated:
            st.info(SIMULATED_NOTICE, icon=":material/science:")
        return frozen
    return None


def _view(name: str) -> ModuleType:
    """Imported on first use, so that the first page does not wait for the libraries of all the others."""
    return import_module(f"dashboard.views.{name}")
