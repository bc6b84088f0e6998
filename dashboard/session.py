"""Which study a browser tab is on, and that study's plan."""

import os
from functools import lru_cache
from pathlib import Path

import streamlit as st

from db.snapshot import take_snapshot
from db.study import StudyStore, is_study, open_study
from jobs.cli.context import STUDY_VARIABLE
from jobs.planning.plan import Plan
from jobs.queue.service import serve_in_background


def current_study() -> StudyStore | None:
    """A tab stays on its study. A new tab, or a reload, gets the one that was opened last."""
    if "study" not in st.session_state:
        folder = Path(os.environ.get(STUDY_VARIABLE, ".")).expanduser()
        if not is_study(folder):
            return None
        enter_study(open_study(folder))
    study: StudyStore = st.session_state.study
    return study


def enter_study(study: StudyStore) -> None:
    st.session_state.study = study
    os.environ[STUDY_VARIABLE] = str(study.folder)
    serve_in_background(study)


def current_plan(study: StudyStore) -> Plan:
    return _plan_at(study, study.revision())


@lru_cache(maxsize=2)
def _plan_at(study: StudyStore, revision: object) -> Plan:
    return Plan(take_snapshot(study))
